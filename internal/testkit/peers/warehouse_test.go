//go:build linux

package peers_test

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/warehouse"
)

// fault is what is wrong with a table, or what an alarm says is.
type fault string

const (
	healthy   fault = "healthy"
	copies    fault = "copies"
	conflicts fault = "conflicts"
	stale     fault = "stale"
	jump      fault = "jump"
)

const (
	generatedTables = 60
	tablesPerFault  = 4
	maxAgeHours     = 48
)

// The generated events end at midnight, and the checks run an hour later.
var (
	now       = time.Date(2026, 10, 1, 1, 0, 0, 0, time.UTC)
	yesterday = time.Date(2026, 9, 30, 0, 0, 0, 0, time.UTC)
)

// table is the truth about a table, and what its owner knows when writing checks for it.
type table struct {
	warehouse.Table
	fault fault

	// KeyColumns spells out a key of whole rows.
	KeyColumns []string
	// LoadedAt is a timestamp column or SQL that gives one: the load time, or else the event's. It is empty if there is neither.
	LoadedAt string
	// MostRows is twice the rows of a mean day.
	MostRows int
}

// load fills a database with generated tables, half of which have copies, and then adds tables with the faults that the generator lacks.
func load(b *testing.B, db pgtest.Database, seed uint64, rows int) []table {
	var tables []table
	for _, generated := range warehouse.Generate(seed, generatedTables, rows) {
		t := table{Table: generated, fault: healthy}
		if t.Copies > 0 {
			t.fault = copies
		}
		tables = append(tables, t)
	}
	spares := slices.DeleteFunc(warehouse.Generate(seed+1, 4*generatedTables, rows), func(t warehouse.Table) bool { return !isSpoilable(t) })
	for i, fault := range slices.Repeat([]fault{conflicts, stale, jump}, tablesPerFault) {
		spares[i].Name += "_eu"
		tables = append(tables, table{Table: spares[i], fault: fault})
	}
	for i := range tables {
		tables[i].create(b, db)
		tables[i].spoil(db)
		tables[i].learn(db)
	}
	db.Do("VACUUM ANALYZE", "CHECKPOINT")
	return tables
}

// isSpoilable reports a healthy table with a time and a plain id, which no constraint keeps from repeating.
// Change streams are left out, as the generator thins their last days, which would cancel a jump.
func isSpoilable(t warehouse.Table) bool {
	if t.Copies > 0 || t.Time == "" || len(t.Key) != 1 || strings.ContainsAny(t.Key[0], ".*") || strings.Contains(t.Kind, "debezium") {
		return false
	}
	return !strings.Contains(t.Create("postgres"), "("+valueSQL(t.Key[0])+")")
}

func (t *table) create(b *testing.B, db pgtest.Database) {
	var rows strings.Builder
	if err := t.WriteCSV(&rows); err != nil {
		b.Fatal(err)
	}
	db.Do(t.Create("postgres"))
	statement := fmt.Sprintf("COPY %s FROM STDIN (FORMAT csv, HEADER true)", t.Name)
	if _, err := db.PgConn().CopyFrom(b.Context(), strings.NewReader(rows.String()), statement); err != nil {
		b.Fatal(err)
	}
}

func (t *table) spoil(db pgtest.Database) {
	switch t.fault {
	case conflicts: // One row in 500 takes the id of the row before it.
		db.Do(fmt.Sprintf(`UPDATE %[1]s SET %[2]s = earlier
			FROM (SELECT ctid AS place, lag(%[2]s) OVER (ORDER BY ctid) AS earlier, row_number() OVER (ORDER BY ctid) AS n FROM %[1]s) AS numbered
			WHERE %[1]s.ctid = numbered.place AND numbered.n %% 500 = 0`, t.Name, valueSQL(t.Key[0])))
	case stale: // The last five days never came.
		db.Do(fmt.Sprintf("DELETE FROM %s WHERE %s >= '%s'", t.Name, t.timeSQL(db), yesterday.AddDate(0, 0, -4).Format(time.DateOnly)))
	case jump: // Thinning the other days leaves yesterday with three times their rows, and no id twice.
		db.Do(fmt.Sprintf("DELETE FROM %s WHERE %s < '%s' AND hashtext(%s::text) %% 3 <> 0",
			t.Name, t.timeSQL(db), yesterday.Format(time.DateOnly), valueSQL(t.Key[0])))
	}
}

func (t *table) learn(db pgtest.Database) {
	columns := func(condition string) []string {
		const list = "SELECT attname FROM pg_attribute WHERE attrelid = '%s'::regclass AND attnum > 0 AND %s ORDER BY attnum"
		return strings.Split(db.Do(fmt.Sprintf(list, t.Name, condition)), ", ")
	}
	isDelivery := func(column string) bool { return slices.Contains(t.Delivery, column) }
	t.KeyColumns = t.Key
	if slices.Equal(t.Key, []string{"*"}) {
		t.KeyColumns = slices.DeleteFunc(columns("true"), isDelivery)
	}
	if t.Time == "" {
		return // A lookup table is not expected to grow.
	}
	t.LoadedAt = t.timeSQL(db)
	timestamps := columns("atttypid = 'timestamptz'::regtype")
	if i := slices.IndexFunc(timestamps, isDelivery); i >= 0 {
		t.LoadedAt = valueSQL(timestamps[i])
	}
	t.MostRows, _ = strconv.Atoi(db.Do(fmt.Sprintf("SELECT 2 * count(*) / count(DISTINCT (%s)::date) FROM %s", t.LoadedAt, t.Name)))
}

// timeSQL reads the event's time, however it is stored.
func (t *table) timeSQL(db pgtest.Database) string {
	value := valueSQL(t.Time)
	sample := db.Do(fmt.Sprintf("SELECT %s FROM %s LIMIT 1", value, t.Name))
	number, err := strconv.ParseInt(sample, 10, 64)
	switch {
	case err == nil && number > 1e11:
		return "to_timestamp(" + value + "::bigint / 1000)"
	case err == nil:
		return "to_timestamp(" + value + "::bigint)"
	case strings.HasPrefix(db.Do(fmt.Sprintf("SELECT pg_typeof(%s) FROM %s LIMIT 1", value, t.Name)), "timestamp"):
		return value
	}
	return value + "::timestamptz"
}

// valueSQL reads a column, or a member of its JSON.
func valueSQL(path string) string {
	if column, member, isNested := strings.Cut(path, "."); isNested {
		return fmt.Sprintf(`("%s"::json ->> '%s')`, column, member)
	}
	return `"` + path + `"`
}

// KeySQL is the key as one value.
func (t table) KeySQL() string {
	var values []string
	for _, column := range t.KeyColumns {
		values = append(values, valueSQL(column))
	}
	if len(values) == 1 {
		return values[0]
	}
	return "concat_ws('|', " + strings.Join(values, ", ") + ")"
}

// HasJSONKey reports a key that a list of columns cannot name.
func (t table) HasJSONKey() bool {
	return slices.ContainsFunc(t.Key, func(path string) bool { return strings.Contains(path, ".") })
}

// LoadedAtColumn is empty if LoadedAt is more than a column.
func (t table) LoadedAtColumn() string {
	if !strings.HasSuffix(t.LoadedAt, `"`) {
		return ""
	}
	return strings.Trim(t.LoadedAt, `"`)
}
