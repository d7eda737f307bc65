package iceberg_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"os"
	"regexp"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// programVariable makes this binary the program, for the scripts of other engines to run.
const programVariable = "UNREPLAY_TEST_AS_PROGRAM"

func TestMain(m *testing.M) {
	if os.Getenv(programVariable) != "" {
		os.Exit(cmd.Run(context.Background(), os.Args[1:], os.Stdin, os.Stdout, os.Stderr))
	}
	for _, name := range []string{"TOKEN", "CREDENTIAL", "OAUTH_URL", "SCOPE", "SIGV4"} {
		check(os.Unsetenv("UNREPLAY_ICEBERG_" + name))
	}
	os.Exit(m.Run())
}

func check(err error) {
	if err != nil {
		panic(err)
	}
}

// plain is DuckDB with none of our code.
var plain = sync.OnceValue(func() *sql.DB {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&threads=1")
	check(err)
	db.SetMaxOpenConns(1)
	return db
})

func exec(statement string, values ...any) int64 {
	result, err := plain().Exec(statement, values...)
	check(err)
	rows, err := result.RowsAffected()
	check(err)
	return rows
}

// dataFile writes a query's rows, with the field ids given as DuckDB takes them. 'auto' numbers them from 0.
func dataFile(table icebergtest.Table, query, ids string) icebergtest.File {
	path := table.NewPath()
	if ids != "" {
		ids = ", FIELD_IDS " + ids
	}
	return icebergtest.File{Path: path, Rows: exec(fmt.Sprintf("COPY (%s) TO '%s' (FORMAT parquet%s)", query, path, ids))}
}

// schemaOf spells a schema from fields such as "3 page string".
func schemaOf(id int, fields ...string) string {
	var spelled []string
	for _, field := range fields {
		parts := strings.SplitN(field, " ", 3)
		if !strings.ContainsAny(parts[2][:1], `{"`) {
			parts[2] = `"` + parts[2] + `"`
		}
		spelled = append(spelled, fmt.Sprintf(`{"id": %s, "name": %q, "required": false, "type": %s}`, parts[0], parts[1], parts[2]))
	}
	return fmt.Sprintf(`{"type": "struct", "schema-id": %d, "fields": [%s]}`, id, strings.Join(spelled, ", "))
}

type suiteStore struct {
	icebergtest.Table
	origin audit.Origin
}

func (s suiteStore) Origin() audit.Origin { return s.origin }
func (s suiteStore) CleanedFile() string  { return "" }
func (s suiteStore) Quarantine() string   { return "removed" }

func (s suiteStore) Append(_ enginetest.T, events []enginetest.Event) {
	exec(`CREATE OR REPLACE TABLE batch (org VARCHAR, event_id VARCHAR, event_timestamp TIMESTAMPTZ, page VARCHAR, amount BIGINT,
		loaded_at TIMESTAMPTZ, batch BIGINT)`)
	var change icebergtest.Change
	for part := range slices.Chunk(events, len(events)/2+1) {
		var values []any
		for _, e := range part {
			values = append(values, e.Org, e.ID, e.Time, e.Page, e.Amount, e.LoadedAt, e.Batch)
		}
		row := ", (?, ?, to_timestamp(?::BIGINT), ?, ?, to_timestamp(?::BIGINT), ?)"
		exec("INSERT INTO batch VALUES "+strings.Repeat(row, len(part))[1:], values...)
		file := dataFile(s.Table, "FROM batch", "'auto'")
		file.Describe = timeBounds(2, "batch")
		change.Files = append(change.Files, file)
		exec("DELETE FROM batch")
	}
	s.Commit(change)
}

func (s suiteStore) Read(_ enginetest.T, ref string) (events []enginetest.Event, exists bool) {
	if ref == "" {
		ref = "main"
	}
	if s.Reader(ref) == "" {
		// A quarantine with no rows has no tag, and is only in the log.
		metadata, _ := s.Metadata()
		log := fmt.Sprint(metadata["properties"])
		return nil, ref == "main" || (strings.Contains(log, `"action":"apply"`) && !strings.Contains(log, `"action":"purge"`))
	}
	const columns = "org, event_id, epoch(event_timestamp)::BIGINT, page, amount, epoch(loaded_at)::BIGINT, batch"
	rows, err := plain().Query("SELECT " + columns + " FROM " + s.Reader(ref))
	check(err)
	defer rows.Close()
	for rows.Next() {
		var e enginetest.Event
		check(rows.Scan(&e.Org, &e.ID, &e.Time, &e.Page, &e.Amount, &e.LoadedAt, &e.Batch))
		events = append(events, e)
	}
	check(rows.Err())
	return events, true
}

