package duckdb_test

import (
	"context"
	"database/sql"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// Each quick path gives the plain SQL's result or leaves the work to it. These tests hold the two equal for counting hashes in Go and for
// grouping in place of ranking. two_passes_test.go does so for loading only the hashes of text, and isotime_test.go for ISO times.

// plainly reads a database with the common SQL alone: it has no Survey, and none of the engine's own templates.
type plainly struct{ engine.Database }

type commonOnly struct{ sqlgen.Dialect }

func (commonOnly) Folder() string { return "" }

func (p plainly) Table() sqlgen.Table {
	table := p.Database.Table()
	table.Dialect = commonOnly{table.Dialect}
	return table
}

// watched notes whether the quick survey was ever passed over.
type watched struct {
	engine.Database
	quick, plain int
}

func (w *watched) Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, bool, error) {
	rows, suits, err := w.Database.(engine.Surveyor).Survey(ctx, source, parts)
	if suits {
		w.quick++
	} else {
		w.plain++
	}
	return rows, suits, err
}

func openEvents(t *testing.T, statements ...string) *watched {
	path := filepath.Join(t.TempDir(), "warehouse.duckdb")
	withDatabase(t, path, func(db *sql.DB) {
		_, err := db.Exec("SET TimeZone = 'UTC';" + strings.Join(statements, ";"))
		check(t, err)
	})
	db, err := duckdb.Databases{}.OpenTable(t.Context(), audit.Origin{Source: path, Table: "events"})
	check(t, err)
	t.Cleanup(func() { check(t, db.Close()) })
	return &watched{Database: db}
}

// wantSameAudit compares all that an audit says, and the days that a plan would rank.
func wantSameAudit(t *testing.T, db *watched, rule audit.Rule, days audit.Range) audit.Table {
	t.Helper()
	zone, err := time.LoadLocation(rule.TZ)
	check(t, err)
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, zone)
	request := collect.Request{Input: audit.Input{Rule: rule, Range: days}, Options: audit.Options{Now: now}, Samples: 3}
	var texts [2][]byte
	var audited collect.Audited
	for i, reader := range []engine.Reader{db, plainly{db.Database}} {
		audited, err = collect.Audit(t.Context(), reader, request)
		check(t, err)
		texts[i], err = json.Marshal(struct {
			Table   audit.Table
			Repeats sqlgen.Window
		}{audited.Table, audited.Repeats})
		check(t, err)
	}
	if !slices.Equal(texts[0], texts[1]) {
		same := 0
		for texts[0][same] == texts[1][same] {
			same++
		}
		from := max(0, same-200)
		t.Fatalf("%+v in %v:\nquick %.400s\nplain %.400s", rule, days, texts[0][from:], texts[1][from:])
	}
	return audited.Table
}

func oneOf[V any](random *rand.Rand, values ...V) V { return values[random.IntN(len(values))] }

// randomEvents crowds its times around midnights, on the days when America and Australia change their clocks.
func randomEvents(random *rand.Rand) string {
	drawTime := func() string {
		if random.IntN(12) == 0 {
			return oneOf(random, "NULL", "'infinity'", "'0001-01-01'", "'1969-12-31 23:59:59.999999'")
		}
		start := oneOf(random, time.Date(2026, 10, 31, 0, 0, 0, 0, time.UTC), time.Date(2026, 10, 2, 0, 0, 0, 0, time.UTC))
		hours := float64(24*random.IntN(4)) + oneOf(random, 0, 2.5, 3.5, 4, 5, 6, 13, 13.5, 18.25)
		since := time.Duration(hours*float64(time.Hour)) + oneOf(random, -time.Microsecond, 0, 7*time.Minute)
		return start.Add(since).Format("'2006-01-02 15:04:05.999999'")
	}
	var rows []string
	keys := oneOf(random, 8, 60, 1000)
	for range 1 + random.IntN(50) {
		key, moment := oneOf(random, "NULL", "''", "'a'", "'A'"), drawTime()
		if random.IntN(5) > 0 {
			key = fmt.Sprintf("'%d'", random.IntN(keys))
		}
		for range oneOf(random, 1, 1, 2, 2, 4) {
			if random.IntN(8) == 0 {
				moment = drawTime()
			}
			page := oneOf(random, "'/x'", "'/x'", "'/x'", "'/X'", "NULL")
			rows = append(rows, fmt.Sprintf("(%s, %s, %s, %s)", key, moment, page, oneOf(random, moment, drawTime())))
		}
	}
	return `CREATE TABLE stored (event_id VARCHAR COLLATE NOCASE, moment TIMESTAMPTZ, page VARCHAR, loaded_at TIMESTAMPTZ);
		INSERT INTO stored VALUES ` + strings.Join(rows, ", ")
}

