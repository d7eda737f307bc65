package run

import (
	"cmp"
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/missing"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// missingCheck is one table's check for missing rows.
type missingCheck struct {
	*Job
	// request is the table's audit. Opening the table settles its range and its time column.
	request collect.Request
}

// auditMissing is an audit of nothing but missing rows.
func (j *Job) auditMissing(ctx context.Context, request collect.Request) (collect.Audited, error) {
	check := &missingCheck{j, request}
	found, err := check.run(ctx)
	if err != nil {
		return collect.Audited{}, err
	}
	table := check.analyze(found.Counted(check.request.Input))
	found.Missing.Alone = true
	found.AddTo(&table)
	days, comparison := check.scope().Days, j.comparison(found, request.Input.Range, request.Options.Now)
	reading := ledger.Reading{Options: request.Options, Rule: comparison.Rule, Read: days, Keyless: days, Comparison: comparison}
	return collect.Audited{Table: table, Reading: reading}, nil
}

// addMissing checks the days of a finished audit for missing rows. If that fails, the audit stands and has a finding that says so.
func (j *Job) addMissing(ctx context.Context, request collect.Request, audited *collect.Audited) error {
	asked := request.Input.Range
	request.Input.Range, request.Input.Selected = audited.Input.Range, audited.Input.Selected
	request.DefaultRange, request.Memory = audit.Range{}, nil
	found, err := (&missingCheck{j, request}).run(ctx)
	if err != nil {
		missing.AddFailure(&audited.Table, Explain(ctx, j.Spec, err))
		return err
	}
	found.AddTo(&audited.Table)
	audited.Reading.Comparison = j.comparison(found, asked, request.Options.Now)
	return nil
}

func (c *missingCheck) run(ctx context.Context) (missing.Found, error) {
	check := c.compareKeys
	if c.SequenceColumn != "" {
		check = c.followSequence
	}
	found, err := check(ctx)
	found.Missing.AgainstTable = cmp.Or(found.Missing.AgainstTable, c.AgainstTable)
	return found, err
}

// openTable opens the job's own table under a key, with some other columns ready to be read. The caller must close its reader.
func (c *missingCheck) openTable(ctx context.Context, key []string, others ...string) (missing.Side, error) {
	in := &c.request.Input
	rule := comparedRule(in.Rule)
	rule.Key = key
	opened := missing.ToOpen(rule)
	opened.MeasureColumns = append(opened.MeasureColumns, others...)
	reader, err := c.driver().Open(ctx, in.Origin, opened)
	if err != nil {
		return missing.Side{}, err
	}
	source, err := collect.Bind(ctx, reader, rule, c.request.Needs)
	if err != nil {
		reader.Close()
		return missing.Side{}, err
	}
	in.Rule.TimeColumn, in.Rule.TimeFormat = source.Rule.TimeColumn, source.Rule.TimeFormat
	c.request.UseDefaultRange(source)
	asked := sqlgen.DaysOf(in.Range)
	if days := asked.With(c.uncomparedDays(c.request)); !slices.Equal(days, asked) {
		c.request.Choose(days)
	}
	if db, ok := reader.(engine.Database); ok && c.request.Located != nil {
		c.request.Located(db.Name())
	}
	in.Notes = slices.Concat(in.Notes, reader.Notes(), source.Notes)
	return missing.Side{Name: in.Name, Reader: reader, Source: source}, nil
}

// scope says which rows of the open table to check.
func (c *missingCheck) scope() missing.Request {
	return missing.Request{Days: sqlgen.DaysOf(c.request.ChosenRanges()...), Now: c.request.Options.Now, Grace: c.Grace,
		ListPath: c.MissingFile, Command: c.analyze(c.request.Input).Args}
}

// analyze gives the table as an audit of missing rows has it, before they are added.
func (c *missingCheck) analyze(in audit.Input) audit.Table {
	in.Rule = comparedRule(in.Rule)
	if c.SequenceColumn != "" {
		in.Rule.Key = nil
	}
	in.KeyIsGuess, in.HistoryFlags, in.Retention = false, nil, 0
	table := audit.Analyze(in, audit.Options{Checks: convention.MissingOnly, Now: c.request.Options.Now})
	c.addMissingFlags(&table)
	return table
}

// addMissingFlags completes the command that runs an audit again.
func (j *Job) addMissingFlags(table *audit.Table) {
	var flags flagList
	flags.add("--against", j.Against)
	flags.add("--sequence-column", j.SequenceColumn)
	flags.add("--sequence-by", words.CommaList(j.SequenceBy))
	for _, name := range []string{"against-table", "against-key", "against-time-column", "grace",
		"kafka-ca", "kafka-cert", "kafka-key", "kafka-sasl", "kafka-user"} {
		flags.add("--"+name, j.Written(name)...)
	}
	if j.Kafka.TLS {
		flags = append(flags, "--kafka-tls")
	}
	table.Args = slices.Concat(table.Args, flags, j.otherFlags(table))
	table.Command = words.Command(table.Args...)
}
