//go:build unix

package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// lookalikes are pairs of different values that equality, a cast or a session's settings would merge, or that cannot be compared at all.
var lookalikes = [][3]string{
	{"json", `'{"a":1,"a":2}'`, `'{"a":2}'`}, {"json", `'"\u0000"'`, `'"\u0001"'`},
	{"json", "'null'", "NULL"}, {"jsonb", "'1.0'", "'1.00'"},
	{"point", "'(0,0)'", "'(0,1e-9)'"}, {"box", "'(0,0,1,4)'", "'(0,0,2,2)'"},
	{"xml", "'<a/>'", `'<?xml version="1.0" encoding="ISO-8859-1"?><a/>'`},
	{"note", "ROW(1, '<a/>')", `ROW(1, '<?xml version="1.0"?><a/>')`},
	{"note[]", "ARRAY[ROW(1, '<a/>')::note]", `ARRAY[ROW(1, '<?xml version="1.0"?><a/>')::note]`},
	{"citext", "'aB'", "'Ab'"}, {"text COLLATE nocase", "'aB'", "'Ab'"}, {"text", "''", "NULL"},
	{"bpchar", "'a'", "'a '"}, {"varchar(9)", "'a'", "'a '"},
	{"numeric", "1.0", "1.00"}, {"numeric", "'NaN'", "NULL"}, {"float8", "'0'", "'-0'"},
	{"float8", "0.1::float8 + 0.2", "0.3"}, {"real", "16777216", "16777218"},
	{"interval", "'1 mon'", "'30 days'"}, {"timetz", "'10:00+00'", "'11:00+01'"},
	{"timestamptz", "'2026-10-25 00:30Z'", "'2026-10-25 01:30Z'"},
	{"int[]", "'{1}'", "'[0:0]={1}'"}, {"text[]", "'{NULL}'", `'{"NULL"}'`}, {"pair", "ROW(NULL, NULL)", "NULL"}, {"mood", "'ok'", "'OK'"},
	{"bytea", `'\x00'`, "''"}, {"inet", "'10.0.0.1'", "'10.0.0.1/8'"}, {"numrange", "'[1.0,2)'", "'[1,2)'"}, {"money", "1", "1.01"},
	{"uuid", "'a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11'", "NULL"}, {"tsvector", "'a:1'", "'a:2'"},
	{"bool", "false", "NULL"}, {"positive", "1.5", "1.50"}, {"varbit", "'0'", "'00'"},
}

func TestEveryType(t *testing.T) {
	onServer(t, map[string]func(*user){"as a payload and as a key": func(u *user) {
		u.Do(`CREATE EXTENSION citext; CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false);
			CREATE TYPE note AS (n int, body xml);
			CREATE TYPE pair AS (a int, b int); CREATE TYPE mood AS ENUM ('ok', 'OK'); CREATE DOMAIN positive AS numeric CHECK (VALUE > 0)`,
			// The column t would hide the row from t::text.
			"CREATE TABLE events (event_id text, t int)")
		var names []string
		for i, pair := range lookalikes {
			names = append(names, fmt.Sprintf("c%d", i))
			u.Do(fmt.Sprintf("ALTER TABLE events ADD c%d %s", i, pair[0]),
				fmt.Sprintf("INSERT INTO events (event_id, c%d) VALUES ('%[1]d', %[2]s), ('%[1]d', %[3]s), ('%[1]d', %[2]s)",
					i, pair[1], pair[2]))
		}
		n := int64(len(lookalikes))
		const content = `SELECT md5(string_agg(e::text, ',' ORDER BY e::text COLLATE "C")) FROM events AS e`
		before := u.Do(content)

		u.Setenv("PGOPTIONS", "-c extra_float_digits=0 -c DateStyle=SQL -c "+
			"TimeZone=Europe/Dublin -c bytea_output=escape -c IntervalStyle=sql_standard")
		table := u.audit("--format", "json").Want(1).Table()
		if table.Totals.Copies != n || table.Totals.ConflictingKeys != n || len(table.DifferingColumns) != int(n) {
			u.Fatalf("got %+v, differing in %v; want %d of each", table.Totals, table.DifferingColumns, n)
		}
		if totals := u.audit("--key", "event_id,"+strings.Join(names, ","), "--format",
			"json").Want(1).Table().Totals; totals.Copies != n || totals.DistinctKeys != 2*n {
			u.Fatalf("as keys: got %+v", totals)
		}
		u.makePlan().Want(0)
		u.Setenv("PGOPTIONS", "-c DateStyle=German -c TimeZone=Asia/Tokyo -c quote_all_identifiers=on")
		u.act(apply).Want(0)
		u.want("SELECT min(n), max(n), count(*) FROM (SELECT count(*) AS n FROM events GROUP BY event_id) AS keys", fmt.Sprint(2, 2, n))
		u.act(undo).Want(0)
		u.want(content, before)
	}})
}