func TestQuickPathsEqualPlainSQL(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(20260907, 0))
	day := func(month time.Month, day int) *audit.Date {
		return new(audit.DateOf(time.Date(2026, month, day, 0, 0, 0, 0, time.UTC)))
	}
	var quick, plain int
	var copies int64
	for _, moment := range []string{
		"moment", "moment::TIMESTAMP", "moment::DATE", "TRY_CAST(moment AS TIMESTAMP_NS)", "moment::VARCHAR", "epoch_ms(moment)", "moment",
	} {
		db := openEvents(t, randomEvents(random),
			fmt.Sprintf("CREATE %s events AS SELECT event_id, %s AS moment, page, loaded_at FROM stored", oneOf(random, "TABLE", "VIEW"), moment))
		for range 8 {
			rule := oneOf(random, audit.Rule{}, audit.Rule{DeliveryColumns: []string{"loaded_at"}},
				audit.Rule{DeliveryColumns: []string{"loaded_at"}, ArrivalColumn: "loaded_at"},
				audit.Rule{DeliveryColumns: []string{"loaded_at", "moment"}, LookbackDays: 1})
			rule.Key = oneOf(random, []string{"event_id"}, []string{"event_id"}, []string{"event_id", "page"}, []string{"*"}, nil)
			rule.TimeColumn = "moment"
			rule.TZ = oneOf(random, "UTC", "America/New_York", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu")
			days := oneOf(random, audit.Range{}, audit.Range{From: day(11, 1), To: day(11, 1)},
				audit.Range{From: day(10, 4)}, audit.Range{To: day(10, 31)})
			if days.IsWhole() && rule.LookbackDays == 0 && random.IntN(4) == 0 {
				rule.TimeColumn = ""
			}
			copies += wantSameAudit(t, db, rule, days).Totals.Copies
		}
		quick, plain = quick+db.quick, plain+db.plain
	}
	if plain > 0 || copies < 100 {
		t.Errorf("%d surveys were quick and %d plain, with %d copies; want all quick, and many copies", quick, plain, copies)
	}
}

// Each column has values that are nearly equal, or that equal the stand-in for another.
func TestGroupedValuesEqualTheirIdentities(t *testing.T) {
	t.Parallel()
	random := rand.New(rand.NewPCG(20260907, 1))
	const long = "repeat('a', 20000)"
	columns := [][]string{
		{"NULL", "''", "'a'", "'A'", long, long + " || 'b'", "sha256(" + long + ")", "'FF' || sha256(" + long + ")"},
		{"NULL", "0", "1"}, {"NULL", "'0'", "'-0'", "'nan'"}, {"NULL", "'1 month'", "'30 days'"}, {"NULL", "[]", "[NULL]", "['a']", "['A']"},
		{"NULL", "''", "'a'"}, {"NULL", "true"},
	}
	var rows []string
	for key := range 300 {
		varied := random.IntN(len(columns))
		values := make([]string, len(columns))
		for i := range columns {
			values[i] = oneOf(random, columns[i]...)
		}
		for range 3 {
			values[varied] = oneOf(random, columns[varied]...)
			rows = append(rows, fmt.Sprintf("INSERT INTO events VALUES (%d, '2026-09-07', %s)", key, strings.Join(values, ", ")))
		}
	}
	db := openEvents(t, `BEGIN; CREATE TABLE events (event_id INTEGER, moment DATE, page VARCHAR COLLATE NOCASE, amount DECIMAL(9, 2),
		score DOUBLE, wait INTERVAL, tags VARCHAR[], body BLOB, seen BOOLEAN)`, strings.Join(rows, ";"), "COMMIT")
	for _, key := range [][]string{{"event_id"}, {"page"}, {"page", "score"}} {
		totals := wantSameAudit(t, db, audit.Rule{Key: key, TimeColumn: "moment", TZ: "UTC"}, audit.Range{}).Totals
		if totals.Copies == 0 || totals.ConflictingKeys == 0 {
			t.Errorf("by %v there are %d copies and %d conflicts; want some of each", key, totals.Copies, totals.ConflictingKeys)
		}
	}
}

