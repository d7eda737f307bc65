package repair

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// billedTable is what an audit asks of a table on which statements cost money.
type billedTable interface {
	engine.Database
	engine.Metered
	engine.KeyCatalog
	engine.Tracker
	engine.Sampler
}

// thriftyTable gives a billed table's answers for less, where they are wanted for a repair.
type thriftyTable struct {
	billedTable
	// removal, if set, spells the query for the rows to remove. It is sent in one statement with the audit's
	// first comparison of rows, which reads the same columns.
	removal func(*sqlgen.Source, sqlgen.Scope) string
	// comparison and removalSQL are those two queries, and removed is the answer to the second.
	comparison, removalSQL string
	removed                []engine.Row
	isAnswered             bool

	// today, if set, allows a survey to find first the partitions in which a range's rows landed, which are then in landings.
	today    audit.Date
	landings sqlgen.Days
}

// Table asks to be told of each comparison before it is sent.
func (t *thriftyTable) Table() sqlgen.Table {
	table := t.billedTable.Table()
	table.OnClassify = func(source *sqlgen.Source, scope sqlgen.Scope, sql string) {
		if t.removal != nil && t.comparison == "" {
			t.comparison, t.removalSQL = sql, t.removal(source, scope)
		}
	}
	return table
}

// Query goes by a query's exact text, so an answer that is held is only ever given to its own question.
func (t *thriftyTable) Query(ctx context.Context, sql string) ([]engine.Row, error) {
	if t.isAnswered && sql == t.removalSQL {
		return t.removed, nil
	}
	if t.isAnswered || sql != t.comparison {
		return t.billedTable.Query(ctx, sql)
	}
	rows, err := t.billedTable.Query(ctx, sqlgen.Share(t.Table().Dialect, sql, t.removalSQL))
	var compared []engine.Row
	for _, row := range rows {
		if row[0] == "0" {
			compared = append(compared, row[1:1+sqlgen.SharedWidth])
		} else {
			t.removed = append(t.removed, row[1+sqlgen.SharedWidth:])
		}
	}
	t.isAnswered = err == nil
	return compared, err
}

// Survey implements engine.Surveyor for a range that is long past, in a table that is divided by load time. Its rows
// may have landed on any day since, and the time column alone shows on which, so that keys are read only there.
func (t *thriftyTable) Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, bool, error) {
	days := parts[0].Days
	hasOtherDays := slices.ContainsFunc(parts[1:], func(part sqlgen.Part) bool { return len(part.Days.Dated()) > 0 })
	if !source.HasPartitions() || !source.Partitioning.ByLoadTime || source.ReadsEveryKey() || hasOtherDays || !isLongPast(days, t.today) {
		return nil, false, nil
	}
	found, err := engine.Select[audit.Date](ctx, t, source.Landings(days))
	if err != nil {
		return nil, false, err
	}
	// Rows that are written from now on land in the buffer, and then in today's partition or a later one.
	spans := append(sqlgen.UndatedDays(), sqlgen.Span{From: t.today - 1, To: sqlgen.LastDay})
	for _, partition := range found {
		spans = append(spans, sqlgen.Span{From: partition, To: partition})
	}
	t.landings = sqlgen.NewDays(spans...).Coarsen(mostLandings)
	rows, err := t.Query(ctx, source.InPartitions(t.landings).Survey(parts))
	return rows, true, err
}

// mostLandings keeps a filter short. Closing a gap only reads more.
const mostLandings = 32

// isLongPast reports that the days are at most half of the partitions in which their rows are sought.
func isLongPast(days sqlgen.Days, today audit.Date) bool {
	if len(days) != 1 || days[0].From <= sqlgen.FirstDay {
		return false
	}
	return 2*(days[0].To-days[0].From+1) <= today-days[0].From+sqlgen.EarlyDays
}

// withoutBaseline leaves the days around the range unread, unless the user has said what to compare it with.
// They have no say in what is removed, and can cost more than the repair.
func withoutBaseline(request collect.Request) (_ collect.Request, isChanged bool) {
	options := &request.Options
	hasRange := !request.Input.Range.IsWhole() || !request.DefaultRange.IsWhole()
	if hasRange && options.Baseline.IsWhole() && options.ExpectedDailyRows == 0 {
		options.Checks = audit.DuplicatesOnly
		return request, true
	}
	return request, false
}

// explainNoBaseline rewords the audit's reason for not judging the volume.
func explainNoBaseline(table *audit.Table) {
	for i, skip := range table.Skipped {
		if skip.Check == "volume" {
			table.Skipped[i].Reason = "a plan does not pay to read a baseline; unreplay audit does"
		}
	}
}
