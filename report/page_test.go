package report

import (
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

var (
	september = time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC)
	found     = september.AddDate(0, 0, 40)
)

// counted is 40 days of 1,000 rows, and that many copies on each day that is given.
func counted(copies map[int]int64) audit.Input {
	in := audit.Input{Name: "events", Origin: audit.Origin{Source: "w.duckdb", Table: "events"},
		Rule: audit.Rule{Key: []string{"event_id"}, TimeColumn: "event_timestamp", TZ: "UTC"}}
	for i := range 40 {
		start := september.AddDate(0, 0, i)
		day := audit.DayCount{Date: audit.DateOf(start), Rows: 1000 + copies[i], Copies: copies[i], First: start,
			Last: start.Add(24*time.Hour - time.Minute)}
		in.Days = append(in.Days, day)
		if day.Copies > 0 {
			in.Bursts = append(in.Bursts, audit.Burst{Date: day.Date, Copies: day.Copies, First: start.Add(2 * time.Hour),
				Last: start.Add(20 * time.Hour)})
		}
		in.Totals.Rows, in.Totals.Copies = in.Totals.Rows+day.Rows, in.Totals.Copies+day.Copies
	}
	in.Totals.SurplusRows = in.Totals.Copies
	return in
}

// during is a series that has one value all through a day, and another before and after it.
func during(day int, usual, then float64) []audit.Point {
	start := september.AddDate(0, 0, day)
	return []audit.Point{{Time: september, Value: &usual}, {Time: start, Value: &then}, {Time: start.AddDate(0, 0, 1), Value: &usual},
		{Time: found, Value: &usual}}
}

func analyzed(copies map[int]int64, changes ...func(*audit.Input)) audit.Table {
	in := counted(copies)
	for _, change := range changes {
		change(&in)
	}
	return audit.Analyze(in, audit.Options{Now: found})
}

func stalling(in *audit.Input) { in.History = audit.History{audit.Workers: during(10, 4, 0)} }

// planned is a plan made an hour after the audit, with a receipt in each hour that follows.
func planned(t audit.Table, actions ...dedupe.Action) *dedupe.Plan {
	plan := &dedupe.Plan{ID: "0123456789ab", CreatedAt: found.Add(time.Hour), Audit: t, Rule: t.Rule, Quarantine: "q", SQL: "SELECT 1",
		Removal: dedupe.Removal{Rows: t.Totals.Copies, Copies: t.Totals.Copies}}
	for i, action := range actions {
		plan.Receipts = append(plan.Receipts, dedupe.Receipt{Action: action, At: found.Add(time.Duration(i+2) * time.Hour), By: "ops",
			Proofs: []dedupe.Proof{{Claim: "proof of " + string(action), Passed: true}}})
	}
	return plan
}

