package collect

import (
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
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
	sets := surveySets(in, request.Options)
	parts, err := Survey(ctx, reader, source, surveyParts(sets)...)
	if err != nil {
		return Audited{}, err
	}
	for i, days := range sets {
		samples := request.Samples
		if i > 0 {
			samples = 0 // The baseline's days are only counted.
		}
		if err := parts[i].classify(ctx, reader, source, days, samples); err != nil {
			return Audited{}, err
		}
		in.Days = append(in.Days, parts[i].Days...)
	}
	slices.SortFunc(in.Days, byDate)
	if err := checkSpan(in.Days, source.Rule.TimeColumn); err != nil {
		return Audited{}, err
	}
	counts := parts[0]
	in.Totals, in.Bursts, in.Arrivals, in.Samples = counts.Totals, counts.Bursts, counts.Arrivals, counts.Samples
	if err := explainConflicts(ctx, reader, source, sets[0], counts.Repeats, &in); err != nil {
		return Audited{}, err
	}
	insights, err := request.insights(source, sets[0], counts.Repeats, &in)
	if err != nil {
		return Audited{}, err
	}
	counted := audit.Analyze(in, request.Options)
	for _, insight := range append(insights, rekeyed(source, counted, &in)...) {
		if err := insight.run(ctx, reader); err != nil {
			return Audited{}, err
		}
	}
	// No range can hold these, so the audit owns up to them.
	if undated := parts[len(parts)-1].Totals.Rows; len(parts) > len(sets) && undated > 0 {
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

// surveySets returns the days to audit and then, if there are any, the other days that the baseline needs.
func surveySets(in audit.Input, options audit.Options) []sqlgen.Days {
	ranges := in.Selected
	if ranges == nil {
		ranges = []audit.Range{in.Range}
	}
	var around []audit.Range
	for _, r := range ranges {
		around = append(around, options.ReferenceRanges(r)...)
	}
	days := sqlgen.DaysOf(ranges...)
	if reference := sqlgen.DaysOf(around...).Without(days); len(reference) > 0 {
		return []sqlgen.Days{days, reference}
	}
	return []sqlgen.Days{days}
}

func surveyParts(sets []sqlgen.Days) []sqlgen.Part {
	var parts []sqlgen.Part
	for _, days := range sets {
		parts = append(parts, sqlgen.Part{Days: days})
	}
	if !sets[0].Contains(sqlgen.Undated) {
		parts = append(parts, sqlgen.UndatedPart())
	}
	return parts
}

// Statement is SQL that a run would send.
type Statement struct {
	Purpose, SQL string
	// Certain is false if it runs only where keys repeat. It is then spelled as if they repeated everywhere.
	Certain bool
}

// Foresee lists an audit's statements without running any. Given a rule for conflicts, it adds a plan's.
func Foresee(ctx context.Context, reader engine.Reader, request Request, conflicts dedupe.Conflicts) ([]Statement, error) {
	request.Needs.Unread = true
	source, err := Bind(ctx, reader, request.Input.Rule, request.Needs)
	if err != nil {
		return nil, err
	}
	in := request.input(source, reader)
	sets := surveySets(in, request.Options)
	statements := []Statement{{"Count rows and find repeated keys", source.Survey(surveyParts(sets)), true}}
	if len(source.Rule.Key) > 0 {
		for _, days := range sets {
			statements = append(statements, Statement{"Compare the rows of repeated keys", source.Classify(source.Scope(days), 0), source.ReadsEveryKey()})
		}
		statements = append(statements, Statement{"Find the columns in which conflicts differ", source.Differences(sets[0], source.Scope(sets[0]).Read), false})
	}
	insights, err := request.insights(source, sets[0], source.Scope(sets[0]).Read, &in)
	if err != nil {
		return nil, err
	}
	for _, insight := range insights {
		statements = append(statements, Statement{insight.purpose, insight.sql, true})
	}
	if sql := source.Rekeyed(sets[0]); sql != "" && request.Options.Checks != audit.DuplicatesOnly {
		statements = append(statements, Statement{rekeyedPurpose, sql, false})
	}
	if conflicts != "" {
		statements = append(statements, Statement{"Checksum the rows to remove", source.Removal(source.Scope(sets[0]), conflicts), false})
	}
	if conflicts != "" && conflicts != dedupe.KeepAll && !in.Range.IsWhole() {
		statements = append(statements, Statement{"Look for keys with rows outside the range", source.Straddling(sets[0]), true})
	}
	return statements, nil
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
