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
	Clues   audit.Clues
}

// Audit counts and judges one table.
func Audit(ctx context.Context, reader engine.Reader, request Request) (Audited, error) {
	_, billed := reader.(engine.Metered)
	request.Needs.ArrivalTimes = request.AllowedLateness > 0 || (!billed && (request.Options.Checks == audit.AllChecks || !request.ChangedSince.IsZero()))
	source, err := request.bind(ctx, reader)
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
	// No range can hold these, so the audit owns up to them.
	in.UndatedOutside = undated
	if undated > 0 {
		reason := fmt.Sprintf("%s no readable %s, and only an audit of the whole table checks those",
			words.Count(undated, "row has", "rows have"), source.Rule.TimeColumn)
		in.Skipped = append(in.Skipped, audit.Skip{Check: "undated_rows", Reason: reason})
	}
	inquiry, err := newInquiry(ctx, reader, source, survey.days())
	if err != nil {
		return Audited{}, err
	}
	inquiry.repeats = counts.Repeats
	if err := request.explain(ctx, inquiry, &in); err != nil {
		return Audited{}, err
	}
	if request.AddHistory != nil {
		if err := request.AddHistory(ctx, audit.Analyze(in, request.Options), &in); err != nil {
			return Audited{}, err
		}
	}
	return Audited{audit.Analyze(in, request.Options), source, counts.Repeats, in.Clues}, nil
}

// bind fits a rule that is new, and not a plan's, to the table.
func (r Request) bind(ctx context.Context, reader engine.Reader) (*sqlgen.Source, error) {
	source, err := Bind(ctx, reader, r.Input.Rule, r.Needs)
	if err != nil {
		return nil, err
	}
	// Where the time does not order the rows, an original may have a later time than its copy.
	if rule := &source.Rule; rule.ArrivalColumn != "" && rule.ArrivalColumn != rule.TimeColumn {
		rule.LookaheadDays = rule.LookbackDays
	}
	return source, nil
}

// explain adds what was asked for beyond the counts, and the evidence for what the audit says of them.
func (r Request) explain(ctx context.Context, q inquiry, in *audit.Input) error {
	in.Clues.GeneratedBy = q.generatedBy()
	if err := q.explainConflicts(ctx, in); err != nil {
		return err
	}
	insights, err := r.insights(q.source, q.days, q.repeats, in)
	if err != nil {
		return err
	}
	for _, insight := range insights {
		if err := insight.run(ctx, q.reader); err != nil {
			return err
		}
	}
	if err := q.checkNoTotalsLine(ctx, *in); err != nil {
		return err
	}
	if err := q.explainHighDays(ctx, in, r.Options); err != nil {
		return err
	}
	if in.Totals.ConflictingKeys == 0 {
		return nil
	}
	return q.weighConflicts(ctx, in, areConflictsOnHighDays(audit.Analyze(*in, r.Options)))
}

// input completes the request's input with what the table has settled.
func (r Request) input(source *sqlgen.Source, reader engine.Reader) audit.Input {
	in := r.Input
	in.Rule, in.Notes = source.Rule, slices.Concat(reader.Notes(), source.Notes)
	if files, ok := reader.(interface{ Unread() []string }); ok {
		in.UnreadFiles = files.Unread()
	}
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
func (q inquiry) explainConflicts(ctx context.Context, in *audit.Input) (err error) {
	if in.Totals.ConflictingKeys == 0 {
		return nil
	}
	progress.Step(ctx, "Find the columns in which conflicts differ")
	in.DifferingColumns = map[string]int64{}
	for _, slice := range q.source.Slices() {
		row, err := engine.One(ctx, q.reader, slice.Differences(q.days, q.repeats))
		if err != nil {
			return err
		}
		for i, part := range slice.Parts() {
			if keys := row.Int(1 + i); keys > 0 {
				in.DifferingColumns[part.Name] = keys
			}
		}
	}
	if q.source.Rule.DiffColumn == "" && q.source.Rule.RevisionColumn == "" {
		in.LooksLike, err = q.guessKind(ctx, *in)
	}
	return err
}
