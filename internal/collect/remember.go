package collect

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// This file tells the ledger what an audit covered and counted.

// reading says what the audit covered, and what to remember of it.
func (a *auditor) reading(ctx context.Context) (ledger.Reading, error) {
	r := ledger.Reading{Options: a.Options, Read: a.days, Judged: a.days.With(a.known.Audited.Set()), Repeats: a.repeats.Days}
	r.Rule = a.ruleDigest()
	in := a.Input
	// A row store's survey does not look for them.
	needsRepeats := in.Totals.ConflictingKeys+in.Totals.HotKeys > 0 || in.KeyIsGuess || a.Memory.AnyKey || a.source.IsTimedByLoader()
	if a.source.ReadsEveryKey() && in.Totals.DuplicatedKeys > 0 && needsRepeats {
		dates, err := engine.Select[audit.Date](ctx, a.reader, a.source.RepeatDays(a.days))
		if err != nil {
			return r, err
		}
		r.Repeats = sqlgen.DaysAt(dates...)
	}
	var keyless []audit.Date
	undatedKeyless := in.Totals.KeylessRows
	for _, day := range in.Days {
		if day.Rows > 0 && day.Date <= audit.DateOf(a.Options.Now) {
			r.Newest = day.Last.In(a.Options.Now.Location())
		}
		if day.Keyless > 0 && a.days.Contains(day.Date) {
			keyless = append(keyless, day.Date)
			undatedKeyless -= day.Keyless
		}
	}
	if undatedKeyless > 0 {
		keyless = append(keyless, sqlgen.Undated)
	}
	r.Keyless = sqlgen.DaysAt(keyless...)
	if a.keepsCounts() {
		r.Counts = a.remember(ctx, r)
	}
	return r, nil
}

func (a *auditor) remember(ctx context.Context, r ledger.Reading) *ledger.Counts {
	in := a.Input
	counts := &ledger.Counts{At: a.Options.Now.UTC(), Checks: a.Options.Checks, Undated: in.Totals.UndatedRows + in.UndatedOutside,
		Counted: ledger.Days(a.counted.With(a.known.Counted.Set()).Dated()), Audited: ledger.Days(r.Judged), Days: []ledger.Day{}}
	counts.Clock, counts.Keys = a.digests()
	if !a.days.Contains(sqlgen.Undated) {
		counts.Since = a.known.Since
	}
	if a.source.Located.Days != nil {
		counts.Places, counts.PlacedFrom = a.known.Places, a.known.PlacedFrom
	}
	counts.Partitions = a.partitionSizes(ctx)
	conflicts := map[audit.Date]bool{}
	for _, day := range a.known.Days {
		conflicts[day.Date] = day.Conflicts
	}
	for _, day := range in.Days {
		if day.Hours == nil {
			continue // The catalog gave it.
		}
		kept := ledger.Day{Date: day.Date, Rows: day.Rows, Copies: day.Copies, Keyless: day.Keyless, Unchecked: day.Unchecked,
			Conflicts: conflicts[day.Date], First: day.First, Last: day.Last, Hours: day.Hours}
		if a.days.Contains(day.Date) {
			kept.Conflicts = in.Totals.ConflictingKeys > 0 && r.Repeats.Contains(day.Date)
		}
		if a.searched.Contains(day.Date) {
			kept.Rekeyed = new(day.Rekeyed)
		}
		counts.Days = append(counts.Days, kept)
	}
	return counts
}
