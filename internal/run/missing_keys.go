package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/missing"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// compareKeys compares the table's keys with those of the source that --against names.
func (c *missingCheck) compareKeys(ctx context.Context) (missing.Found, error) {
	theirs, err := c.openOther(ctx, collect.Bind)
	if err != nil {
		return missing.Found{}, err
	}
	defer theirs.Reader.Close()
	ours, err := c.openTable(ctx, c.Rule.Key)
	if err != nil {
		return missing.Found{}, err
	}
	defer ours.Reader.Close()
	in := &c.request.Input
	in.Rule.Key = ours.Source.Rule.Key
	if err := c.checkDistinct(ctx, ours, &theirs); err != nil {
		return missing.Found{}, err
	}
	found, err := missing.CompareKeys(ctx, ours, theirs, c.scope())
	found.Missing.Against = c.other.Origin.Source
	found.Notes = append(found.Notes, collect.UnreadNotes(ours.Source, in.Range)...)
	for _, note := range slices.Concat(theirs.Reader.Notes(), theirs.Source.Notes, collect.UnreadNotes(theirs.Source, in.Range)) {
		found.Notes = append(found.Notes, fmt.Sprintf("Of %s: %s", theirs.Name, note))
	}
	return found, err
}

// binder fits a rule to a table.
type binder func(context.Context, engine.Reader, audit.Rule, collect.Needs) (*sqlgen.Source, error)

// openOther opens the other source, and drops a range that was not asked for if that has no time. The caller must close its reader.
func (c *missingCheck) openOther(ctx context.Context, bind binder) (missing.Side, error) {
	other, err := c.findOther()
	if err != nil {
		return missing.Side{}, err
	}
	if err := c.checkComparable(other); err != nil {
		return missing.Side{}, err
	}
	location, err := other.locate()
	if err != nil {
		return missing.Side{}, aboutOther(err)
	}
	rule := comparedRule(other.Rule)
	reader, err := other.driver().Open(ctx, other.Origin, missing.ToOpen(rule))
	if err != nil {
		return missing.Side{}, aboutOther(err)
	}
	needsDays := c.Command == spec.Missing && !c.request.Input.Range.IsWhole()
	needs := collect.Needs{Days: needsDays, OptionalTime: !needsDays && c.AgainstTimeColumn == "" && !other.Has("time-column")}
	source, err := bind(ctx, reader, rule, needs)
	if fault.KindOf(err) == fault.Input && rule.TimeFormat != "" && !c.isAgainstName() {
		rule.TimeFormat = "" // It may have been meant for the table alone.
		source, err = bind(ctx, reader, rule, needs)
	}
	if err != nil {
		reader.Close()
		return missing.Side{}, aboutOther(err)
	}
	if source.Rule.TimeColumn == "" {
		c.request.Input.Range, c.request.Input.Selected, c.request.DefaultRange = audit.Range{}, nil, audit.Range{}
	}
	return missing.Side{Name: cmp.Or(other.Name, location.Name, source.Label), Reader: reader, Source: source}, nil
}

func (c *missingCheck) checkComparable(other *Job) error {
	ours, theirs := c.Rule.Key, other.Rule.Key
	switch {
	case convention.IsWholeRow(ours) || convention.IsWholeRow(theirs):
		return fault.Inputf("whole rows cannot be compared with another source's; name the columns that identify an event with --key")
	case c.Origin.Source == fileset.Stdin && other.Origin.Source == fileset.Stdin:
		return fault.Inputf("only one of the two sources can be standard input; put the other in a file")
	case c.AgainstTable != "" && other.driver() != nil && !other.driver().Takes(other.Origin.Source, "table"):
		return fault.Inputf("--against-table is for a database, and does not apply to the other source; leave it out")
	}
	return nil
}

