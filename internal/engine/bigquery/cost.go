package bigquery

import (
	"cmp"
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	// defaultMaxBytesBilled caps a run unless the user says otherwise.
	defaultMaxBytesBilled = 100 << 30
	// leastBilled is BigQuery's minimum for each table that a statement reads.
	leastBilled = 10 << 20
	// longestScript is its limit on a job's text, in characters.
	longestScript = 1_024_000
)

// Billed returns what the run's jobs have been billed so far.
func (e *Engine) Billed() int64 { return e.billed.Load() }

// HiddenBills returns how many of its jobs are not counted in that.
func (e *Engine) HiddenBills() int64 { return e.hiddenBills.Load() }

// Cap returns the most that the run may be billed.
func (e *Engine) Cap() int64 { return cmp.Or(e.MaxBytesBilled, defaultMaxBytesBilled) }

// Allowance implements engine.Metered.
func (e *Engine) Allowance() int64 { return e.Cap() - e.Billed() }

// afford returns what is left of the cap, if the estimate fits in it.
func (e *Engine) afford(estimate int64) (int64, error) {
	billed := e.Billed()
	if billed+estimate <= e.Cap() {
		return e.Cap() - billed, nil
	}
	sofar := "Nothing has been billed"
	if billed > 0 {
		sofar = "Earlier queries of this run were billed " + words.Bill(billed)
	}
	return 0, fmt.Errorf("the next job is estimated at %s, which would pass the cap of %s, %w. "+
		"%s. Raise --max-bytes-billed, or narrow the range with --last or --from",
		words.Bill(estimate), words.Bytes(e.Cap()), engine.ErrOverCap, sofar)
}

// Estimate implements engine.Metered.
func (t *table) Estimate(ctx context.Context, sql string) (int64, error) {
	if t.policies.apply {
		return 0, fault.Inputf("%s is read through row access policies, %w; run it with --max-bytes-billed, which still limits each job",
			t.name, engine.ErrBillHidden)
	}
	return t.dryRun(ctx, sql)
}

// dryRun checks a query, and gives the least that it could be billed if the bytes are hidden. BigQuery bills whole MiB.
func (t *table) dryRun(ctx context.Context, sql string) (int64, error) {
	query := t.newQuery(sql)
	query.DryRun = true
	job, err := call(ctx, query.Run)
	if err != nil {
		return 0, explain(err)
	}
	status := job.LastStatus()
	switch {
	case status == nil || status.Statistics == nil:
		return 0, fmt.Errorf("BigQuery gave no estimate for a query, so it was not run")
	case status.Err() != nil:
		return 0, explain(status.Err())
	}
	const mib = 1 << 20
	return max(leastBilled, (status.Statistics.TotalBytesProcessed+mib-1)/mib*mib), nil
}

var (
	temporaryTable = regexp.MustCompile(`^CREATE TEMP TABLE \w+ AS\s`)
	smallTables    = regexp.MustCompile("FROM unreplay_(before|after|removed)|`" + sqlgen.LogTable + "`")
	scratchTable   = regexp.MustCompile(`\bunreplay_(before|after|removed|ranked|log)\b`)
	// stagedMatch is the end of the DELETE, which leaves a query that can be dry-run when it is cut off.
	stagedMatch = regexp.MustCompile(`IN \(SELECT likeness_hash FROM unreplay_ranked [^()]*\)$`)
)

// bytesStaged is the most that is read of a removed row beyond the table's columns: a hash, and its load time twice.
const bytesStaged = 18 + 2*8

// EstimateScript implements engine.Metered. A script's own dry run stops at its first DDL, so each statement
// is dry-run alone. One that needs a table that does not exist yet is priced by queries that read as much.
func (t *table) EstimateScript(ctx context.Context, script sqlgen.Script) (int64, error) {
	if length := len(script.Text()); length > longestScript {
		return 0, fault.Refusedf("cannot repair %s: its %s columns make a script of %s characters, and BigQuery takes %s; "+
			"remove the copies with a MERGE of your own, and audit the table again", t.name,
			words.Number(int64(len(t.table.Columns))), words.Number(int64(length)), words.Number(longestScript))
	}
	total := leastBilled + script.Rows*bytesStaged // The minimum is for reading the log afterwards.
	estimates := map[string]int64{}
	var staging string
	for _, step := range script.Steps {
		sql := temporaryTable.ReplaceAllString(step.SQL, "")
		if step.Check != nil {
			sql = "SELECT " + step.Condition
		}
		var queries []string
		switch {
		case strings.HasPrefix(sql, "CREATE ") || strings.HasPrefix(sql, "DROP "):
			continue
		case strings.HasPrefix(step.SQL, "CREATE TEMP TABLE unreplay_ranked "):
			staging, queries = sql, []string{sql}
		case staging != "" && strings.HasPrefix(step.SQL, "CREATE TEMP TABLE unreplay_after "):
			queries = []string{staging} // The table and the quarantine now hold what the table did.
		case stagedMatch.MatchString(sql):
			// A DELETE pays for what it reads and for the partitions that it changes. The INSERTs around it share the ranked rows.
			read := "SELECT 1" + strings.TrimPrefix(stagedMatch.ReplaceAllString(sql, "IS NULL"), "DELETE")
			queries = []string{read, script.Ranked, script.Ranked}
		case step.Setup || smallTables.MatchString(sql) || script.Ranked == "" || staging != "":
		case !script.CreatesTables() || !strings.Contains(sql, script.Quarantine):
			queries = []string{sql}
		}
		total += int64(max(1, len(scratchTable.FindAllString(sql, -1)))) * leastBilled
		for _, query := range queries {
			if _, known := estimates[query]; !known {
				estimate, err := t.Estimate(ctx, query)
				if err != nil {
					return 0, err
				}
				estimates[query] = estimate
			}
			total += estimates[query]
		}
	}
	return total, nil
}
