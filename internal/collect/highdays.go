package collect

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/loader"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const (
	extraPayloadsPurpose = "On high days, count the further payloads of conflicts"
	rekeyedPurpose       = "On high days, look for rows that repeat under new keys"
	// mostIDs bounds the columns that are tried as an event's own id.
	mostIDs = 4
)

// explainHighDays counts, where copies do not explain a high day, the other ways in which an event can be there twice.
func (q inquiry) explainHighDays(ctx context.Context, in *audit.Input, options audit.Options) error {
	if q.source.Rule.CountColumn != "" || len(unexplainedDays(*in, options)) == 0 {
		return nil
	}
	if in.Totals.ConflictingKeys > 0 {
		progress.Step(ctx, extraPayloadsPurpose)
		rows, err := q.reader.Query(ctx, q.source.ExtraPayloads(q.days, q.repeats))
		if err != nil {
			return err
		}
		for _, row := range rows {
			dayOf(in, row.Date(0)).ConflictRows = row.Int(1)
		}
	}
	return q.findRekeyed(ctx, unexplainedDays(*in, options), in)
}

func unexplainedDays(in audit.Input, options audit.Options) sqlgen.Days {
	var high []sqlgen.Span
	for _, day := range audit.Analyze(in, options).Days {
		if day.ExplainedBy == audit.ByTraffic && *day.Expected > 0 {
			high = append(high, sqlgen.Span{From: day.Date, To: day.Date})
		}
	}
	return sqlgen.NewDays(high...).Coarsen(maxSpans)
}

// eventColumns lists what a row would keep if it were loaded again, and those of them that might be its own id.
// Any time but the event's may be a loader's.
func (q inquiry) eventColumns() (content, ids []string) {
	for _, column := range q.source.Compares() {
		isTime := column.Kind == sqlgen.KindTime || loader.IsTimeName(column.Name)
		if column.Name != q.source.Rule.TimeColumn && (isTime || q.role(column.Name).MayDiffer()) {
			continue
		}
		content = append(content, column.Name)
		if loader.IsEventIDName(column.Name) && len(ids) < mostIDs {
			ids = append(ids, column.Name)
		}
	}
	return content, ids
}

func (q inquiry) findRekeyed(ctx context.Context, days sqlgen.Days, in *audit.Input) error {
	content, ids := q.eventColumns()
	if len(days) == 0 || len(content) == 0 {
		return nil
	}
	progress.Step(ctx, rekeyedPurpose)
	if err := q.fill(ctx, days); err != nil {
		return err
	}
	rows, err := q.reader.Query(ctx, q.source.Rekeyed(days, content, ids))
	if err != nil {
		return err
	}
	// An id has one value for each content, on every day.
	unique := slices.Clone(ids)
	for _, row := range rows {
		dayOf(in, row.Date(0)).Rekeyed = row.Int(1)
		for i, name := range ids {
			if row.Int(3+i) != row.Int(2) {
				unique = slices.DeleteFunc(unique, func(other string) bool { return other == name })
			}
		}
	}
	if len(unique) > 0 && in.Totals.ConflictingKeys == 0 {
		in.Clues.BetterKey = unique[:1]
	}
	return nil
}

// areConflictsOnHighDays reports that nearly all of the conflicts lie on days that they make high.
func areConflictsOnHighDays(table audit.Table) bool {
	var rows int64
	for _, day := range table.Days {
		rows += day.ConflictRows
	}
	return mostly(rows, table.Totals.SurplusRows-table.Totals.Copies)
}
