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
	source, err := BindWithoutQueries(reader, request.Input.Rule, request.Needs)
	if err != nil {
		return nil, err
	}
	request.Samples = 0 // They read no other column.
	a := newAuditor(reader, source, request)
	if err := a.readKeys(ctx); err != nil {
		return nil, err
	}
	var statements []Statement
	add := func(purpose, sql string, certain bool) {
		statements = append(statements, Statement{purpose, sql, certain})
	}

	if err := a.assumeQuietNight(add); err != nil {
		return nil, err
	}
	parts := a.chooseDays()
	a.repeats = source.Scope(a.days).Read
	if own, baseline := splitParts(parts); a.canListDays() && len(baseline) > 0 {
		// The baseline is then read only if it costs little beside the rest, so it is left out.
		parts = own
	}
	add(surveyPurpose, source.Survey(parts), true)
	hasKey := len(source.Rule.Key) > 0
	for i, part := range parts {
		if !hasKey || (part.RowsOnly && len(part.Days.Dated()) == 0) {
			continue
		}
		if part.RowsOnly {
			add("Find repeated keys on the baseline's other days", source.Survey([]sqlgen.Part{{Days: part.Days}}), false)
		}
		add(classifyPurpose, source.Classify(source.Scope(part.Days), a.classification(i == 0)), source.ReadsEveryKey() && !part.RowsOnly)
	}
	if hasKey {
		add(differencesPurpose, source.Differences(a.days, a.repeats), false)
	}
	extras, err := a.extraQueries()
	if err != nil {
		return nil, err
	}
	for _, query := range extras {
		add(query.purpose, query.sql, true)
	}
	content, ids := a.eventColumns()
	if hasKey && len(content) > 0 {
		add(twinsPurpose, source.Twins(a.days, a.repeats, sqlgen.TwinColumns{Content: content}), false)
		if request.Options.Checks != audit.DuplicatesOnly {
			add(extraPayloadsPurpose, source.ExtraPayloads(a.days, a.repeats), false)
			add(rekeyedPurpose, source.Rekeyed(a.days, content, ids), false)
		}
	}
	if how, isUseful := a.tracing(); hasKey && isUseful && conflicts == "" {
		how.Loaded = source.Scope(a.days)
		add(patternsPurpose, source.Traces(how.Loaded, how), false)
	}
	if conflicts != "" {
		add("Checksum the rows to remove", source.Removal(source.Scope(a.days), conflicts, sqlgen.Review{}), false)
	}
	if conflicts != "" && conflicts != dedupe.KeepAll && !a.Input.Range.IsWhole() {
		add("Look for keys with rows outside the range", source.Straddling(a.days), true)
	}
	return statements, nil
}

// assumeQuietNight chooses the days and partitions that a run would find changed if rows had come only for the days on which they
// landed, and lists the statements that would find that out. Which have really changed cannot be known without a query.
func (a *auditor) assumeQuietNight(add func(purpose, sql string, certain bool)) error {
	if err := a.checkChangedSince(); err != nil {
		return err
	}
	since := a.ChangedSince
	var days sqlgen.Days
	if since.IsZero() {
		days = sqlgen.DaysOf(a.Input.Range)
	}
	a.asked = a.Input.Range
	if a.usesCounts() && !days.Contains(sqlgen.Undated) {
		since = a.reachBack(since, a.recallCounts())
		days = days.With(a.openDays())
	}
	if !since.IsZero() {
		days = days.With(a.daysUntilNow(since))
		a.Choose(days)
	}
	tracker, isTracked := a.tracker()
	p := a.source.Partitioning
	if !isTracked || (since.IsZero() && (p == nil || !a.Thrifty || a.Input.Range.IsWhole())) {
		return nil
	}
	add(catalogPurpose, tracker.CatalogQuery(), true)
	switch {
	case since.IsZero() || a.partitionsAreDays() || days.Contains(sqlgen.Undated):
	case p == nil || !p.OnTime:
		add(changesPurpose, a.source.Places(sqlgen.AllDays()), true)
	default:
		read := a.alwaysRead(since)
		if a.source.HasPartitions() {
			a.source.Located = sqlgen.Window{Days: days, Partitions: a.holding(days).With(read)}
		}
		if a.source.HasPartitions() && a.known.Counted == nil {
			read = a.alwaysRead(since.AddDate(0, 0, -int(a.earlyDays())))
		}
		add(changesPurpose, a.source.Places(read), true)
	}
	return nil
}
