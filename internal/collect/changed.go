package collect

import (
	"context"
	"errors"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// selectDays narrows the audit to the days that have received rows, however old, as a replay lands on old days.
// With a ledger, it adds the days that earlier runs leave to this one.
func (a *auditor) selectDays(ctx context.Context) error {
	if err := a.checkChangedSince(); err != nil {
		return err
	}
	if a.Memory != nil && a.source.Rule.TimeColumn != "" {
		return a.selectWithMemory(ctx)
	}
	if a.ChangedSince.IsZero() {
		return nil
	}
	changed, err := a.changedDays(ctx, a.ChangedSince)
	a.Choose(changed.Intersect(sqlgen.DaysOf(a.Input.Range)))
	a.Input.Notes = append(a.Input.Notes, "Only "+describeChangedDays(a.ChangedSince)+" were audited.")
	a.Input.Skipped = append(a.Input.Skipped, audit.Skip{Check: "earlier_findings",
		Reason: "this run does not cover findings on days that have not changed; --ledger FILE keeps them until they are resolved"})
	return err
}

func describeChangedDays(since time.Time) string {
	return "the days that have received rows since " + since.UTC().Format(time.RFC3339)
}

// checkChangedSince refuses a table that cannot say which days have changed, unless the request may do without.
func (a *auditor) checkChangedSince() error {
	if a.ChangedSince.IsZero() {
		return nil
	}
	if a.ChangedSince.After(a.Options.Now) {
		return fault.Inputf("--changed-since %s is in the future, so no row would be checked; "+
			"check the date and its zone, or give an age like 36h", a.ChangedSince.Format(time.RFC3339))
	}
	obstacle := a.whyChangesAreUnknown()
	if obstacle == nil {
		return nil
	}
	switch {
	case a.ChangedIfKnown:
	case errors.Is(obstacle, errNoArrivals) && a.Memory != nil:
		a.Input.Notes = append(a.Input.Notes, "With no arrival column, older days count as changed only if the table's size shows it.")
		return nil
	case errors.Is(obstacle, errNoArrivals):
		return fault.Inputf("--changed-since needs an --arrival-column that holds times, as this source does not record when its rows " +
			"were written; or give --ledger FILE, which notices the days whose counts change")
	default:
		return fault.Inputf("--changed-since cannot be used, as %w; use --last", obstacle)
	}
	a.ChangedSince = time.Time{}
	a.UseDefaultRange(a.source)
	a.Input.Notes = append(a.Input.Notes,
		"changed_since cannot be used, as "+obstacle.Error()+". So it was audited for "+a.Input.Range.String()+".")
	return nil
}

var errNoArrivals = errors.New("this source does not record when its rows were written, and has no --arrival-column that holds times")

func (a *auditor) whyChangesAreUnknown() error {
	tracker, tracks := a.reader.(engine.Tracker)
	_, hasArrivals := a.source.ArrivedSince(a.Options.Now)
	_, tracksParts := engine.WrittenSince(a.reader, a.Options.Now)
	switch {
	case a.source.Rule.TimeColumn == "":
		return errors.New("the table has no time column")
	case tracksParts:
	case tracks && !hasArrivals:
		return tracker.CheckTracked()
	case !hasArrivals:
		return errNoArrivals
	}
	return nil
}

// changedDays returns the days that have received rows. The days since then are among them, so that one with no rows is noticed.
func (a *auditor) changedDays(ctx context.Context, since time.Time) (sqlgen.Days, error) {
	since = since.In(a.Options.Now.Location())
	recent := a.daysUntilNow(since)
	if a.whyChangesAreUnknown() != nil {
		return recent, nil //nolint:nilerr // A ledger then finds the older days by their counts.
	}
	progress.Step(ctx, changesPurpose)
	if tracker, ok := a.tracker(); ok {
		changed, err := a.trackedDays(ctx, tracker, since)
		return changed.Dated().With(recent).Coarsen(maxSpans), err
	}
	condition, hasArrivals := a.source.ArrivedSince(since)
	if !hasArrivals {
		condition, _ = engine.WrittenSince(a.reader, since)
	}
	changed, err := engine.Select[audit.Date](ctx, a.reader, a.source.DaysWhere(condition))
	return covering(changed, recent...).Dated(), err
}

func (a *auditor) daysUntilNow(since time.Time) sqlgen.Days {
	now := a.Options.Now
	return sqlgen.NewDays(sqlgen.Span{From: audit.DateOf(since.In(now.Location())), To: audit.DateOf(now)})
}

const changesPurpose = "Find the days that have changed"

// Choose makes the audit one of some days.
func (r *Request) Choose(days sqlgen.Days) {
	in := &r.Input
	if days.Contains(sqlgen.Undated) {
		in.Range, in.Selected = audit.Range{}, nil
		return
	}
	in.Selected = days.Ranges()
	if len(days) == 0 {
		return
	}
	first, last := &in.Selected[0], &in.Selected[len(days)-1]
	if *first.From == sqlgen.FirstDay && !slices.Equal(days, sqlgen.AllDays().Dated()) {
		first.From = nil
	}
	if *last.To == sqlgen.LastDay {
		last.To = nil
	}
	in.Range = audit.Range{From: first.From, To: last.To}
}
