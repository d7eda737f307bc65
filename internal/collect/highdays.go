package collect

import (
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// Where copies do not explain a high day, these steps count the other ways in which an event can be there twice.

const (
	extraPayloadsPurpose = "On high days, count the further payloads of conflicts"
	rekeyedPurpose       = "On high days, look for rows that repeat under new keys"
	// mostIDs bounds the columns that are tried as an event's own id.
	mostIDs = 4
)

// unexplainedDays returns the high days on which to look. A table of counts has no events to look at.
func (a *auditor) unexplainedDays() sqlgen.Days {
	if a.source.Rule.CountColumn != "" {
		return nil
	}
	return covering(a.Options.DaysToExplain(a.Input))
}

func (a *auditor) countExtraPayloads(ctx context.Context) error {
	if a.Input.Totals.ConflictingKeys == 0 || len(a.unexplainedDays()) == 0 {
		return nil
	}
	progress.Step(ctx, extraPayloadsPurpose)
	days, err := engine.Select[struct {
		Date     audit.Date
		Payloads int64
	}](ctx, a.reader, a.source.ExtraPayloads(a.days, a.repeats))
	for _, day := range days {
		a.day(day.Date).ConflictRows = day.Payloads
	}
	return err
}

// eventColumns lists what a row would keep if it were loaded again, and those of them that might be its own id.
// Any time but the event's may be a loader's.
func (a *auditor) eventColumns() (content, ids []string) {
	for _, column := range a.source.Compares() {
		if column.Name != a.source.Rule.TimeColumn && (looksLikeTime(column) || a.role(column.Name).MayDiffer()) {
			continue
		}
		content = append(content, column.Name)
		if loader.IsEventIDName(column.Name) && len(ids) < mostIDs {
			ids = append(ids, column.Name)
		}
	}
	return content, ids
}

func (a *auditor) findRekeyed(ctx context.Context) error {
	highDays := a.unexplainedDays().Without(a.searched)
	content, ids := a.eventColumns()
	if len(highDays) == 0 || len(content) == 0 {
		return nil
	}
	progress.Step(ctx, rekeyedPurpose)
	if err := a.loadPayloads(ctx, highDays); err != nil {
		return err
	}
	days, err := engine.Select[struct {
		Date              audit.Date
		Rekeyed, Contents int64
		IDValues          []int64
	}](ctx, a.reader, a.source.Rekeyed(highDays, content, ids))
	a.searched = a.searched.With(highDays)
	// An id has one value for each content, on every day.
	unique := slices.Clone(ids)
	for _, day := range days {
		a.day(day.Date).Rekeyed = day.Rekeyed
		unique = slices.DeleteFunc(unique, func(name string) bool { return day.IDValues[slices.Index(ids, name)] != day.Contents })
	}
	if len(unique) > 0 && a.Input.Totals.ConflictingKeys == 0 {
		a.Input.Hints.Clues.BetterKey = unique[:1]
	}
	return err
}

// areConflictsOnHighDays reports that nearly all of the conflicts lie on days that they make high.
func areConflictsOnHighDays(table audit.Table) bool {
	var rows int64
	for _, day := range table.Days {
		rows += day.ConflictRows
	}
	return isNearlyAll(rows, table.Totals.SurplusRows-table.Totals.Copies)
}
