package run

import (
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/missing"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// comparisonRule stands for what the table is compared with, and by which columns.
func (j *Job) comparisonRule() string {
	rule := []any{j.SequenceColumn, j.SequenceBy, j.Rule.TZ, j.watch.fromFolder(j.Against), j.AgainstTable, j.AgainstKey}
	if j.SequenceColumn == "" {
		rule = append(rule, j.Rule.Key)
	}
	return ledger.ComparisonDigest(rule...)
}

// uncomparedDays returns the days that a ledger adds to a check for missing rows.
func (j *Job) uncomparedDays(request collect.Request) sqlgen.Days {
	if request.Memory == nil {
		return nil
	}
	now, asked := request.Options.Now, request.Input.Range
	if convention.IsPast(asked.To, audit.DateOf(now)) {
		return nil
	}
	days, hasRun := request.Memory.Uncompared(j.comparisonRule(), now)
	// A day that was never compared is as good as changed, unless it would be billed.
	if _, isBilled := j.billing(); !hasRun && !isBilled && !request.ChangedSince.IsZero() {
		return days.With(sqlgen.DaysOf(asked))
	}
	return days
}

// comparison tells a ledger of a check that ran to its end.
func (j *Job) comparison(found missing.Found, days audit.Range, now time.Time) *ledger.Comparison {
	c := &ledger.Comparison{Rule: j.comparisonRule(), SettlesGaps: j.IsAgainstTopic(), Cutoff: now.Add(-j.Grace), Unsettled: found.Unsettled}
	// The days that another source could not speak to are compared again. What a topic has dropped never comes back.
	if convention.IsPast(days.To, audit.DateOf(now)) || (j.comparesKeys() && len(found.Unsettled) > 0) {
		return c
	}
	c.Through = c.Cutoff
	if days.To != nil && *days.To < audit.DateOf(c.Through) {
		c.Through = (*days.To + 1).Start(now.Location())
	}
	return c
}