func TestTimes(t *testing.T) {
	tests := map[string]func(*user){}
	// Each first value is 2026-09-07 23:30 in New York, and the others cannot be read.
	for name, test := range map[string]struct{ kind, values, format string }{
		"timestamptz": {"timestamptz(3)", "'2026-09-08 03:30Z', 'infinity', '-infinity', '0001-01-01 BC', NULL", ""},
		"timestamp":   {"timestamp", "'2026-09-07 23:30', 'infinity', '20000-01-01'", ""},
		"a domain":    {"moment", "'2026-09-08 03:30Z'", ""},
		"ISO": {"text", "'2026-09-07T23:30:00', 'now', 'infinity', '2026-02-29', " +
			"'2100-02-29 10:00', '2026-09-07 25:00', '07-09-26', '2026-09-07 10:00+99'", ""},
		"ISO with zone":  {"citext", "' 2026-09-07 22:30:00.0000001-05', ''", ""},
		"BigQuery's":     {"varchar", "'2026-09-08 03:30:00 UTC'", ""},
		"month first":    {"text", "'9/7/2026 11:30 PM', '13/7/2026', '9/7/2026 13:30 PM'", "month-first"},
		"day first":      {"text", "'07.09.2026 23:30:00', '31.09.2026'", "day-first"},
		"a pattern":      {"text", "'20260908 (03.30) +0000', '20260931 (03.30) +0000'", "%Y%m%d (%H.%M) %z"},
		"Go's":           {"text", "'2026-09-08 05:30:00.0000001 +0200 CEST m=+0.1', '2026-09-31 05:30:00 +0000 UTC'", ""},
		"Java's":         {"text", "'2026-09-08T05:30+02:00[Europe/Berlin]', '2026-09-08T25:30Z[UTC]'", ""},
		"Java's Date":    {"text", "'Tue Sep 08 03:30:00 UTC 2026', 'Tue Sep 08 03:30:00 IST 2026'", ""},
		"Apache's":       {"text", "'[08/Sep/2026:03:30:00 +0000]', '31/Sep/2026:03:30:00 +0000'", ""},
		"compact":        {"bigint", "20260907233000", ""},
		"compact minute": {"numeric", "202609072330.0, 202609312330", "%Y%m%d%H%M"},
		"seconds":        {"float8", "1788838200, 'NaN', 'Infinity', -1", ""},
		"nanoseconds":    {"bigint", "1788838200000000001", ""},
		"text of ms":     {"text", "'1788838200000', 'soon', '1e999'", ""},
	} {
		tests[name] = func(u *user) {
			u.Do("CREATE EXTENSION citext; CREATE DOMAIN moment AS timestamptz",
				"CREATE TABLE events (event_id serial, event_timestamp "+test.kind+")",
				"INSERT INTO events (event_timestamp) VALUES ("+strings.ReplaceAll(test.values, ", ", "), (")+")",
				"INSERT INTO events SELECT * FROM events WHERE event_id = 1")
			flags := []string{"--tz", "America/New_York", "--time-format", test.format, "--format", "json"}
			table := u.audit(flags...).Want(1).Table()
			if undated := int64(strings.Count(test.values, ", ")); table.Totals.UndatedRows != undated || len(table.Incidents) != 1 ||
				table.Incidents[0].FirstCopyTime.Unix() != 1788838200 || table.Incidents[0].From.String() != "2026-09-07" {
				u.Fatalf("got %+v and %+v, want %d undated", table.Totals, table.Incidents, undated)
			}
			u.makePlan(append(flags, "--from", "2026-09-07", "--to", "2026-09-07")...).Want(0)
			u.act(apply).Want(0, "Removed 1 row")
		}
	}
	tests["compact hours"] = func(u *user) {
		u.Do("CREATE TABLE events AS SELECT 'a' AS event_id, 2026090723 AS event_timestamp")
		u.audit().Want(2, "--time-format '%Y%m%d%H'")
		u.audit("--time-format", "%Y%m%d%H").Want(0, "2026-09-07")
	}
	tests["dates, counts and arrivals"] = func(u *user) {
		u.Do("CREATE TABLE events (event_id text, day date, n real, landed timestamp)",
			"INSERT INTO events VALUES ('a', '2026-09-01', 16777216, '2026-09-01'), ('b', "+
				"'2026-09-02', 1, '2026-09-02'), ('b', '2026-09-02', 1, '2026-10-01')")
		u.audit("--time-column", "day", "--arrival-column", "landed", "--tz", "Asia/Tokyo",
			"--changed-since", "2026-09-30", "--now", "2026-09-30").Want(1, "1 copy in the 2 rows that this run checked")
		clitest.Run(u, "audit", "volume", u.URL, "--table", "events", "--time-column", "day", "--count-column", "n").Want(0, "16,777,218")
		u.Do("CREATE TABLE grouped AS SELECT '13.09.2026'::text AS day, '1.234.567,0'::text AS n")
		clitest.Run(u, "audit", "volume", u.URL, "--table", "grouped", "--time-column",
			"day", "--count-column", "n").Want(0, "2026-09-13", "1,234,567")
		u.audit("--time-column", "event_id", "--time-format", "%B").Want(2, "can be read as a time")
	}
	onServer(t, tests)
}
