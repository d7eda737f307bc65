// Package collect runs the audit's queries on an engine, and gathers their counts for the audit package.
package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/sqlgen"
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
	// ChangedIfKnown leaves ChangedSince aside for a table that cannot say which days those are.
	ChangedIfKnown bool
	// Thrifty lets the audit of a billed table go by its catalog, for the baseline and for where the days lie. A plan must not,
	// as its repair has to find the same rows. CostAgreed says that the user has set a cap of their own.
	Thrifty, CostAgreed bool
	// Memory, if set, is what the ledger has of the table.
	Memory *ledger.Memory
	// AllowedLateness, unless 0, asks how many rows came later than that.
	AllowedLateness time.Duration
	// SkipConflicts leaves conflicts unexplained, for a caller that will audit again before it shows them.
	SkipConflicts bool
	// Located, if set, is told the table's name in its database.
	Located func(sqlgen.Name)
	// AddHistory, if set, is given the audit without causes, to learn which times matter, and completes the input.
	AddHistory func(ctx context.Context, counted audit.Table, in *audit.Input) error
}

// WithoutRange returns the request for all of a table. If that is more than was asked for, the audit has the note.
func (r Request) WithoutRange(note string) Request {
	if !r.Input.Range.IsWhole() || !r.ChangedSince.IsZero() {
		r.Input.Notes = slices.Concat(r.Input.Notes, []string{note})
	}
	r.Input.Range = audit.Range{}
	r.ChangedSince = time.Time{}
	r.Needs.Days = false
	r.DefaultRange = audit.Range{}
	return r
}

// Audited is a finished audit, with what a plan needs to go on from it.
type Audited struct {
	Table   audit.Table
	Source  *sqlgen.Source
	Repeats sqlgen.Window
	// Input is all that was counted.
	Input audit.Input
	// Reading is for the ledger, if the request had a Memory.
	Reading ledger.Reading
}

// auditor is an audit under way. Each of its steps adds to the request's Input.
type auditor struct {
	Request
	reader  engine.Reader
	source  *sqlgen.Source
	loaders loader.Table
	keys    engine.Keys
	// days are audited, and repeats is where in them keys repeat.
	days    sqlgen.Days
	repeats sqlgen.Window
	// counted adds the days whose rows this audit counted, and searched is where rows under new keys have been sought.
	counted, searched sqlgen.Days
	// asked is the range before a ledger added to it, and known is the ledger's counts, as far as they hold under the rule.
	asked audit.Range
	known ledger.Counts
	// recalledRows are in the totals by those counts, and were not read.
	recalledRows int64
	// These are for a table with a catalog of partitions.
	places                       places
	lacksCatalog, sparesBaseline bool
}

// Audit counts and judges one table.
func Audit(ctx context.Context, reader engine.Reader, request Request) (Audited, error) {
	b := binder{Needs: request.Needs, reader: reader, rule: request.Input.Rule}
	// Learning whether an arrival column of numbers holds times takes a query.
	usesArrivals := request.Options.Checks == audit.AllChecks || !request.ChangedSince.IsZero() || request.Memory != nil
	b.wantsArrivalTimes = request.AllowedLateness > 0 || (usesArrivals && !isBilled(reader))
	source, err := b.bind(ctx)
	if err != nil {
		return Audited{}, err
	}
	if db, ok := reader.(engine.Database); ok && request.Located != nil {
		request.Located(db.Name())
	}
	a := newAuditor(reader, source, request)
	for _, step := range []func(context.Context) error{
		a.selectDays,
		a.count,
		a.readLimits,
		a.measureDelay,
		a.readKeys,
		a.findDifferingColumns,
		a.guessKind,
		a.runExtraQueries,
		a.checkNoTotalsLine,
		a.countExtraPayloads,
		a.findRekeyed,
		a.explainConflicts,
		a.findPatterns,
		a.findFilesWithCopies,
		a.findCommits,
	} {
		if err := step(ctx); err != nil {
			return Audited{}, err
		}
		if a.SkipConflicts && a.Input.Totals.ConflictingKeys > 0 {
			break
		}
	}
	if a.AddHistory != nil {
		if err := a.AddHistory(ctx, a.analyze(), &a.Input); err != nil {
			return Audited{}, err
		}
	}
	audited := Audited{Table: a.analyze(), Source: source, Repeats: a.repeats, Input: a.Input}
	if a.Memory != nil {
		audited.Reading, err = a.reading(ctx)
	}
	return audited, err
}

// newAuditor completes the request's input with what is known before any row is counted.
func newAuditor(reader engine.Reader, source *sqlgen.Source, request Request) *auditor {
	a := &auditor{Request: request, reader: reader, source: source, loaders: loader.Recognize(source.Names())}
	rule, in := &source.Rule, &a.Input
	// Where the time does not order the rows, an original may have a later time than its copy.
	if rule.ArrivalColumn != "" && rule.ArrivalColumn != rule.TimeColumn {
		rule.LookaheadDays = rule.LookbackDays
	}
	in.Rule = *rule
	in.Notes = slices.Concat(in.Notes, reader.Notes(), source.Notes)
	if files, ok := reader.(engine.Incomplete); ok {
		in.UnreadFiles = files.Unread()
	}
	if files, ok := reader.(engine.Suggester); ok {
		in.CleanedFile = cmp.Or(files.CleanedFile(), in.CleanedFile)
	}
	if a.ChangedSince.IsZero() {
		a.UseDefaultRange(a.source)
	}
	if !a.source.IsPlain() {
		in.ViewSQL = source.View(a.viewName())
	}
	in.Notes = append(in.Notes, UnreadNotes(source, in.Range)...)
	return a
}

// UnreadNotes say where rows of some days may lie without being found.
func UnreadNotes(source *sqlgen.Source, days audit.Range) []string {
	if source.HasPartitions() && source.Partitioning.ByLoadTime && days.From != nil {
		return []string{fmt.Sprintf("Partitions loaded more than %d days before the range were not read.", sqlgen.EarlyDays)}
	}
	return nil
}

// UseDefaultRange settles the range of a table that has been bound, if none was asked for.
func (r *Request) UseDefaultRange(table *sqlgen.Source) {
	if r.Input.Range.IsWhole() && table.Rule.TimeColumn != "" {
		r.Input.Range = r.DefaultRange
	}
}

// analyze judges what has been counted so far.
func (a *auditor) analyze() audit.Table { return audit.Analyze(a.Input, a.Options) }

// viewName names the view through which a change stream or revisions should be read.
func (a *auditor) viewName() sqlgen.Name {
	name := "latest"
	if a.source.Rule.DiffColumn != "" {
		name = "current_state"
	}
	if db, ok := a.reader.(engine.Database); ok {
		return sqlgen.Name{Schema: db.Name().Schema, Table: db.Name().Table + "_" + name}
	}
	return sqlgen.Name{Table: name}
}

// loadPayloads makes every row of some days ready for a query that reads its payload.
func (a *auditor) loadPayloads(ctx context.Context, days sqlgen.Days) error {
	if sparse, ok := a.reader.(engine.Sparse); ok {
		return sparse.Fill(ctx, a.source, days)
	}
	return nil
}

func isBilled(reader engine.Reader) bool {
	_, billed := reader.(engine.Metered)
	return billed
}

// priceOfCounting estimates the bytes that a survey of some days would be billed for. The reader must be billed.
func (a *auditor) priceOfCounting(ctx context.Context, days sqlgen.Days) (int64, error) {
	return a.reader.(engine.Metered).Estimate(ctx, a.source.Survey([]sqlgen.Part{{Days: days}}))
}
