package collect

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// With a ledger, an audit reads the days that it is asked for, those that have changed since the last, and those with open
// findings. So every remembered count is as the table now has it, and the rest of the table is judged without being read.

// digests stand for all that decides which day a row is on, and for all else that decides what a copy is.
func (a *auditor) digests() (clock, keys string) {
	digest := func(parts ...any) string {
		sum := sha256.Sum256(fmt.Appendf(nil, "%#v", parts))
		return hex.EncodeToString(sum[:8])
	}
	rule, origin := a.source.Rule, a.Input.Origin
	if a.source.Column(rule.TimeColumn).Kind == sqlgen.KindTime {
		rule.TimeFormat = ""
	}
	clock = digest(rule.TimeColumn, rule.TimeFormat, rule.TZ, rule.CountColumn, fmt.Sprint(rule.Nulls),
		origin.Delimiter, origin.Encoding, origin.Quote, origin.Escape, origin.NoHeader, origin.Records)
	keys = digest(fmt.Sprintf("%q", [][]string{rule.Key, slices.Sorted(slices.Values(rule.DeliveryColumns)), a.source.Names()}),
		rule.ArrivalColumn, rule.DiffColumn, rule.RevisionColumn, rule.LookbackDays)
	return clock, keys
}

func (a *auditor) ruleDigest() string {
	if a.Memory.AnyKey {
		return ""
	}
	clock, keys := a.digests()
	return clock + keys
}

// abandoned is how old the counts of a full audit are before one with fewer checks is taken to have replaced it.
const abandoned = 8 * 24 * time.Hour

// usesCounts is false for an audit of the past, which says nothing of what has changed.
func (a *auditor) usesCounts() bool {
	isPast := a.asked.To != nil && *a.asked.To < audit.DateOf(a.Options.Now)-1
	return a.Memory != nil && a.source.Rule.TimeColumn != "" && !isPast
}

// keepsCounts is also false for an audit with fewer checks than the ledger's, which may not pass for the nightly one.
func (a *auditor) keepsCounts() bool {
	if !a.usesCounts() {
		return false
	}
	last := a.Memory.Counts
	return last == nil || last.Checks != audit.AllChecks || a.Options.Checks == audit.AllChecks || a.Options.Now.Sub(last.At) > abandoned
}

func (a *auditor) selectWithMemory(ctx context.Context) error {
	a.asked = a.Input.Range
	if a.asked.IsWhole() && a.ChangedSince.IsZero() {
		return nil
	}
	isRuleNew := a.recallCounts()
	days := sqlgen.DaysOf(a.asked)
	since := a.ChangedSince
	switch {
	case since.IsZero():
	case a.usesCounts() && !isBilled(a.reader):
		// A day that no run has audited under this rule is as good as changed.
		days = days.Without(a.known.Audited.Set())
		if isRuleNew || days.Contains(sqlgen.Undated) {
			since = time.Time{}
			a.Input.Notes = append(a.Input.Notes,
				"The ledger does not cover every day under this rule yet, so this run was not limited to those that have changed.")
		}
	case isRuleNew:
		a.Input.Skipped = append(a.Input.Skipped, audit.Skip{Check: "earlier_findings",
			Reason: "the ledger has no counts under this rule yet, and older days would be billed; to cover them, run this once with --last 90d"})
		fallthrough
	default:
		days = nil
	}
	since = a.reachBack(since, isRuleNew)
	open := a.openDays()
	if days.With(open).Contains(sqlgen.Undated) {
		a.choose(sqlgen.AllDays())
		return nil
	}
	if !since.IsZero() {
		changed, err := a.changedDays(ctx, since)
		if err != nil {
			return err
		}
		if !a.usesCounts() {
			changed = changed.Intersect(sqlgen.DaysOf(a.asked))
		}
		days = days.With(changed)
		a.Input.Notes = append(a.Input.Notes, a.describeSelection(since))
	}
	days = days.With(open).Coarsen(maxSpans)
	differing, err := a.differingDays(ctx, days)
	if days = days.With(differing).Coarsen(maxSpans); !slices.Equal(days, sqlgen.DaysOf(a.asked)) {
		a.choose(days)
	}
	return err
}

