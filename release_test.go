//go:build unix

package main

import (
	"compress/gzip"
	"crypto/sha256"
	"database/sql"
	"encoding/json"
	"fmt"
	"io"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// These tests reach the program only through its command line, so that they outlast any change to its insides.

const (
	releaseFiles = "testdata/release-1"
	// What the released plans say of where they were made.
	releaseFolder   = "/srv/unreplay-release"
	releaseDatabase = "127.0.0.1:45991/db1"
	releaseTableID  = `"table_id": "16388"`
	releaseNow      = "2026-09-12T06:00:00Z"

	everyDelivery = "1 2 3 4 5 6 7 8 9 10 11 12"
)

// releaseSurvivors gives the deliveries that each kind of plan leaves, by the end of its name.
var releaseSurvivors = map[string]string{
	"":          "1 3 4 5 6 9 11 12",
	"applied":   "1 3 4 5 6 9 11 12",
	"cut":       "1 3 4 5 6 9 11 12",
	"ranged":    "1 3 4 5 6 9 10 11 12",
	"keep-last": "1 3 5 6 9 11 12",
}

// release is a copy of the released files, and one plan among them.
type release struct {
	*testing.T
	folder, plan string
	survivors    string
	flags        []string
}

func copyFiles(t *testing.T, from string) *release {
	t.Helper()
	r := &release{T: t, folder: t.TempDir(), flags: []string{"--quiet", "--now", releaseNow}}
	r.must(os.CopyFS(r.folder, os.DirFS(from)))
	return r
}

func copyRelease(t *testing.T) *release {
	t.Helper()
	r := copyFiles(t, releaseFiles)
	for _, name := range []string{"warehouse.duckdb", "repaired.duckdb"} {
		unpacker, err := gzip.NewReader(strings.NewReader(r.read(name + ".gz")))
		r.must(err)
		content, err := io.ReadAll(unpacker)
		r.must(err)
		r.must(os.WriteFile(r.path(name), content, 0o600))
	}
	return r
}

func (r *release) must(err error) {
	r.Helper()
	if err != nil {
		r.Fatal(err)
	}
}

func (r *release) want(what, got, want string) {
	r.Helper()
	if got != want {
		r.Fatalf("%s:\n%s\nwant:\n%s", what, got, want)
	}
}

func (r *release) path(name string) string { return filepath.Join(r.folder, name) }
func (r *release) read(name string) string { return readText(r.T, r.path(name)) }

func (r *release) run(args ...string) clitest.Result {
	return clitest.Run(r.T, slices.Concat(args, r.flags)...)
}

// usePlan opens a plan as it was released, and then moves it to this copy. Moves are further pairs of old and new text.
func (r *release) usePlan(name string, moves ...string) {
	r.Helper()
	_, kind, _ := strings.Cut(name, "-")
	r.survivors = releaseSurvivors[kind]
	r.plan = r.path(name + ".plan.json")
	r.run("report", r.plan).Want(0, "Incident report")

	text := readText(r.T, r.plan)
	released := regexp.MustCompile(`"seal": "(.*)"`).FindStringSubmatch(text)[1]
	r.want("the seal of the untouched plan", r.seal(text), released)
	text = strings.NewReplacer(append(moves, releaseFolder, r.folder)...).Replace(text)
	text = strings.Replace(text, released, r.seal(text), 1)
	r.must(os.WriteFile(r.plan, []byte(text), 0o600))
}

// seal is the released seal, written apart from the program's so that a change to that one shows.
func (r *release) seal(plan string) string {
	var members map[string]any
	decoder := json.NewDecoder(strings.NewReader(plan))
	decoder.UseNumber()
	r.must(decoder.Decode(&members))
	delete(members, "seal")
	delete(members, "receipts")
	return fmt.Sprintf("sha256:%x", sha256.Sum256([]byte(sealedSpelling(members))))
}

var sealedEscape = regexp.MustCompile(`["\\\x00-\x1f]`)

// sealedSpelling is JSON with sorted members, no spaces, and one way to escape each character.
func sealedSpelling(value any) string {
	var parts []string
	switch value := value.(type) {
	case nil:
		return "null"
	case string:
		return `"` + sealedEscape.ReplaceAllStringFunc(value, func(character string) string {
			if character < " " {
				return fmt.Sprintf(`\u%04x`, character[0])
			}
			return `\` + character
		}) + `"`
	case []any:
		for _, element := range value {
			parts = append(parts, sealedSpelling(element))
		}
		return "[" + strings.Join(parts, ",") + "]"
	case map[string]any:
		for _, name := range slices.Sorted(maps.Keys(value)) {
			parts = append(parts, sealedSpelling(name)+":"+sealedSpelling(value[name]))
		}
		return "{" + strings.Join(parts, ",") + "}"
	}
	return fmt.Sprint(value)
}

func (r *release) validate(want dedupe.State) {
	r.Helper()
	code := 1
	if want == dedupe.StateApplied {
		code = 0
	}
	result := r.run("dedupe", "validate", r.plan, "--format", "json").Want(code)
	r.want("the state", string(clitest.Decode[dedupe.Outcome](result).State), string(want))
}

func (r *release) change(action string) {
	r.Helper()
	result := r.run("dedupe", action, r.plan, "--yes", "--format", "json").Want(0)
	if !clitest.Decode[dedupe.Outcome](result).Changed {
		r.Fatalf("%s changed nothing:\n%s", action, result.Stdout)
	}
}

// duckDB returns the one value of a query. It holds no lock afterwards. An empty path is no database.
func (r *release) duckDB(path, query string) (value string) {
	r.Helper()
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false")
	r.must(err)
	defer db.Close()
	r.must(db.QueryRow(query).Scan(&value))
	return value
}

// releasedTable gives an expression's value for each row of the table t, in the order of delivery.
type releasedTable func(expression string) string

func eachDelivery(expression, table string) string {
	return fmt.Sprintf("SELECT string_agg(CAST(%s AS text), ' ' ORDER BY delivery) FROM %s AS t", expression, table)
}

func (r *release) duckDBTable(name string) releasedTable {
	return func(expression string) string { return r.duckDB(r.path(name), eachDelivery(expression, "events")) }
}

func (r *release) postgresTable(server *pgtest.Server, dump, plan string) releasedTable {
	// Lines that start with a backslash are for psql.
	db := server.NewDatabase(r.T, regexp.MustCompile(`(?m)^\\.*$`).ReplaceAllString(r.read(dump), ""))
	if plan != "" {
		tableID := fmt.Sprintf(`"table_id": %q`, db.Do("SELECT 'public.events'::regclass::oid"))
		r.usePlan(plan, releaseDatabase, fmt.Sprintf("127.0.0.1:%d/%s", server.Port, db.Name), releaseTableID, tableID)
	}
	return func(expression string) string { return db.Do(eachDelivery(expression, "public.events")) }
}

func (r *release) applyAndUndo(table releasedTable, wholeRow string) {
	r.Helper()
	before := table(wholeRow)
	r.validate(dedupe.StateNotApplied)
	r.change("apply")
	r.undoApplied(table)
	r.want("the rows after undo", table(wholeRow), before)
}

func (r *release) undoApplied(table releasedTable) {
	r.Helper()
	r.want("the deliveries after apply", table("delivery"), r.survivors)
	r.validate(dedupe.StateApplied)
	r.run("report", r.plan).Want(0)
	r.change("undo")
	r.want("the deliveries after undo", table("delivery"), everyDelivery)
	r.validate(dedupe.StateUndone)
}

func (r *release) applyAndPurge(table releasedTable) {
	r.Helper()
	r.change("apply")
	r.change("purge")
	r.validate(dedupe.StateApplied)
	r.want("the deliveries after purge", table("delivery"), r.survivors)
}

// wantListed wants the release's repair listed as needing its file. One that is then applied in the same log does not.
func (r *release) wantListed(source string, table releasedTable) {
	r.Helper()
	var plan dedupe.Plan
	r.must(json.Unmarshal([]byte(readText(r.T, r.plan)), &plan))
	r.run("dedupe", "list", source).Want(0, "Plan "+plan.ID+" removed 4 rows", "Kept 4 rows", "need the plan file").Without("unreplay dedupe")
	r.run("dedupe", "validate", source, plan.ID).Want(4, "give its plan file")
	r.run("dedupe", "undo", source, plan.ID, "--yes").Want(4, "give its plan file")
	r.run("dedupe", "purge", source, plan.ID, "--yes").Want(4, "give its plan file")
	r.change("undo")
	r.change("apply")
	r.run("dedupe", "list", source).Want(0, "unreplay dedupe undo").Without("plan file")
	r.run("dedupe", "undo", source, plan.ID, "--yes").Want(0)
	r.want("the deliveries after undo", table("delivery"), everyDelivery)
}

func TestReleasedDuckDBPlans(t *testing.T) {
	for _, plan := range []string{"duckdb", "duckdb-ranged", "duckdb-keep-last"} {
		t.Run(plan, func(t *testing.T) {
			r := copyRelease(t)
			r.usePlan(plan)
			r.applyAndUndo(r.duckDBTable("warehouse.duckdb"), "t")
		})
	}
	t.Run("duckdb-applied", func(t *testing.T) {
		r := copyRelease(t)
		r.usePlan("duckdb-applied")
		table := r.duckDBTable("repaired.duckdb")
		r.undoApplied(table)
		r.want("the rows after undo", table("t"), r.duckDBTable("warehouse.duckdb")("t"))
		r.applyAndPurge(table)
	})
	t.Run("listed", func(t *testing.T) {
		r := copyRelease(t)
		r.usePlan("duckdb-applied")
		r.wantListed(r.path("repaired.duckdb"), r.duckDBTable("repaired.duckdb"))
	})
}

func TestReleasedPostgresPlans(t *testing.T) {
	server := pgtest.Start(t)
	t.Setenv("PGPASSWORD", pgtest.Password)
	for _, plan := range []string{"postgres", "postgres-ranged", "postgres-keep-last"} {
		t.Run(plan, func(t *testing.T) {
			r := copyRelease(t)
			r.applyAndUndo(r.postgresTable(server, "postgres.sql", plan), "t")
		})
	}
	t.Run("postgres-applied", func(t *testing.T) {
		r := copyRelease(t)
		table := r.postgresTable(server, "postgres-applied.sql", "postgres-applied")
		r.undoApplied(table)
		r.want("the rows after undo", table("t"), r.postgresTable(server, "postgres.sql", "")("t"))
		r.applyAndPurge(table)
	})
	t.Run("listed", func(t *testing.T) {
		r := copyRelease(t)
		table := r.postgresTable(server, "postgres-applied.sql", "postgres-applied")
		var plan dedupe.Plan
		r.must(json.Unmarshal([]byte(readText(t, r.plan)), &plan))
		r.wantListed(plan.Source, table)
	})
}

func TestReleasedBigQueryPlans(t *testing.T) {
	for _, plan := range []string{"bigquery", "bigquery-ranged", "bigquery-keep-last"} {
		t.Run(plan, func(t *testing.T) {
			r := copyRelease(t)
			server := bqtest.NewServer(t)
			server.Run(r.read("bigquery-table.sql"))
			server.Direct(r.read("bigquery-rows.sql"))
			r.flags = append(r.flags, "--endpoint", server.URL)
			r.usePlan(plan)
			table := func(expression string) string { return server.Direct(eachDelivery(expression, `"shop.sales.events"`)) }
			// The stand-in's hidden columns say when a row was written, so they are left out.
			const row = "(delivery, event_id, event_timestamp, state, loaded_at, ratio, price, doc, flag, raw, tags, place)"
			r.applyAndUndo(table, row)
		})
	}
}

func TestReleasedFilePlans(t *testing.T) {
	for plan, cleaned := range map[string]string{
		"csv": "cleaned.csv", "csv-ranged": "cleaned.csv", "csv-keep-last": "cleaned.csv", "csv-applied": "repaired.csv",
		"jsonl": "cleaned.jsonl", "parquet": "cleaned.parquet",
	} {
		t.Run(plan, func(t *testing.T) {
			r := copyRelease(t)
			r.usePlan(plan)
			if plan != "csv-applied" {
				r.validate(dedupe.StateNotApplied)
				r.change("apply")
			}
			r.want("the cleaned file", r.duckDB("", eachDelivery("delivery", "'"+r.path(cleaned)+"'")), r.survivors)
			r.validate(dedupe.StateApplied)
			r.change("undo")
			r.validate(dedupe.StateUndone)
			if _, err := os.Stat(r.path(cleaned)); !os.IsNotExist(err) {
				t.Fatalf("undo left %s: %v", cleaned, err)
			}
		})
	}
}

func TestReleasedAudit(t *testing.T) {
	r := copyRelease(t)
	saved := r.path("audit.json")
	r.run("report", saved).Want(0, "4 copies in 12 rows", "61.6", "41.5", "600,000")
	r.run("report", saved, r.path("duckdb-applied.plan.json")).Want(0, "4 copies in 12 rows")
	r.run("report", saved, "--format", "junit").Want(0, "<failure")
	r.run("report", saved, "--format", "csv").Want(0, "events,2026-09-08,7,3")
	r.wantAuditKept("audit.json")
}

// wantAuditKept wants a saved audit to lose nothing when it is read and written again.
func (r *release) wantAuditKept(name string) {
	var released any
	r.must(json.Unmarshal([]byte(r.read(name)), &released))
	r.wantFields(name, clitest.Decode[any](r.run("report", r.path(name), "--format", "json").Want(0)), released)
}

// wantFields wants every released field with its value. There may be more.
func (r *release) wantFields(path string, got, released any) {
	switch released := released.(type) {
	case map[string]any:
		members, _ := got.(map[string]any)
		for name, member := range released {
			r.wantFields(path+"."+name, members[name], member)
		}
	case []any:
		elements, _ := got.([]any)
		r.want("the length of "+path, fmt.Sprint(len(elements)), fmt.Sprint(len(released)))
		for i, element := range released {
			r.wantFields(fmt.Sprintf("%s.%d", path, i), elements[i], element)
		}
	default:
		if !reflect.DeepEqual(got, released) {
			r.Errorf("%s is %v, want %v", path, got, released)
		}
	}
}

func TestReleasedHistory(t *testing.T) {
	for _, name := range []string{"history.csv", "history.json"} {
		t.Run(name, func(t *testing.T) {
			r := copyRelease(t)
			result := r.run("audit", r.path("events.csv"), "--delivery-columns", "delivery", "--arrival-column", "loaded_at",
				"--history", r.path(name), "--save-history", r.path("again.csv"), "--format", "json")
			r.want("the cause", string(result.Want(1).Table().Incidents[0].Cause.Kind), string(audit.CauseStall))
			r.want("the history saved again", r.read("again.csv"), r.read("history.csv"))
		})
	}
}

func TestReleasedConfiguration(t *testing.T) {
	r := copyRelease(t)
	table := r.run("audit", "--config", r.path("unreplay.yaml"), "--format", "json").Want(1).Table()
	got := fmt.Sprintln(table.Name, table.Totals.Copies, table.Measures["price"].Corrected, table.Incidents[0].Cause.Kind)
	r.want("the table that init wrote", got, "events 4 41.5 stall\n")

	t.Setenv("RELEASE_DATABASE", "warehouse")
	t.Setenv("RELEASE_ZONE", "")
	r.flags = append(r.flags, "--config", r.path("jobs/nightly.yaml"))
	var tables strings.Builder
	for _, table := range clitest.Decode[audit.Result](r.run("audit").Want(1)).Tables {
		accepted := slices.ContainsFunc(table.Findings, func(f audit.Finding) bool { return f.Code == "copies" && f.Accepted })
		fmt.Fprintln(&tables, table.Name, table.TZ, table.Key, table.FailOn, table.Totals.Rows, table.Totals.Copies, accepted)
	}
	r.want("the nightly tables", tables.String(), `table Europe/Berlin [event_id] warning 12 4 true
text Europe/Berlin [event_id] warning 12 4 true
strict Europe/Berlin [event_id] warning 12 4 false
recent Europe/Berlin [event_id] never 4 1 false
changed Europe/Berlin [event_id] warning 4 1 false
`)
	r.run("report", r.path("jobs/nightly.json")).Want(0, "the repair is planned")
	r.run("dedupe", "plan", "@table").Want(0)
	r.run("dedupe", "apply", r.path("jobs/table.plan.json"), "--yes").Want(0)
	r.want("the quarantine", r.duckDB(r.path("warehouse.duckdb"), eachDelivery("delivery", "set_aside")), "2 7 8 10")
}
