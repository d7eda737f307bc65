package collect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// Request is an audit to run.
type Request struct {
	// Input has what is known beforehand: the name, origin, rule and range.
	Input   audit.Input
	Options audit.Options
	Needs   Needs
	Samples int
	// DefaultRange stands in for a whole range if the table turns out to have a time column.
	DefaultRange audit.Range
	// ChangedSince, unless zero, keeps only the days that have received rows since then.
	ChangedSince time.Time
	// AllowedLateness, unless 0, asks how many rows came later than that.
	AllowedLateness time.Duration
	// AddHistory, if set, is given the audit without causes, to learn which times matter, and completes the input.
	AddHistory func(ctx context.Context, counted audit.Table, in *audit.Input) error
}

// Audited is a finished audit, with what a plan needs to go on from it.
type Audited struct {
	Table   audit.Table
	Source  *sqlgen.Source
	Repeats sqlgen.Window
}

// Audit counts and judges one table.
func Audit(ctx context.Context, reader engine.Reader, request Request) (Audited, error) {
	_, billed := reader.(engine.Metered)
	request.Needs.ArrivalTimes = request.AllowedLateness > 0 || (!billed && (request.Options.Checks == audit.AllChecks || !request.ChangedSince.IsZero()))
	source, err := Bind(ctx, reader, request.Input.Rule, request.Needs)
	if err != nil {
		return Audited{}, err
	}
	in := request.input(source, reader)
	if !request.ChangedSince.IsZero() {
		if err := selectChanged(ctx, reader, source, request, &in); err != nil {
			return Audited{}, err
		}
	}
	survey := newSurvey(source, in, request.Options)
	counts, undated, err := survey.run(ctx, reader, request.Samples, &in)
	if err != nil {
		return Audited{}, err
	}
	in.Totals, in.Bursts, in.Arrivals, in.Samples = counts.Totals, counts.Bursts, counts.Arrivals, counts.Samples
	if err := explainConflicts(ctx, reader, source, survey.days(), counts.Repeats, &in); err != nil {
		return Audited{}, err
	}
	insights, err := request.insights(source, survey.days(), counts.Repeats, &in)
	if err != nil {
		return Audited{}, err
	}
	counted := audit.Analyze(in, request.Options)
	for _, insight := range append(insights, rekeyed(source, counted, &in)...) {
		if err := insight.run(ctx, reader, source); err != nil {
			return Audited{}, err
		}
	}
	// No range can hold these, so the audit owns up to them.
	if undated > 0 {
		in.Skipped = append(in.Skipped, audit.Skip{Check: "undated_rows", Reason: fmt.Sprintf("%s no readable %s, and only an audit of the whole table checks those",
			words.Count(undated, "row has", "rows have"), source.Rule.TimeColumn)})
	}
	if request.AddHistory != nil {
		if err := request.AddHistory(ctx, counted, &in); err != nil {
			return Audited{}, err
		}
	}
	return Audited{audit.Analyze(in, request.Options), source, counts.Repeats}, nil
}

// input completes the request's input with what the table has settled.
func (r Request) input(source *sqlgen.Source, reader engine.Reader) audit.Input {
	in := r.Input
	in.Rule, in.Notes = source.Rule, slices.Concat(reader.Notes(), source.Notes)
	if in.Range.IsWhole() && source.Rule.TimeColumn != "" {
		in.Range = r.DefaultRange
	}
	if rule := source.Rule; rule.DiffColumn != "" || rule.RevisionColumn != "" {
		name := sqlgen.Name{Table: "latest"}
		if rule.DiffColumn != "" {
			name.Table = "current_state"
		}
		if db, ok := reader.(engine.Database); ok {
			name = sqlgen.Name{Schema: db.Name().Schema, Table: db.Name().Table + "_" + name.Table}
		}
		in.ViewSQL = source.View(name)
	}
	if source.HasPartitions() && source.Partitioning.ByLoadTime && in.Range.From != nil {
		in.Notes = append(in.Notes, fmt.Sprintf("Partitions loaded more than %d days before the range were not read.", sqlgen.EarlyDays))
	}
	return in
}

// explainConflicts finds the columns in which they differ, and whether they look like a table's design.
func explainConflicts(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days, repeats sqlgen.Window, in *audit.Input) (err error) {
	if in.Totals.ConflictingKeys == 0 {
		return nil
	}
	progress.Step(ctx, "Find the columns in which conflicts differ")
	in.DifferingColumns = map[string]int64{}
	for _, slice := range source.Slices() {
		row, err := engine.One(ctx, reader, slice.Differences(days, repeats))
		if err != nil {
			return err
		}
		for i, part := range slice.Parts() {
			if keys := row.Int(1 + i); keys > 0 {
				in.DifferingColumns[part.Name] = keys
			}
		}
	}
	if source.Rule.DiffColumn == "" && source.Rule.RevisionColumn == "" {
		in.LooksLike, err = guessKind(ctx, reader, source, days, repeats, *in)
	}
	return err
}
