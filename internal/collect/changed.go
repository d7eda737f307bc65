package collect

import (
	"context"
	"fmt"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// selectChanged narrows the audit to the days that have received rows, however old, as a replay lands on old days.
// The days since then are always selected, so that one with no rows is noticed.
func selectChanged(ctx context.Context, reader engine.Reader, source *sqlgen.Source, request Request, in *audit.Input) error {
	if request.ChangedSince.After(request.Options.Now) {
		return fault.Inputf("--changed-since %s is in the future, so no row would be checked; check the date and its zone, or give an age like 36h",
			request.ChangedSince.Format(time.RFC3339))
	}
	progress.Step(ctx, "Find the days that have changed")
	condition, missed, err := changedCondition(ctx, reader, source, request.ChangedSince.In(request.Options.Now.Location()))
	if err != nil {
		return err
	}
	if missed != "" {
		in.Skipped = append(in.Skipped, audit.Skip{Check: "buffered_rows", Reason: missed})
	}
	rows, err := reader.Query(ctx, source.DaysWhere(condition))
	if err != nil {
		return err
	}
	now := request.Options.Now
	spans := []sqlgen.Span{{From: audit.DateOf(request.ChangedSince.In(now.Location())), To: audit.DateOf(now)}}
	for _, row := range rows {
		spans = append(spans, sqlgen.Span{From: row.Date(0), To: row.Date(0)})
	}
	in.Selected = sqlgen.NewDays(spans...).Coarsen(maxSpans).Intersect(sqlgen.DaysOf(in.Range)).Ranges()
	if len(in.Selected) > 0 {
		in.Range = audit.Range{From: in.Selected[0].From, To: in.Selected[len(in.Selected)-1].To}
	}
	in.Notes = append(in.Notes, fmt.Sprintf("Only the days that have received rows since %s were audited.", request.ChangedSince.UTC().Format(time.RFC3339)))
	return nil
}

func changedCondition(ctx context.Context, reader engine.Reader, source *sqlgen.Source, since time.Time) (condition, missed string, err error) {
	if tracker, ok := reader.(engine.Tracker); ok {
		return tracker.ChangedSince(ctx, since)
	}
	if condition, ok := source.ArrivedSince(since); ok {
		return condition, "", nil
	}
	return "", "", fault.Inputf("--changed-since needs an --arrival-column that holds times, as this source does not record when its rows were written")
}
