//go:build linux

package peers_test

import (
	"path/filepath"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// alarm is one thing that a tool said is wrong with a table.
type alarm struct {
	// names lists the faults that it rightly points to.
	names     []fault
	isWarning bool
	text      string
}

// verdicts is what a tool said, by table.
type verdicts struct {
	alarms map[string][]alarm
	// checked has the tables in which it looked for repeated keys.
	checked map[string]bool
	// copies is filled only by a tool that tells copies from conflicts.
	copies map[string]int64
}

func newVerdicts() verdicts {
	return verdicts{map[string][]alarm{}, map[string]bool{}, map[string]int64{}}
}

// faultsOf says what each of our findings and each of the peers' checks points to.
var faultsOf = map[string][]fault{
	"copies": {copies}, "possible_copies": {copies, conflicts}, "conflicts": {conflicts},
	"stale": {stale}, "volume_high": {jump},
	"unique": {copies, conflicts}, "duplicate": {copies, conflicts}, "freshness": {stale}, "row_count": {jump},
}

func (v verdicts) addCheck(table, check string, failed bool) {
	if check == "unique" || check == "duplicate" {
		v.checked[table] = true
	}
	if failed {
		v.alarms[table] = append(v.alarms[table], alarm{names: faultsOf[check], text: check})
	}
}

func lastPart(name string) string { return name[strings.LastIndex(name, ".")+1:] }

func runScan(w *workplace, program string, _ []table) verdicts {
	return runUnreplay(w, program, "scan", w.db.URL)
}

func runAudit(w *workplace, program string, tables []table) verdicts {
	w.setUp("unreplay.yaml", "unreplay.yaml.tmpl", tables)
	return runUnreplay(w, program, "audit")
}

func runUnreplay(w *workplace, program string, args ...string) verdicts {
	w.measure(program, append(args, "--now", now.Format(time.RFC3339), "--format", "json", "--output", "result.json")...)
	var result audit.Result
	w.read("result.json", &result)
	v := newVerdicts()
	for _, t := range result.Tables {
		name := lastPart(t.Name)
		v.checked[name] = t.Status == audit.StatusClean || t.Status == audit.StatusFindings
		v.copies[name] = t.Totals.Copies
		for _, f := range t.Findings {
			v.alarms[name] = append(v.alarms[name], alarm{faultsOf[f.Code], f.Severity != audit.SeverityError, f.Code + ": " + f.Message})
		}
	}
	return v
}

// dbtResults is the part that run_results.json and sources.json share.
type dbtResults struct {
	Results []struct {
		ID     string `json:"unique_id"`
		Status string
	}
}

func runDbt(w *workplace, program string, tables []table) verdicts {
	w.setUp("dbt_project.yml", "dbt_project.yml.tmpl", nil)
	w.setUp("profiles.yml", "dbt_profiles.yml.tmpl", nil)
	// dbt goes by the server's clock, so its limit grows by the time since the warehouse's present.
	hours := maxAgeHours + int(time.Since(now).Hours())
	w.setUp("models/sources.yml", "dbt_sources.yml.tmpl", map[string]any{"Tables": tables, "Hours": hours})
	// Every run but a project's first finds it parsed.
	if output, err := w.command(program, "parse").CombinedOutput(); err != nil {
		w.Fatalf("%v\n%s", err, output)
	}
	var manifest struct {
		Nodes map[string]struct{ Sources [][2]string }
	}
	w.read("target/manifest.json", &manifest)

	var tests, freshness dbtResults
	w.measure(program, "test")
	w.read("target/run_results.json", &tests)
	w.measure(program, "source", "freshness")
	w.read("target/sources.json", &freshness)
	v := newVerdicts()
	for _, r := range tests.Results {
		v.addCheck(manifest.Nodes[r.ID].Sources[0][1], "unique", w.hasFailed(r.ID, r.Status, "pass", "fail"))
	}
	for _, r := range freshness.Results {
		v.addCheck(lastPart(r.ID), "freshness", w.hasFailed(r.ID, r.Status, "pass", "error"))
	}
	return v
}

// runSoda uses the Python API, as the command line would start Python again for each table.
func runSoda(w *workplace, python string, tables []table) verdicts {
	w.setUp("source.yml", "soda_source.yml.tmpl", nil)
	for _, t := range tables {
		if len(t.Key) > 0 || t.LoadedAt != "" {
			w.setUp("contracts/"+t.Name+".yml", "soda_contract.yml.tmpl", t)
		}
	}
	script, err := filepath.Abs("testdata/soda_verify.py")
	w.must(err)
	w.measure(python, script, now.Format(time.RFC3339))
	var checks []struct{ Table, Type, Outcome string }
	w.read("result.json", &checks)
	v := newVerdicts()
	for _, c := range checks {
		v.addCheck(c.Table, c.Type, w.hasFailed(c.Table+" "+c.Type, c.Outcome, "PASSED", "FAILED"))
	}
	return v
}

// hasFailed stops the benchmark at a check that could not run, which is a mistake in our set-up and must not count against a peer.
func (w *workplace) hasFailed(check, status, passed, failed string) bool {
	if status != passed && status != failed {
		w.Fatalf("%s ended as %q", check, status)
	}
	return status == failed
}
