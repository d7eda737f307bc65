package collect

import (
	"context"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// Request is an audit to run.
type Request struct {
	// Input has what is known beforehand: the name, origin, rule, range and history.
	Input   audit.Input
	Options audit.Options
	Needs   Needs
	Samples int
}

// Audited is a finished audit, with what a plan needs to go on from it.
type Audited struct {
	Table      audit.Table
	Source     *sqlgen.Source
	RepeatDays sqlgen.Days
}

// Audit counts and judges one table.
func Audit(ctx context.Context, reader engine.Reader, request Request) (Audited, error) {
	in := request.Input
	source, err := Bind(ctx, reader, in.Rule, request.Needs)
	if err != nil {
		return Audited{}, err
	}
	days := sqlgen.DaysOf(in.Range)
	counts, err := Count(ctx, reader, source, days, request.Samples)
	if err != nil {
		return Audited{}, err
	}
	in.Rule, in.Notes = source.Rule, reader.Notes()
	in.Totals, in.Days, in.Bursts, in.Samples = counts.Totals, counts.Days, counts.Bursts, counts.Samples

	if counts.Totals.ConflictingKeys > 0 {
		if in.DifferingColumns, err = differences(ctx, reader, source, days.Intersect(counts.RepeatDays)); err != nil {
			return Audited{}, err
		}
	}
	if reference := sqlgen.DaysOf(request.Options.ReferenceRanges(in.Range)...).Without(days); len(reference) > 0 {
		around, err := Count(ctx, reader, source, reference, 0)
		if err != nil {
			return Audited{}, err
		}
		in.Days = slices.SortedFunc(slices.Values(slices.Concat(in.Days, around.Days)), byDate)
	}
	if !in.Range.IsWhole() {
		if in.Skipped, err = undatedSkip(ctx, reader, source); err != nil {
			return Audited{}, err
		}
	}
	return Audited{audit.Analyze(in, request.Options), source, counts.RepeatDays}, nil
}

func differences(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days) (map[string]int64, error) {
	progress.Step(ctx, "Find the columns in which conflicts differ")
	row, err := engine.One(ctx, reader, source.Differences(days))
	if err != nil {
		return nil, err
	}
	differing := map[string]int64{}
	for i, part := range source.Parts() {
		if keys := row.Int(1 + i); keys > 0 {
			differing[part.Name] = keys
		}
	}
	return differing, nil
}

// undatedSkip owns up to the rows that no range can hold.
func undatedSkip(ctx context.Context, reader engine.Reader, source *sqlgen.Source) ([]audit.Skip, error) {
	row, err := engine.One(ctx, reader, source.Count(sqlgen.Days{{From: sqlgen.Undated, To: sqlgen.Undated}}))
	if err != nil || row.Int(0) == 0 {
		return nil, err
	}
	return []audit.Skip{{Check: "undated_rows", Reason: fmt.Sprintf("%s no readable %s, and only an audit with no range checks those",
		words.Count(row.Int(0), "row has", "rows have"), source.Rule.TimeColumn)}}, nil
}
