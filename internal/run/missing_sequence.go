package run

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/kafka"
	"github.com/unreplay/unreplay/internal/missing"
	"github.com/unreplay/unreplay/internal/ui/words"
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

func sequenceFlags(sequence missing.Sequence) string {
	return words.Command("--sequence-column", sequence.Column, "--sequence-by", words.CommaList(sequence.By))
}

// noteOffsets tells an audit that sought no missing rows how it could, if the table has a partition and an offset.
func noteOffsets(audited *collect.Audited) {
	if sequence, hasOffsets := missing.GuessSequence(audited.Source.Names()); hasOffsets {
		audited.Table.Notes = append(audited.Table.Notes, fmt.Sprintf("Missing rows were not looked for. "+
			"If %s holds Kafka's offsets, audit missing finds its holes with %s.", sequence.Column, sequenceFlags(sequence)))
	}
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
	rule := comparedRule(c.request.Input.Rule)
	rule.Key = nil
	source, err := collect.BindWithoutQueries(reader, rule, c.request.Needs)
	if err != nil {
		return err
	}
	c.request.UseDefaultRange(source)
	e.trouble = "repeat or are missing"
	table := missing.Side{Reader: reader, Source: source}
	statements, err := missing.ListSequenceStatements(table, c.sequence(), c.IsAgainstTopic(), c.scope())
	if err != nil {
		return err
	}
	return e.addMissing(ctx, statements, label)
}
