package run

import (
	"cmp"
	"context"
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Estimate is what a run would send, and what that would be billed.
type Estimate struct {
	SchemaVersion int `json:"schema_version"`
	// Bytes is for the statements that are certain to run, and MostBytes for all of them.
	Bytes          int64             `json:"bytes"`
	MostBytes      int64             `json:"most_bytes"`
	Dollars        float64           `json:"usd"`
	MostDollars    float64           `json:"most_usd"`
	MaxBytesBilled int64             `json:"max_bytes_billed"`
	Statements     []PricedStatement `json:"statements"`
	// Assumes, if set, says what cannot be known without running a query.
	Assumes string `json:"assumes,omitempty"`
	// Unpriced says, for each table of a scan that could not be priced, why not.
	Unpriced []string `json:"unpriced,omitempty"`

	trouble string
}

// Trouble says what keys do where the statements that are not certain are run.
func (e Estimate) Trouble() string { return cmp.Or(e.trouble, "repeat") }

// PricedStatement is one statement of an Estimate.
type PricedStatement struct {
	Purpose string `json:"purpose"`
	Certain bool   `json:"certain"`
	Bytes   int64  `json:"bytes"`
	SQL     string `json:"sql"`
}

func (e *Estimate) add(statement PricedStatement) {
	e.Statements = append(e.Statements, statement)
	e.MostBytes += statement.Bytes
	if statement.Certain {
		e.Bytes += statement.Bytes
	}
	e.Dollars = words.Dollars(e.Bytes)
	e.MostDollars = words.Dollars(e.MostBytes)
}

// quietNight is what the price of a run with --changed-since or a ledger takes for granted.
const quietNight = "This is the price of a quiet night, in which rows came only for the days on which they landed. " +
	"Each older day that has changed, and a search for rows in the streaming buffer, adds to it."

func (j *Job) newEstimate(limit int64) Estimate {
	estimate := Estimate{SchemaVersion: audit.SchemaVersion, MaxBytesBilled: limit}
	if j.ChangedSince != "" || j.Ledger != "" {
		estimate.Assumes = quietNight
	}
	return estimate
}

func (j *Job) costsNothing() error {
	return fault.Inputf("--dry-run prices BigQuery jobs, and %s costs nothing. "+
		"An audit or a plan changes nothing, so to preview, leave it out of those", j.Origin.Source)
}

// Price estimates the job's audit or plan, and runs nothing.
func (j *Job) Price(ctx context.Context) (Estimate, error) {
	request, _, err := j.request()
	if err != nil {
		return Estimate{}, err
	}
	request.Memory = j.watch.recall(j)
	if j.comparesKeys() {
		return (&missingCheck{j, request}).priceComparison(ctx)
	}
	var conflicts dedupe.Conflicts
	if j.Command == spec.Plan {
		conflicts = j.Conflicts
	}
	return j.estimate(ctx, func(ctx context.Context, reader engine.Reader, estimate *Estimate) error {
		if j.Command != spec.Missing {
			if err := estimate.addAudit(ctx, reader, request, conflicts, ""); err != nil || j.SequenceColumn == "" {
				return err
			}
		}
		return estimate.addSequence(ctx, reader, missingCheck{j, request}, "")
	})
}

// Price estimates the audits of the tables that are billed.
func (b *Batch) Price(ctx context.Context) (Estimate, error) {
	var total Estimate
	var failure error
	for _, job := range b.Tables {
		billing, isBilled := job.billing()
		if !isBilled {
			continue
		}
		job.watch = b.watch
		estimate, err := job.Price(ctx)
		if err != nil {
			failure = fmt.Errorf("%s could not be priced: %w", job.Name, err)
			total.Unpriced = append(total.Unpriced, job.Name+": "+Explain(ctx, job.Spec, err))
		}
		for _, statement := range estimate.Statements {
			statement.Purpose = job.Name + ": " + statement.Purpose
			total.add(statement)
		}
		total.SchemaVersion = audit.SchemaVersion
		total.Assumes = cmp.Or(total.Assumes, estimate.Assumes)
		total.MaxBytesBilled = cmp.Or(b.MaxBytesBilled, max(total.MaxBytesBilled, billing.Cap()))
	}
	if total.SchemaVersion == 0 {
		return total, fault.Inputf("--dry-run prices BigQuery jobs, and no table of %s is on BigQuery; leave it out", b.ConfigPath)
	}
	if len(total.Statements) == 0 {
		return total, failure
	}
	return total, ctx.Err()
}

// addAudit prices an audit's statements, with a label before the purpose of each.
func (e *Estimate) addAudit(ctx context.Context, reader engine.Reader, request collect.Request, rule dedupe.Conflicts, label string) error {
	statements, err := collect.ListStatements(ctx, reader, request, rule)
	if err != nil {
		return err
	}
	for _, statement := range statements {
		bytes, err := reader.(engine.Metered).Estimate(ctx, statement.SQL)
		if err != nil {
			return err
		}
		e.add(PricedStatement{label + statement.Purpose, statement.Certain, bytes, statement.SQL + ";\n"})
	}
	return nil
}

// Price estimates the action, and runs nothing.
func (r *Repair) Price(ctx context.Context) (Estimate, error) {
	return r.estimate(ctx, func(ctx context.Context, reader engine.Reader, estimate *Estimate) error {
		script, err := r.repairer().Script(ctx, reader.(engine.Database), r.action, r.file.Plan)
		if err != nil {
			return err
		}
		bytes, err := reader.(engine.Metered).EstimateScript(ctx, script)
		estimate.add(PricedStatement{fmt.Sprintf("The %s, as one job", r.action), true, bytes, script.ForReview()})
		return err
	})
}

func (j *Job) estimate(ctx context.Context, add func(context.Context, engine.Reader, *Estimate) error) (Estimate, error) {
	billing, ok := j.driver().(engine.Billing)
	if !ok {
		return Estimate{}, j.costsNothing()
	}
	ctx, done := j.Work(ctx)
	defer done()
	reader, err := j.driver().Open(ctx, j.Origin, j.Rule)
	if err != nil {
		return Estimate{}, err
	}
	defer reader.Close()
	estimate := j.newEstimate(billing.Cap())
	err = add(ctx, reader, &estimate)
	return estimate, err
}
