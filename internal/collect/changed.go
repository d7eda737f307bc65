package collect

import (
	"context"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// selectChangedDays narrows the audit to the days that have received rows, however old, as a replay lands on old days.
// The days since then are always selected, so that one with no rows is noticed.
func (a *auditor) selectChangedDays(ctx context.Context) error {
	if a.ChangedSince.IsZero() {
		return nil
	}
	in, now := &a.Input, a.Options.Now
	if a.ChangedSince.After(now) {
		return fault.Inputf("--changed-since %s is in the future, so no row would be checked; "+
			"check the date and its zone, or give an age like 36h", a.ChangedSince.Format(time.RFC3339))
	}
	progress.Step(ctx, "Find the days that have changed")
	since := a.ChangedSince.In(now.Location())
	condition, missed, err := a.changedCondition(ctx, since)
	if err != nil {
		return err
	}
	if missed != "" {
		in.Skipped = append(in.Skipped, audit.Skip{Check: "buffered_rows", Reason: missed})
	}
	changed, err := engine.Select[audit.Date](ctx, a.reader, a.source.DaysWhere(condition))
	if err != nil {
		return err
	}
	recent := sqlgen.Span{From: audit.DateOf(since), To: audit.DateOf(now)}
	in.Selected = covering(changed, recent).Intersect(sqlgen.DaysOf(in.Range)).Ranges()
	if len(in.Selected) > 0 {
		in.Range = audit.Range{From: in.Selected[0].From, To: in.Selected[len(in.Selected)-1].To}
	}
	in.Notes = append(in.Notes, "Only the days that have received rows since "+since.UTC().Format(time.RFC3339)+" were audited.")
	return nil
}

func (a *auditor) changedCondition(ctx context.Context, since time.Time) (condition, missed string, err error) {
	if tracker, ok := a.reader.(engine.Tracker); ok {
		return tracker.ChangedSince(ctx, since)
	}
	if condition, ok := a.source.ArrivedSince(since); ok {
		return condition, "", nil
	}
	return "", "", fault.Inputf("--changed-since needs an --arrival-column that holds times, " +
		"as this source does not record when its rows were written")
}
