package collect

import (
	"context"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	// delayDays is how many of the last days with rows show how late rows usually arrive. They hold a whole round of a weekly load.
	// Where reading is billed, fewDelayDays are tried first.
	delayDays, fewDelayDays = 14, 3
	// mostMedians bounds the delay, to leave out a replay or a few stragglers. A load that skips weekends makes Friday's rows wait that long.
	mostMedians = 4
)

// measureDelay tells a stream that has stopped from a table that is loaded now and then, where rows say when they landed.
// It is measured only if rows would be overdue with no delay at all.
func (a *auditor) measureDelay(ctx context.Context) error {
	if (!a.Options.Watched && a.Memory == nil) || !a.source.HasLateness() {
		return nil
	}
	a.Input.Delay = new(time.Duration)
	past := slices.DeleteFunc(slices.Clone(a.Input.Days), func(day audit.DayCount) bool { return day.Date > audit.DateOf(a.Options.Now) })
	periods := []int{delayDays}
	if isBilled(a.reader) {
		periods = []int{fewDelayDays, delayDays}
	}
	for i, period := range periods {
		if len(past) == 0 || !a.lacksRowsAfter(past[len(past)-1].Date) {
			return nil
		}
		newest := sqlgen.Days{{From: past[max(0, len(past)-period)].Date, To: past[len(past)-1].Date}}
		query := a.source.Lateness(newest, sqlgen.Window{}, grace, 0)
		// A stream's rows come within the hour on any day, so more days would show nothing more.
		if i > 0 && (a.Input.Delay == nil || *a.Input.Delay < time.Hour || !a.isAffordable(ctx, query, true)) {
			return nil
		}
		if err := a.readDelay(ctx, query); err != nil {
			return err
		}
	}
	return nil
}

// lacksRowsAfter reports a table that is stale by its rhythm, or has a silent day after its newest.
func (a *auditor) lacksRowsAfter(newest audit.Date) bool {
	return slices.ContainsFunc(a.analyze().Findings, func(f audit.Finding) bool {
		return (f.Code == "stale" && a.Options.MaxAge == 0) || (f.Code == "silent_day" && f.Days[len(f.Days)-1] > newest)
	})
}

func (a *auditor) readDelay(ctx context.Context, query string) error {
	progress.Step(ctx, "Measure how late the newest rows arrived")
	rows, err := engine.Select[mixedRow](ctx, a.reader, query)
	if err != nil {
		return err
	}
	all, err := engine.Decode[latenessRow](rows[slices.IndexFunc(rows, func(row mixedRow) bool { return row.Kind == "all" })].Values)
	a.Input.Delay = new(time.Duration(max(0, min(all.P99, mostMedians*all.Median))) * time.Second)
	if all.Rows == 0 {
		a.Input.Delay = nil
	}
	return err
}
