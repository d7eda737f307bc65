package collect

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Statement is SQL that a run would send.
type Statement struct {
	Purpose, SQL string
	// Certain is false if it runs only where keys repeat. It is then spelled as if they repeated everywhere.
	Certain bool
}

// ListStatements lists an audit's statements without running any. Given a rule for conflicts, it adds a plan's.
func ListStatements(ctx context.Context, reader engine.Reader, request Request, conflicts dedupe.Conflicts) ([]Statement, error) {
	request.Needs.Unread = true
	source, err := request.bind(ctx, reader)
	if err != nil {
		return nil, err
	}
	in := request.input(source, reader)
	survey := newSurvey(source, in, request.Options)
	days := survey.days()
	statements := []Statement{{surveyPurpose, source.Survey(survey.parts), true}}
	if len(source.Rule.Key) > 0 {
		for i, part := range survey.parts {
			if part.RowsOnly && len(part.Days.Dated()) == 0 {
				continue
			}
			if part.RowsOnly {
				statements = append(statements, Statement{"Find repeated keys on the baseline's other days", source.Survey([]sqlgen.Part{{Days: part.Days}}), false})
			}
			statements = append(statements, Statement{classifyPurpose, source.Classify(source.Scope(part.Days), sqlgen.Classification{CopiesOnly: i > 0 && !part.RowsOnly}), source.ReadsEveryKey() && !part.RowsOnly})
		}
		statements = append(statements, Statement{"Find the columns in which conflicts differ", source.Differences(days, source.Scope(days).Read), false})
	}
	insights, err := request.insights(source, days, source.Scope(days).Read, &in)
	if err != nil {
		return nil, err
	}
	for _, insight := range insights {
		statements = append(statements, Statement{insight.purpose, insight.sql, true})
	}
	inquiry, err := newInquiry(ctx, reader, source, days)
	if err != nil {
		return nil, err
	}
	content, ids := inquiry.eventColumns()
	if len(source.Rule.Key) > 0 && len(content) > 0 {
		everywhere := source.Scope(days).Read
		statements = append(statements, Statement{twinsPurpose, source.Twins(days, everywhere, sqlgen.TwinColumns{Content: content}), false})
		if request.Options.Checks != audit.DuplicatesOnly {
			statements = append(statements,
				Statement{extraPayloadsPurpose, source.ExtraPayloads(days, everywhere), false},
				Statement{rekeyedPurpose, source.Rekeyed(days, content, ids), false})
		}
	}
	if conflicts != "" {
		statements = append(statements, Statement{"Checksum the rows to remove", source.Removal(source.Scope(days), conflicts), false})
	}
	if conflicts != "" && conflicts != dedupe.KeepAll && !in.Range.IsWhole() {
		statements = append(statements, Statement{"Look for keys with rows outside the range", source.Straddling(days), true})
	}
	return statements, nil
}
