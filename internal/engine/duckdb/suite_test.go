package duckdb_test

import (
	"bytes"
	"database/sql"
	"encoding/csv"
	"fmt"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

type (
	event  = enginetest.Event
	tester = enginetest.T
)

func TestTableSuite(t *testing.T) {
	create := func(t tester, folder string, events []event) enginetest.Store {
		store := tableStore(filepath.Join(folder, "warehouse.duckdb"))
		withDatabase(t, string(store), func(db *sql.DB) { insert(t, db, events) })
		return store
	}
	enginetest.Run(t, enginetest.Harness{Driver: duckdb.Databases{}, Trials: 40, Create: create})
}

func TestCSVSuite(t *testing.T) { runFileSuite(t, ".csv", csvCodec{}, 20) }

func runFileSuite(t *testing.T, extension string, codec codec, trials int) {
	enginetest.Run(t, enginetest.Harness{
		Driver: duckdb.Files{}, EmptyIsNull: extension == ".csv", Trials: trials,
		Create: func(t tester, folder string, events []event) enginetest.Store {
			store := fileStore{filepath.Join(folder, "events"+extension), codec}
			codec.write(t, store.path, events)
			return store
		},
	})
}

func check(t tester, err error) {
	t.Helper()
	if err != nil {
		t.Fatalf("%v", err)
	}
}

// withDatabase opens path, or a database in memory, with the driver alone.
func withDatabase(t tester, path string, use func(*sql.DB)) {
	db, err := sql.Open("duckdb", path+"?autoinstall_known_extensions=false")
	check(t, err)
	defer db.Close()
	db.SetMaxOpenConns(1)
	use(db)
}

// insert gives the text columns a collation that merges different values, which must make no difference.
func insert(t tester, db *sql.DB, events []event) {
	_, err := db.Exec(`CREATE TABLE IF NOT EXISTS events (org VARCHAR, event_id VARCHAR COLLATE NOCASE, event_timestamp TIMESTAMPTZ,
		page VARCHAR COLLATE NOCASE, amount BIGINT NOT NULL, loaded_at TIMESTAMPTZ, batch BIGINT)`)
	check(t, err)
	var rows []string
	var values []any
	for _, e := range events {
		rows = append(rows, "(?, ?, to_timestamp(?::BIGINT), ?, ?, to_timestamp(?::BIGINT), ?)")
		values = append(values, e.Org, e.ID, e.Time, e.Page, e.Amount, e.LoadedAt, e.Batch)
	}
	_, err = db.Exec("INSERT INTO events VALUES "+strings.Join(rows, ", "), values...)
	check(t, err)
}

func selectEvents(t tester, db *sql.DB, from string) (events []event, exists bool) {
	rows, err := db.Query("SELECT org, event_id, epoch(event_timestamp)::BIGINT, page, amount, epoch(loaded_at)::BIGINT, batch FROM " + from)
	if err != nil && strings.Contains(err.Error(), "does not exist") {
		return nil, false
	}
	check(t, err)
	defer rows.Close()
	for rows.Next() {
		var e event
		check(t, rows.Scan(&e.Org, &e.ID, &e.Time, &e.Page, &e.Amount, &e.LoadedAt, &e.Batch))
		events = append(events, e)
	}
	check(t, rows.Err())
	return events, true
}

type tableStore string

func (s tableStore) Origin() audit.Origin { return audit.Origin{Source: string(s), Table: "events"} }
func (s tableStore) CleanedFile() string  { return "" }
func (s tableStore) Quarantine() string   { return "removed" }

func (s tableStore) Append(t tester, events []event) {
	withDatabase(t, string(s), func(db *sql.DB) { insert(t, db, events) })
}

func (s tableStore) Read(t tester, name string) (events []event, exists bool) {
	if name == "" {
		name = "events"
	}
	withDatabase(t, string(s), func(db *sql.DB) { events, exists = selectEvents(t, db, name) })
	return events, exists
}

type codec interface {
	write(t tester, path string, events []event)
	read(t tester, path string) []event
}

type fileStore struct {
	path string
	codec
}

func (s fileStore) Origin() audit.Origin { return audit.Origin{Source: s.path} }
func (s fileStore) Quarantine() string   { return "" }
func (s fileStore) CleanedFile() string  { return strings.Replace(s.path, "events.", "cleaned.", 1) }

func (s fileStore) Append(t tester, events []event) {
	s.write(t, s.path, append(s.read(t, s.path), events...))
}

func (s fileStore) Read(t tester, path string) ([]event, bool) {
	if path == "" {
		path = s.path
	}
	if _, err := os.Stat(path); err != nil {
		return nil, false
	}
	return s.read(t, path), true
}

// cells spells an event's values, with nil for NULL.
func cells(e event) []*string {
	spell := func(valid bool, text string) *string {
		if !valid {
			return nil
		}
		return &text
	}
	instant := func(n sql.Null[int64]) *string { return spell(n.Valid, time.Unix(n.V, 0).UTC().Format(time.RFC3339)) }
	return []*string{
		spell(e.Org.Valid, e.Org.V), spell(e.ID.Valid, e.ID.V), instant(e.Time), spell(e.Page.Valid, e.Page.V),
		spell(true, fmt.Sprint(e.Amount)), instant(e.LoadedAt), spell(e.Batch.Valid, fmt.Sprint(e.Batch.V)),
	}
}

func fromCells(t tester, cells []*string) event {
	text := func(i int) (n sql.Null[string]) {
		if cells[i] != nil {
			n.V, n.Valid = *cells[i], true
		}
		return n
	}
	number := func(i int) (n sql.Null[int64]) {
		n.Valid = cells[i] != nil
		if !n.Valid {
			return n
		}
		if instant, err := time.Parse(time.RFC3339, *cells[i]); err == nil {
			n.V = instant.Unix()
			return n
		}
		var err error
		n.V, err = strconv.ParseInt(*cells[i], 10, 64)
		check(t, err)
		return n
	}
	return event{Org: text(0), ID: text(1), Time: number(2), Page: text(3), Amount: number(4).V, LoadedAt: number(5), Batch: number(6)}
}

type csvCodec struct{}

func (csvCodec) write(t tester, path string, events []event) {
	records := [][]string{enginetest.Columns()}
	for _, e := range events {
		record := make([]string, len(records[0]))
		for i, cell := range cells(e) {
			if cell != nil {
				record[i] = *cell
			}
		}
		records = append(records, record)
	}
	var file bytes.Buffer
	check(t, csv.NewWriter(&file).WriteAll(records))
	check(t, os.WriteFile(path, file.Bytes(), 0o600))
}

func (csvCodec) read(t tester, path string) (events []event) {
	file, err := os.ReadFile(path)
	check(t, err)
	records, err := csv.NewReader(bytes.NewReader(file)).ReadAll()
	check(t, err)
	for _, record := range records[1:] {
		values := make([]*string, len(record))
		for i, cell := range record {
			if cell != "" {
				values[i] = &cell
			}
		}
		events = append(events, fromCells(t, values))
	}
	return events
}