// The proofs add up such hashes, and would miss the loss of a row that shared its hash with another.
func TestGroupedValuesHashApart(t *testing.T) {
	t.Parallel()
	db := openEvents(t, `CREATE TABLE events (page VARCHAR, small BIGINT, large HUGEINT, amount DECIMAL(19, 2), id UUID)`,
		`INSERT INTO events VALUES (NULL, NULL, NULL, NULL, NULL), ('', 0, 0, 0, '00000000-0000-0001-8000-000000000002'),
			(chr(0), -1, -1, -0.01, '80000000-0000-0002-8000-000000000001')`)
	table := db.Table()
	for _, column := range table.Columns {
		hash := table.Dialect.Hash(table.Dialect.(sqlgen.Grouper).Grouped([]sqlgen.Column{column}))
		hashes, err := engine.SelectOne[int](t.Context(), db, "SELECT COUNT(DISTINCT "+hash+") FROM events AS t")
		if err != nil || hashes != 3 {
			t.Errorf("three values of %s have %d hashes: %v", column.Type, hashes, err)
		}
	}
}

// Keys are not grouped if copies explain every repeated hash. Each extra row here is one that they do not explain.
func TestOneConflictAmongCopiesIsFound(t *testing.T) {
	t.Parallel()
	for extra, conflicts := range map[string]int64{
		"('b', '2026-09-07', '/x')": 0, "('A', '2026-09-07', '/x')": 0, "('a', '2026-09-07', '/y')": 1, "('k1', '2026-09-09', '/x')": 1,
	} {
		db := openEvents(t, "CREATE TABLE events (event_id VARCHAR COLLATE NOCASE, moment DATE, page VARCHAR)",
			"INSERT INTO events SELECT CASE WHEN i < 1000 THEN 'a' ELSE 'k' || i % 50 END, '2026-09-07', '/x' FROM range(1100) AS rows(i)",
			"INSERT INTO events VALUES "+extra)
		totals := wantSameAudit(t, db, audit.Rule{Key: []string{"event_id"}, TimeColumn: "moment", TZ: "UTC"}, audit.Range{}).Totals
		if totals.Copies != 1049 || totals.DuplicatedKeys != 51 || totals.ConflictingKeys != conflicts || totals.HotKeys != 1 {
			t.Errorf("with %s: got %+v", extra, totals)
		}
	}
}

// The table has several row groups, in no order of time, and its keys repeat far apart.
func TestQuickPathsEqualPlainSQLOnManyThreads(t *testing.T) {
	t.Parallel()
	db := openEvents(t, `CREATE TABLE events AS
		SELECT CASE WHEN n % 1001 > 0 THEN n END AS event_id,
			CASE WHEN n % 997 > 0 THEN to_timestamp(1790000000 + hash(n) % 3000000) END AS moment
		FROM (SELECT i % 290000 AS n FROM range(300000) AS rows(i))`)
	table := wantSameAudit(t, db, audit.Rule{Key: []string{"event_id"}, TimeColumn: "moment", TZ: "Europe/Paris"}, audit.Range{})
	if table.Totals.Copies != 9990 || db.plain > 0 {
		t.Errorf("got %d copies and %d plain surveys", table.Totals.Copies, db.plain)
	}
}

// The repeats are a minority of their day, and too many for the survey to list.
func TestMoreRepeatsThanAreListedAreAllCounted(t *testing.T) {
	t.Parallel()
	db := openEvents(t, "CREATE TABLE events AS SELECT i % 500000 AS event_id, DATE '2026-09-07' AS moment FROM range(750010) AS rows(i)")
	request := collect.Request{Input: audit.Input{Rule: audit.Rule{Key: []string{"event_id"}, TimeColumn: "moment", TZ: "UTC"}}}
	audited, err := collect.Audit(t.Context(), db, request)
	check(t, err)
	if got := audited.Table.Totals.Copies; got != 250_010 || db.plain > 0 {
		t.Errorf("got %d copies and %d plain surveys", got, db.plain)
	}
}