// withAnySQL lets the suite play another user, whose statements a table of files cannot take as they are.
type withAnySQL struct {
	duckdb.Iceberg
	stores map[string]suiteStore
}

type anySQLWriter struct {
	engine.Writer
	store suiteStore
}

func (d withAnySQL) OpenTableToWrite(ctx context.Context, origin audit.Origin) (engine.Writer, error) {
	writer, err := d.Iceberg.OpenTableToWrite(ctx, origin)
	return anySQLWriter{writer, d.stores[origin.Table]}, err
}

var (
	changedTable = regexp.MustCompile(`^(?:UPDATE|DELETE FROM|DROP TABLE) ("\w+"\."(\w+)")`)
	changedLog   = regexp.MustCompile(`(?s)SET actor = '(.*)' WHERE plan_id = '(.*)'$`)
)

func (w anySQLWriter) Run(ctx context.Context, script sqlgen.Script) error {
	if len(script.Steps) == 1 {
		w.store.change(script.Steps[0].SQL)
		return nil
	}
	// A statement that was slipped into a repair damages what the repair reads back.
	view := w.Table().From
	for i, step := range script.Steps {
		if match := changedTable.FindStringSubmatch(step.SQL); step.Purpose == "" && match != nil && match[1] == view {
			script.Steps[i].SQL = fmt.Sprintf("CREATE TABLE damaged AS FROM %s; %s; CREATE OR REPLACE VIEW %[1]s AS FROM memory.main.damaged",
				view, strings.Replace(step.SQL, view, "damaged", 1))
		}
	}
	return w.Writer.Run(ctx, script)
}

func (s suiteStore) change(statement string) {
	match := changedTable.FindStringSubmatch(statement)
	metadata, _ := s.Metadata()
	switch {
	case strings.HasPrefix(statement, "DROP"):
		s.Update(`{"action": "remove-snapshot-ref", "ref-name": "removed"}`)
	case match[2] == sqlgen.LogTable:
		set := changedLog.FindStringSubmatch(statement)
		key := "unreplay.log." + set[2] + ".1"
		var entry map[string]any
		check(json.Unmarshal([]byte(metadata["properties"].(icebergtest.Object)[key].(string)), &entry))
		entry["actor"] = set[1]
		text, err := json.Marshal(entry)
		check(err)
		s.Update(fmt.Sprintf(`{"action": "set-properties", "updates": {%q: %q}}`, key, text))
	default:
		change := icebergtest.Change{Ref: "main", Replaces: true}
		if match[2] == s.Quarantine() {
			id := regexp.MustCompile(`unreplay\.log\.(\w{12})\.`).FindStringSubmatch(fmt.Sprint(metadata["properties"]))[1]
			change.Ref, change.Summary = match[2], map[string]string{"unreplay.quarantine": "true", "unreplay.plan-id": id}
		}
		exec("CREATE OR REPLACE TABLE changed AS FROM " + s.Reader(change.Ref))
		exec(strings.Replace(statement, match[1], "changed", 1))
		change.Files = []icebergtest.File{dataFile(s.Table, "FROM changed", "'auto'")}
		s.Commit(change)
	}
}

func runSuite(t *testing.T, formatVersion, trials int, run func(*testing.T, enginetest.Harness)) {
	catalog := icebergtest.Start(t)
	driver := withAnySQL{stores: map[string]suiteStore{}}
	request := fmt.Sprintf(`{"properties": {"format-version": "%d"}, "schema": %s}`, formatVersion, schemaOf(0, "0 org string",
		"1 event_id string", "2 event_timestamp timestamptz", "3 page string", "4 amount long", "5 loaded_at timestamptz", "6 batch long"))
	var made atomic.Int64
	run(t, enginetest.Harness{Driver: driver, Trials: trials, Create: func(t enginetest.T, _ string, events []enginetest.Event,
	) enginetest.Store {
		namespace := fmt.Sprint("n", made.Add(1))
		store := suiteStore{catalog.Create(request, namespace, "events"), audit.Origin{Source: catalog.Source(), Table: namespace + ".events"}}
		store.Append(t, events)
		driver.stores[store.origin.Table] = store
		return store
	}})
}

func TestRandomTables(t *testing.T) { runSuite(t, 2, 3, enginetest.RunProperty) }
