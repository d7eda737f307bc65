package cmd

import (
	"context"
	"fmt"
	"io"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/words"
	"github.com/unreplay/unreplay/report"
)

// dryRun is what a run would send, and what that would be billed.
type dryRun struct {
	SchemaVersion int `json:"schema_version"`
	// Bytes is for the statements that are certain to run, and MostBytes for all of them.
	Bytes          int64             `json:"bytes"`
	MostBytes      int64             `json:"most_bytes"`
	Dollars        float64           `json:"usd"`
	MostDollars    float64           `json:"most_usd"`
	MaxBytesBilled int64             `json:"max_bytes_billed"`
	Statements     []pricedStatement `json:"statements"`
}

type pricedStatement struct {
	Purpose string `json:"purpose"`
	Certain bool   `json:"certain"`
	Bytes   int64  `json:"bytes"`
	SQL     string `json:"sql"`
}

// dryRunAudit prices an audit or, given a rule for conflicts, a plan.
func (a *app) dryRunAudit(ctx context.Context, f *requestFlags, source string, out *outputFlags, conflicts dedupe.Conflicts) error {
	request, err := a.request(f, source)
	if err != nil {
		return err
	}
	if !request.ChangedSince.IsZero() {
		return fault.Inputf("--dry-run cannot know which days have changed without running a query; price the range with --last or --from")
	}
	return a.price(ctx, request.Input.Origin, out, func(ctx context.Context, db engine.Database, meter engine.Metered) ([]pricedStatement, error) {
		statements, err := collect.Foresee(ctx, db, request, conflicts)
		priced := make([]pricedStatement, len(statements))
		for i := 0; i < len(statements) && err == nil; i++ {
			priced[i] = pricedStatement{Purpose: statements[i].Purpose, Certain: statements[i].Certain, SQL: statements[i].SQL + ";\n"}
			priced[i].Bytes, err = meter.Estimate(ctx, statements[i].SQL)
		}
		return priced, err
	})
}

func (a *app) dryRunAction(ctx context.Context, action dedupe.Action, plan *dedupe.Plan, out *outputFlags) error {
	return a.price(ctx, plan.Origin, out, func(ctx context.Context, db engine.Database, meter engine.Metered) ([]pricedStatement, error) {
		script, err := a.repairer().Foresee(ctx, db, action, plan)
		if err != nil {
			return nil, err
		}
		bytes, err := meter.EstimateScript(ctx, script)
		return []pricedStatement{{fmt.Sprintf("The %s, as one job", action), true, bytes, script.Text()}}, err
	})
}

func (a *app) price(ctx context.Context, origin audit.Origin, out *outputFlags, list func(context.Context, engine.Database, engine.Metered) ([]pricedStatement, error)) error {
	if !isBigQuery(origin.Source) {
		return fault.Inputf("--dry-run prices BigQuery jobs, and %s costs nothing. An audit or a plan changes nothing, so to preview, leave it out of those", origin.Source)
	}
	run := dryRun{SchemaVersion: audit.SchemaVersion, MaxBytesBilled: a.bigquery.Cap()}
	err := a.work(ctx, func(ctx context.Context) error {
		db, err := engines{a}.OpenTable(ctx, origin)
		if err != nil {
			return err
		}
		defer db.Close()
		run.Statements, err = list(ctx, db, db.(engine.Metered))
		return err
	})
	if err != nil {
		return err
	}
	for _, statement := range run.Statements {
		if run.MostBytes += statement.Bytes; statement.Certain {
			run.Bytes += statement.Bytes
		}
	}
	run.Dollars, run.MostDollars = words.Dollars(run.Bytes), words.Dollars(run.MostBytes)
	return a.emit(out.path, func(w io.Writer) error {
		if out.format == report.JSON {
			return words.WriteJSON(w, run)
		}
		_, err := io.WriteString(w, run.text())
		return err
	})
}

// text is SQL, with the totals last so that they stay in view.
func (r dryRun) text() string {
	var text strings.Builder
	for _, statement := range r.Statements {
		when := ""
		if !statement.Certain {
			when = ", only where keys repeat, so at most"
		}
		fmt.Fprintf(&text, "-- %s%s: %s\n%s\n", statement.Purpose, when, words.Bill(statement.Bytes), statement.SQL)
	}
	fmt.Fprintf(&text, "-- Dry run: nothing was run or billed.\n-- Estimate: %s.\n", words.Bill(r.Bytes))
	if r.MostBytes > r.Bytes {
		fmt.Fprintf(&text, "-- If keys repeat on every day: up to %s.\n", words.Bill(r.MostBytes))
	}
	fits := "within"
	if r.Bytes > r.MaxBytesBilled {
		fits = "OVER"
	}
	fmt.Fprintf(&text, "-- The estimate is %s --max-bytes-billed, which is %s.\n-- Prices are on demand, at USD %.2f a TiB.\n", fits, words.Bytes(r.MaxBytesBilled), words.Dollars(1<<40))
	return text.String()
}