// Liberia's midnight was at 00:44:30 UTC, and in 2005 Newfoundland went back from 00:01 to 23:01.
func TestAQuarterHourOnTwoDaysIsLeftToPlainSQL(t *testing.T) {
	t.Parallel()
	for zone, times := range map[string]string{
		"Africa/Monrovia":  "('1971-06-01 00:44:00'), ('1971-06-01 00:44:45'), ('1971-06-01 00:44:45')",
		"America/St_Johns": "('2005-10-30 02:30:30'), ('2005-10-30 02:35:00'), ('2005-10-30 02:35:00')",
	} {
		db := openEvents(t,
			"CREATE TABLE events AS SELECT at_text AS event_id, at_text::TIMESTAMPTZ AS moment FROM (VALUES "+times+") AS times(at_text)")
		table := wantSameAudit(t, db, audit.Rule{Key: []string{"event_id"}, TimeColumn: "moment", TZ: zone}, audit.Range{})
		if len(table.Days) != 2 || table.Totals.Copies != 1 || db.quick > 0 {
			t.Errorf("%s: got %d days, %d copies and %d quick surveys", zone, len(table.Days), table.Totals.Copies, db.quick)
		}
	}
}

// Every row is there twice. Where arrivals differ, the later ones are stored first, so that a row's place is no guide.
func TestARepairOfManyCopiesKeepsWhatPlainSQLKeeps(t *testing.T) {
	t.Parallel()
	const keyless, values = "COALESCE(event_id, '') = ''", "encode(event_id), moment, page"
	random := rand.New(rand.NewPCG(20260907, 1))
	for _, test := range []struct {
		flags        []string
		later, fixed string
		quick        bool
	}{
		{nil, "0", "FALSE", true},
		{[]string{"--from", "2026-10-20"}, "0", "NOT COALESCE(moment BETWEEN '2026-10-20' AND '9999-01-01', FALSE)", true},
		{[]string{"--arrival-column", "batch"}, "1", "FALSE", false},
		{[]string{"--delivery-columns", "batch"}, "1", "FALSE", false},
	} {
		folder := t.TempDir()
		path, planPath := filepath.Join(folder, "warehouse.duckdb"), filepath.Join(folder, "plan.json")
		withDatabase(t, path, func(db *sql.DB) {
			_, err := db.Exec(fmt.Sprintf(`SET TimeZone = 'UTC'; %s; DELETE FROM stored WHERE %s AND rowid > 8;
				CREATE TABLE events AS SELECT event_id, moment, page, batch FROM stored, (VALUES (%s), (0)) AS again(batch) ORDER BY batch DESC;
				CREATE TABLE wanted AS FROM events QUALIFY %[2]s OR %[4]s OR ROW_NUMBER() OVER (PARTITION BY %s ORDER BY batch) = 1`,
				randomEvents(random), keyless, test.later, test.fixed, values))
			check(t, err)
		})
		plan := []string{"dedupe", "plan", path, "--table", "events", "--time-column", "moment", "--plan-file", planPath, "--format", "sql"}
		planned := clitest.Run(t, append(plan, test.flags...)...)
		if quick := strings.Contains(planned.Want(0).Stdout, "ANTI JOIN"); quick != test.quick {
			t.Errorf("%v: the quick ranking was used: %v", test.flags, quick)
		}
		clitest.Run(t, "dedupe", "apply", planPath, "--yes").Want(0)
		withDatabase(t, path, func(db *sql.DB) {
			var differing int
			events, wanted := "SELECT "+values+", batch FROM events", "SELECT "+values+", batch FROM wanted"
			query := fmt.Sprintf("SELECT count(*) FROM ((%s EXCEPT ALL %s) UNION ALL (%[2]s EXCEPT ALL %[1]s))", events, wanted)
			check(t, db.QueryRow(query).Scan(&differing))
			if differing > 0 {
				t.Errorf("%v: %d rows differ", test.flags, differing)
			}
		})
	}
}
