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

// delayDays is how many of the last days with rows show how late rows usually arrive.
const delayDays = 3

// measureDelay tells a stream that has stopped from a table that is loaded now and then, where rows say when they landed.
// It is measured only if the table would be stale with no delay at all.
func (a *auditor) measureDelay(ctx context.Context) error {
	if !a.Options.Watched || a.Options.MaxAge > 0 || !a.source.HasLateness() {
		return nil
	}
	a.Input.Delay = new(time.Duration)
	if !slices.ContainsFunc(a.analyze().Findings, func(f audit.Finding) bool { return f.Code == "stale" }) {
		return nil
	}
	progress.Step(ctx, "Measure how late the newest rows arrived")
	past := slices.DeleteFunc(slices.Clone(a.Input.Days), func(day audit.DayCount) bool { return day.Date > audit.DateOf(a.Options.Now) })
	newest := sqlgen.Days{{From: past[max(0, len(past)-delayDays)].Date, To: past[len(past)-1].Date}}
	rows, err := engine.Select[mixedRow](ctx, a.reader, a.source.Lateness(newest, sqlgen.Window{}, grace, 0))
	if err != nil {
		return err
	}
	all, err := engine.Decode[latenessRow](rows[slices.IndexFunc(rows, func(row mixedRow) bool { return row.Kind == "all" })].Values)
	// A batch makes its rows wait evenly, up to twice the median. That leaves out a replay or a few stragglers.
	a.Input.Delay = new(time.Duration(max(0, min(all.P99, 2*all.Median))) * time.Second)
	if all.Rows == 0 {
		a.Input.Delay = nil
	}
	return err
}