// reachBack returns the time from which changes are sought, given the one that was asked for. Either may be zero.
func (a *auditor) reachBack(since time.Time, isRuleNew bool) time.Time {
	last := a.Memory.Counts
	if isRuleNew {
		a.known.Since = a.Options.Now.UTC()
	}
	switch {
	case last == nil || !a.usesCounts():
	case isBilled(a.reader) && !isRuleNew && last.At.Before(a.Options.Now) && (since.IsZero() || !since.Before(last.Since)):
		// The earlier changes have been audited, so only one that the catalog was slow to show is worth paying for again.
		since = last.At.Add(-catalogLag)
	case since.IsZero() || last.At.Before(since):
		since = last.At
	}
	if !since.IsZero() && since.Before(a.known.Since) {
		a.known.Since = since.UTC()
	}
	return since
}

func (a *auditor) describeSelection(since time.Time) string {
	if a.ChangedSince.IsZero() {
		return "Besides the range, it audited the days that have changed since " + since.UTC().Format(time.RFC3339) + " or have open findings."
	}
	return "Only " + daysSince(since) + ", have changed in size or have open findings were audited."
}

// recallCounts takes what it can of the ledger's counts, and reports whether any of the rule is new to them.
func (a *auditor) recallCounts() (isRuleNew bool) {
	last := a.Memory.Counts
	clock, keys := a.digests()
	if !a.usesCounts() {
		return false
	}
	if last == nil || last.Counted == nil || last.Clock != clock || (last.Checks != a.Options.Checks && last.Checks != audit.AllChecks) {
		return true
	}
	a.known = *last
	a.known.Days = slices.Clone(last.Days)
	if last.Keys == keys || a.Memory.AnyKey {
		return false
	}
	a.known.Audited = nil
	for i, day := range a.known.Days {
		a.known.Days[i] = ledger.Day{Date: day.Date, Rows: day.Rows, Unchecked: true, First: day.First, Last: day.Last, Hours: day.Hours}
	}
	return true
}

// openDays returns the days of the open findings that cannot be judged from their counts.
func (a *auditor) openDays() sqlgen.Days {
	open := a.Memory.Open
	if a.usesCounts() {
		open = open.With(a.Memory.Flagged.Without(a.recallable()))
	}
	if clock, _ := a.digests(); len(open) == 0 || a.Memory.Counts == nil || a.Memory.Counts.Clock == clock {
		return open.With(a.Memory.SetAside[a.ruleDigest()].Set())
	}
	// The days are now cut in another way, so their rows may lie anywhere.
	return sqlgen.AllDays()
}

// differingDays finds the other days whose rows are not as remembered, as after a delete or a load with old arrival times.
// They are counted by day only if they do not add up.
func (a *auditor) differingDays(ctx context.Context, chosen sqlgen.Days) (sqlgen.Days, error) {
	if a.known.Counted == nil || isBilled(a.reader) {
		return nil, nil
	}
	remembered := a.known.Undated
	others := map[audit.Date]ledger.Day{}
	for _, day := range a.known.Days {
		if !chosen.Contains(day.Date) {
			remembered += day.Rows
			others[day.Date] = day
		}
	}
	progress.Step(ctx, "Check the ledger's counts")
	// Text has been read whole by now, so that its days cost little.
	if _, isText := a.reader.(engine.Sparse); !isText && a.source.Rule.CountColumn == "" {
		rows, err := engine.SelectOne[int64](ctx, a.reader, a.source.CountOutside(chosen))
		if err != nil || rows == remembered {
			return nil, err
		}
	}
	counted, err := Survey(ctx, a.reader, a.source, sqlgen.Part{Days: sqlgen.AllDays(), RowsOnly: true})
	if err != nil {
		return nil, err
	}
	a.known.Undated = counted[0].Totals.UndatedRows
	var differing []audit.Date
	for _, day := range counted[0].days {
		if !slices.Equal(day.Hours, others[day.Date].Hours) {
			differing = append(differing, day.Date)
		}
		delete(others, day.Date)
	}
	for emptied := range others {
		differing = append(differing, emptied)
	}
	return sqlgen.DaysAt(differing...), nil
}