// checkDistinct refuses to compare a table with itself, which could only be clean. It gives two sides of one name different ones.
func (c *missingCheck) checkDistinct(ctx context.Context, ours missing.Side, theirs *missing.Side) error {
	a, b := ours.Source, theirs.Source
	isSame, err := c.isOneTable(ctx, ours.Reader, theirs.Reader)
	if err != nil {
		return err
	}
	if isSame && slices.Equal(a.Rule.Key, b.Rule.Key) && a.Rule.Where == b.Rule.Where && c.Origin.Records == c.other.Origin.Records {
		return fault.Inputf("--against names the table itself, which lacks none of its own rows; name another source, or give --against-table")
	}
	if theirs.Name == ours.Name {
		theirs.Name = "the other " + theirs.Name
	}
	return nil
}

// isOneTable sees through two names for a file or a server.
func (c *missingCheck) isOneTable(ctx context.Context, ours, theirs engine.Reader) (bool, error) {
	isOneFile := safefile.Same(c.Origin.Source, c.other.Origin.Source)
	ourTable, oursIsTable := ours.(engine.Database)
	theirTable, theirsIsTable := theirs.(engine.Database)
	if !oursIsTable || !theirsIsTable {
		return isOneFile, nil
	}
	if ourTable.Pinned() == theirTable.Pinned() || (isOneFile && ourTable.Name() == theirTable.Name()) {
		return true, nil
	}
	ourServer, oursCanSay := ours.(engine.Identified)
	theirServer, theirsCanSay := theirs.(engine.Identified)
	if !oursCanSay || !theirsCanSay {
		return false, nil
	}
	ourIdentity, err := ourServer.Identity(ctx)
	if err != nil {
		return false, err
	}
	theirIdentity, err := theirServer.Identity(ctx)
	return ourIdentity == theirIdentity, err
}

// priceComparison estimates the statements of whichever sides are billed, after those of the audit that it is part of.
func (c *missingCheck) priceComparison(ctx context.Context) (Estimate, error) {
	billing, isBilled := c.billing()
	if !isBilled {
		_, err := c.findOther()
		return Estimate{}, cmp.Or(err, c.costsNothing())
	}
	ctx, done := c.Work(ctx)
	defer done()
	estimate, audited := c.newEstimate(billing.Cap()), c.request
	estimate.trouble = "differ"
	bind := func(_ context.Context, reader engine.Reader, rule audit.Rule, needs collect.Needs) (*sqlgen.Source, error) {
		return collect.BindWithoutQueries(reader, rule, needs)
	}
	theirs, err := c.openOther(ctx, bind)
	if err != nil {
		return Estimate{}, err
	}
	defer theirs.Reader.Close()
	in := &c.request.Input
	ours := missing.Side{Name: in.Name}
	ours.Reader, err = c.driver().Open(ctx, in.Origin, missing.ToOpen(comparedRule(in.Rule)))
	if err != nil {
		return Estimate{}, err
	}
	defer ours.Reader.Close()
	ours.Source, err = bind(ctx, ours.Reader, comparedRule(in.Rule), c.request.Needs)
	if err != nil {
		return Estimate{}, err
	}
	if _, ok := ours.Reader.(engine.Metered); ok && c.Command != spec.Missing {
		estimate.trouble = "repeat or differ"
		err = estimate.addAudit(ctx, ours.Reader, audited, "", "")
	}
	c.request.UseDefaultRange(ours.Source)
	statements, listErr := missing.ListKeyStatements(ours, theirs, c.scope())
	return estimate, errors.Join(err, listErr, estimate.addMissing(ctx, statements, ""))
}

// addMissing prices the statements of a check for missing rows, with a label before the purpose of each.
func (e *Estimate) addMissing(ctx context.Context, statements []missing.Statement, label string) error {
	for _, statement := range statements {
		bytes, err := statement.Meter.Estimate(ctx, statement.SQL)
		if err != nil {
			return err
		}
		e.add(PricedStatement{label + statement.Purpose, statement.Certain, bytes * statement.Times, statement.SQL + ";\n"})
	}
	return nil
}