func TestEveryStateIsToldTruthfully(t *testing.T) {
	const apply, undo, purge = dedupe.ActionApply, dedupe.ActionUndo, dedupe.ActionPurge
	burst, trickle := map[int]int64{10: 900}, map[int]int64{}
	for i := range 39 {
		trickle[i] = 5
	}
	clean, plain, stall := analyzed(nil), analyzed(burst), analyzed(burst, stalling)
	two := analyzed(map[int]int64{10: 900, 20: 500}, stalling, func(in *audit.Input) { in.History[audit.Jobs] = during(20, 1, 2) })
	conflicts := analyzed(nil, func(in *audit.Input) {
		in.Totals.ConflictingKeys, in.Totals.SurplusRows, in.DifferingColumns = 3, 3, map[string]int64{"page": 3}
	})
	accepted := analyzed(burst)
	accepted.Findings[0].Accepted = true
	onFiles, keepLast := planned(plain, apply), planned(conflicts, apply)
	onFiles.CleanedFile, keepLast.Removal.Rows, keepLast.Conflicts = "clean.csv", 3, dedupe.KeepLast
	failed := audit.Table{Name: "orders", Origin: audit.Origin{Source: "other"}, Status: audit.StatusFailed, Error: "it is locked"}
	before := func(t audit.Table) auditRun { return auditRun{t, found} }
	after := func(t audit.Table) auditRun { return auditRun{t, found.Add(24 * time.Hour)} }

	for name, c := range map[string]struct {
		audits       []auditRun
		plan         *dedupe.Plan
		want, absent []string
	}{
		"clean": {[]auditRun{before(clean)}, nil, []string{"# Audit of events\n\nNo event was found stored twice in the 40,000 rows",
			"**Status:** Clean.", "unreplay audit w.duckdb --table events\n"},
			[]string{"## ", "Time to detect", "Owner"}},
		"no history": {[]auditRun{before(plain)}, nil,
			[]string{"had no history", "no record of a repair", "Find the cause", "unreplay dedupe plan w.duckdb", "jobs for 2026-09-11.",
				"Do this once the table is right", "**Time to detect:** 29 days, from the earliest repeated event",
				"| 2026-10-11 00:00 | Detected | An audit finds 900 copies.", "not when the copy was written", "raised the count by 90%"},
			[]string{"line up with a", "## Repair", "Alert on a stall", "Dataflow"}},
		"nothing lines up": {[]auditRun{before(analyzed(map[int]int64{12: 900}, stalling))}, nil,
			[]string{"Nothing in the pipeline's history", "**Also open:** The pipeline stalled"}, nil},
		"stall": {[]auditRun{before(stall)}, nil, []string{"a weak match, not proof", "Stall ends | After 24 h",
			"Find the second write", "Alert on a stall", "```text\nWorkers"}, nil},
		"chronic": {[]auditRun{before(analyzed(trickle))}, nil, []string{"no single incident", "Stop the trickle"},
			[]string{"Find the cause"}},
		"ongoing": {[]auditRun{before(analyzed(map[int]int64{39: 900}))}, nil,
			[]string{"Actions\n\n- [ ] **Make sure that the copies have stopped", "Last copy so far"}, nil},
		"two causes": {[]auditRun{before(two)}, nil,
			[]string{"2 incidents", "Find the second write", "Run one loader", "jobs for 2026-09-11 and 2026-09-21."}, nil},
		"conflicts only": {[]auditRun{before(conflicts)}, nil, []string{"# Audit of", "Decide what the conflicts are"},
			[]string{"## Cause", "Rerun", "## Timeline", "more than once"}},
		"volume only": {[]auditRun{before(analyzed(nil, busy))}, nil,
			[]string{"Clean. 44,000 rows, with no copies.\n- **Note:** High on 2026-10-01", "| 500% | high: traffic |"},
			[]string{"Repair", "Rerun", "Warning", "Impact", "Actions"}},
		"copies and traffic": {[]auditRun{before(analyzed(burst, busy))}, nil, []string{"is overstated by 900", "**Note:** High on 2026-10-01"},
			[]string{"Also open", "Explain the high days"}},
		"late data": {[]auditRun{before(analyzed(nil, stalling))}, nil, []string{"Stall begins", "| 2026-09-11 Fri |",
			"Catch up on the late rows", "Alert on a stall"}, []string{"Incident report", "First copy"}},
		"accepted": {[]auditRun{before(accepted)}, nil, []string{"**Status:** Accepted.", "| copies | accepted |"},
			[]string{"Error", "Actions", "Incident report"}},
		"not applied": {[]auditRun{before(plain)}, planned(plain), []string{"**Status:** Open, repair planned.",
			"not yet applied", "Would be left",
			"dedupe apply plan.json"}, []string{"Copies removed", "[x]", "dedupe plan w", "| Proof |"}},
		"applied": {[]auditRun{before(plain)}, planned(plain, apply), []string{"Copies removed, not yet resolved", "[x] **Remove 900",
			"2 h after detection",
			"Proof of apply", "dedupe undo plan.json", "dedupe purge"}, []string{"Remove the copies", "dedupe apply"}},
		"undone": {[]auditRun{before(plain)}, planned(plain, apply, undo), []string{"**Status:** Open, repair planned.", "put 900 rows back",
			"whether to apply the plan again", "Proof of undo", "dedupe apply"},
			[]string{"Copies removed", "[x]", "Proof of apply", "dedupe purge"}},
		"purged": {[]auditRun{before(plain)}, planned(plain, apply, purge),
			[]string{"Copies removed, not yet resolved", "[x] **Remove 900", "no longer be undone", "Proof of apply"},
			[]string{"dedupe undo", "dedupe purge"}},
		"files": {[]auditRun{before(plain)}, onFiles,
			[]string{"Cleaned file written, not yet resolved", "is overstated", "Switch readers", "removes the cleaned file"},
			[]string{"quarantine", "transaction"}},
		"conflicts mended": {[]auditRun{before(conflicts)}, keepLast,
			[]string{"Rows removed, not yet resolved", "3 rows were removed", "| conflicts | repaired |", "Rerun the downstream"},
			[]string{"Decide what"}},
		"part of the days": {[]auditRun{before(two)}, planned(plain, apply),
			[]string{"**Status:** Partly repaired.", "That leaves 500 copies", "Remove the copies"}, nil},
		"audit after": {[]auditRun{after(clean)}, planned(plain, apply),
			[]string{"was overstated by 900", "[x] **Audit again.**", "A later audit (the whole table) found: 40,000 rows, with no copies",
				"| 2026-10-11 01:00 | Detected"}, []string{"# Audit of", "# Report on"}},
		"audits before and after": {[]auditRun{after(clean), before(plain)}, planned(stall, apply),
			[]string{"| 2026-10-11 00:00 | Detected", "| 2026-10-12 00:00 | Audited again", "line up with a stall"}, []string{"# Report on"}},
		"audit after, with the history": {[]auditRun{after(analyzed(nil, stalling))}, planned(stall, apply), []string{"with no copies"},
			[]string{"no copies line up"}},
		"copies again": {[]auditRun{before(plain), after(plain)}, planned(plain, apply),
			[]string{"**Status:** Partly repaired.", "found: 900 copies", "Remove the copies"},
			[]string{"# Report on", "[x] **Audit"}},
		"one table twice": {[]auditRun{before(plain), after(clean)}, nil, []string{"1 table: 1 clean. A table that was audited"}, nil},
		"many tables": {[]auditRun{before(plain), before(failed)}, nil,
			[]string{"# Report on 2 audits\n\n2 tables: 1 with copies (900 in all) and 1 failed.",
				"| orders | Failed | - | - | The audit did not finish: it is locked |",
				"\n## Incident report: events\n\nThe number of rows"}, nil},
	} {
		t.Run(name, func(t *testing.T) {
			var result audit.Result
			var plans []*dedupe.Plan
			options := Options{Format: Markdown, PlanFile: "plan.json"}
			for _, r := range c.audits {
				result.Tables, options.AuditedAt = append(result.Tables, r.Table), append(options.AuditedAt, r.at)
			}
			if c.plan != nil {
				plans = append(plans, c.plan)
			}
			var got strings.Builder
			if err := Write(&got, result, plans, options); err != nil {
				t.Fatal(err)
			}
			t.Log("\n" + got.String())
			for _, text := range slices.Concat(c.want, c.absent) {
				if wanted := slices.Contains(c.want, text); strings.Contains(got.String(), text) != wanted {
					t.Errorf("%q wanted: %v", text, wanted)
				}
			}
		})
	}
}

