package run

import (
	"context"

	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/kafka"
	"github.com/unreplay/unreplay/internal/missing"
)

// admitTopic keeps the password of a topic in its address, so that nothing can show or save it.
func (j *Job) admitTopic() (err error) {
	if j.IsAgainstTopic() {
		j.topic, err = kafka.ParseAddress(j.Against)
		j.Against = j.topic.String()
	}
	return err
}

func (c *missingCheck) sequence() missing.Sequence {
	return missing.Sequence{Column: c.SequenceColumn, By: c.SequenceBy}
}

// followSequence finds the holes in the table's counter, and asks the topic about them if there is one.
func (c *missingCheck) followSequence(ctx context.Context) (missing.Found, error) {
	if !c.IsAgainstTopic() {
		return c.findHoles(ctx, c.sequence())
	}
	// A broker that is down is found before the table is read, which may be slow or billed.
	topic, err := kafka.Open(ctx, c.topic, c.Kafka)
	if err != nil {
		return missing.Found{}, err
	}
	defer topic.Close()
	table, err := c.openTable(ctx, nil, c.sequence().Columns()...)
	if err != nil {
		return missing.Found{}, err
	}
	defer table.Reader.Close()
	return missing.AskTopic(ctx, table, c.sequence(), topic, c.scope())
}

func (c *missingCheck) findHoles(ctx context.Context, sequence missing.Sequence) (missing.Found, error) {
	table, err := c.openTable(ctx, nil, sequence.Columns()...)
	if err != nil {
		return missing.Found{}, err
	}
	defer table.Reader.Close()
	return missing.FindHoles(ctx, table, sequence, c.scope())
}

// addSequence prices the search for holes, with a label before the purpose of each statement.
func (e *Estimate) addSequence(ctx context.Context, reader engine.Reader, c missingCheck, label string) error {
	in := &c.request.Input
	rule := comparedRule(in.Rule)
	rule.Key = nil
	source, err := collect.BindWithoutQueries(reader, rule, c.request.Needs)
	if err != nil {
		return err
	}
	if in.Range.IsWhole() && source.Rule.TimeColumn != "" {
		in.Range = c.request.DefaultRange
	}
	e.trouble = "repeat or are missing"
	table := missing.Side{Reader: reader, Source: source}
	statements, err := missing.ListSequenceStatements(table, c.sequence(), c.IsAgainstTopic(), c.scope())
	if err != nil {
		return err
	}
	for _, statement := range statements {
		bytes, err := statement.Meter.Estimate(ctx, statement.SQL)
		if err != nil {
			return err
		}
		e.add(PricedStatement{label + statement.Purpose, statement.Certain, bytes, statement.SQL + ";\n"})
	}
	return nil
}