// recallable is the days whose whole audit follows from their remembered counts, as every key on them is there once.
func (a *auditor) recallable() sqlgen.Days {
	rule := a.source.Rule
	if !a.isPlainTable() || len(rule.MeasureColumns) > 0 || rule.ByColumn != "" || a.AllowedLateness > 0 {
		return nil
	}
	var others []audit.Date
	for _, day := range a.known.Days {
		if day.Unchecked || day.Conflicts || day.Copies+day.Keyless > 0 {
			others = append(others, day.Date)
		}
	}
	return a.known.Audited.Set().Without(sqlgen.DaysAt(others...))
}

// flaggedElsewhere judges the days that earlier runs audited, whose baseline moves as later days come, and returns those with a finding.
func (a *auditor) flaggedElsewhere() sqlgen.Days {
	if len(a.known.Audited) == 0 {
		return nil
	}
	in := a.Input
	in.Range = audit.Range{To: new(audit.DateOf(a.Options.Now))}
	in.Selected = a.known.Audited.Set().Without(a.days).Ranges()
	in.KeyIsGuess = true // Their copies are not placed in time, so they can make no incident.
	var dates []audit.Date
	for _, finding := range audit.Analyze(in, a.Options).Findings {
		dates = append(dates, finding.Days...)
	}
	return sqlgen.DaysAt(dates...)
}

// count counts the chosen days, and adds to them the remembered days that have a finding.
func (a *auditor) count(ctx context.Context) error {
	uncounted := a.Input
	if err := a.countDays(ctx); err != nil {
		return err
	}
	flagged := a.flaggedElsewhere()
	standIn := a.standInDay()
	if unread := flagged.Without(a.recallable()).With(standIn); len(unread) > 0 {
		a.Input = uncounted
		if len(standIn) > 0 {
			a.Input.Notes = append(a.Input.Notes, "Those days have no rows, so the newest day that has any was audited too.")
		}
		a.choose(a.days.With(unread).Coarsen(maxSpans))
		if err := a.countDays(ctx); err != nil {
			return err
		}
	}
	recalled := flagged.Without(a.days)
	if len(recalled) == 0 {
		return nil
	}
	a.choose(a.days.With(recalled))
	for _, day := range a.known.Days {
		if recalled.Contains(day.Date) {
			a.Input.Totals.Rows += day.Rows
			a.Input.Totals.DistinctKeys += day.Rows * int64(min(1, len(a.source.Rule.Key)))
		}
	}
	return nil
}

// standInDay is the newest day with rows, if the chosen days have none. A table that rests is not empty, and its verdict needs rows.
func (a *auditor) standInDay() sqlgen.Days {
	if a.Input.Totals.Rows > 0 || a.known.Counted == nil {
		return nil
	}
	for _, day := range slices.Backward(a.Input.Days) {
		if day.Rows > 0 && day.Date <= audit.DateOf(a.Options.Now) {
			return sqlgen.DaysAt(day.Date)
		}
	}
	return nil
}

// addKnownDays adds the remembered days that were not counted again.
func (a *auditor) addKnownDays() {
	for _, day := range a.known.Days {
		if a.counted.Contains(day.Date) {
			continue
		}
		count := audit.DayCount{Date: day.Date, Rows: day.Rows, Copies: day.Copies, Keyless: day.Keyless, Unchecked: day.Unchecked,
			First: day.First, Last: day.Last, Hours: day.Hours}
		if day.Rekeyed != nil {
			count.Rekeyed = *day.Rekeyed
			a.searched = a.searched.With(sqlgen.DaysAt(day.Date))
		}
		a.Input.Days = append(a.Input.Days, count)
	}
	slices.SortFunc(a.Input.Days, byDate)
}

// reading says what the audit covered, and what to remember of it.
func (a *auditor) reading(ctx context.Context) (ledger.Reading, error) {
	r := ledger.Reading{Options: a.Options, Read: a.days, Judged: a.days.With(a.known.Audited.Set()), Repeats: a.repeats.Days}
	r.Rule = a.ruleDigest()
	in := a.Input
	// A row store's survey does not look for them.
	needsRepeats := in.Totals.ConflictingKeys+in.Totals.HotKeys > 0 || in.KeyIsGuess || a.Memory.AnyKey ||
		slices.Contains(in.Rule.DeliveryColumns, in.Rule.TimeColumn)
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