func TestActionsNameTheAuditedPipeline(t *testing.T) {
	for _, c := range []struct{ source, flags, pipeline, alerts, daily string }{
		{"bq://shop.d.t", `--key 'it'\''s --job' --all --subscription s --job j`,
			"--subscription s --job j --project shop", "--subscription s --job j --project shop",
			`--key 'it'\''s --job' --subscription s --job j --last 30d`},
		{"t.csv", "--tz Asia/Tokyo --from 2026-09-01 --history 'my h.json' --job j",
			"--job j --project PROJECT", "--job j --tz Asia/Tokyo --history 'my h.json'", "--tz Asia/Tokyo --last 30d"},
		{"t.csv", "--no-header --from 2026-09-01 --no-header=false --tz Asia/Tokyo --all --job j",
			"--job j --project PROJECT", "--job j --tz Asia/Tokyo", "--no-header --no-header=false --tz Asia/Tokyo --last 30d"},
		{"t.csv", "--subscription projects/p/subscriptions/s",
			"--subscription projects/p/subscriptions/s", "--subscription projects/p/subscriptions/s",
			"--subscription projects/p/subscriptions/s --last 30d"},
	} {
		start := "unreplay audit " + c.source + " "
		table := analyzed(twoDays, stalling)
		table.Origin, table.Command = audit.Origin{Source: c.source}, start+c.flags
		page := pageOf(t, Markdown, table)
		for _, want := range []string{"unreplay audit pipeline " + c.pipeline, "unreplay alerts " + c.alerts, start + c.daily} {
			if !strings.Contains(page, "\n  "+want+"\n") {
				t.Errorf("%q is not in:\n%s", want, page)
			}
		}
	}
}
