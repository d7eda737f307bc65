//go:build unix

package postgres_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// watched notes whether its last survey was quick, and can leave every survey to the SQL.
type watched struct {
	engine.Database
	plainly, wasQuick bool
}

func (w *watched) Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) (rows []engine.Row, suits bool, err error) {
	if !w.plainly {
		rows, w.wasQuick, err = w.Database.(engine.Surveyor).Survey(ctx, source, parts)
		suits = w.wasQuick
	}
	return rows, suits, err
}

// auditBothWays fails unless the quick survey and the SQL give one audit. afterSnapshot runs once the session has its snapshot.
func auditBothWays(t *testing.T, url, name string, rule audit.Rule, afterSnapshot func()) (table audit.Table, wasQuick bool) {
	t.Helper()
	opened, err := (&postgres.Engine{}).OpenTable(t.Context(), audit.Origin{Source: url, Table: name})
	if err != nil {
		t.Fatal(err)
	}
	defer opened.Close()
	if afterSnapshot != nil {
		afterSnapshot()
	}
	zone, err := time.LoadLocation(rule.TZ)
	if err != nil {
		t.Fatal(err)
	}
	now := time.Date(2027, 1, 1, 0, 0, 0, 0, zone)
	request := collect.Request{Input: audit.Input{Rule: rule}, Options: audit.Options{Now: now}, Samples: 3}
	db := &watched{Database: opened}
	var texts []string
	for _, db.plainly = range []bool{false, true} {
		audited, err := collect.Audit(t.Context(), db, request)
		if err != nil {
			t.Fatalf("%+v: %v", rule, err)
		}
		text, err := json.Marshal([]any{audited.Table, audited.Input.Days, audited.Input.Bursts, audited.Repeats})
		if err != nil {
			t.Fatal(err)
		}
		table, texts = audited.Table, append(texts, string(text))
	}
	if texts[0] != texts[1] {
		same := 0
		for texts[0][same] == texts[1][same] {
			same++
		}
		t.Fatalf("%s, %+v:\nquick %.400s\nplain %.400s", name, rule, texts[0][max(0, same-200):], texts[1][max(0, same-200):])
	}
	return table, db.wasQuick
}

func oneOf[V any](random *rand.Rand, values ...V) V { return values[random.IntN(len(values))] }

// randomEvents crowds its times around midnights, on the days when America and Australia change their clocks.
func randomEvents(random *rand.Rand) string {
	drawTime := func() string {
		if random.IntN(12) == 0 {
			return oneOf(random, "NULL", "'infinity'", "'0001-01-01Z'", "'1999-12-31 23:59:59.999999Z'")
		}
		start := oneOf(random, time.Date(2026, 10, 31, 0, 0, 0, 0, time.UTC), time.Date(2026, 10, 2, 0, 0, 0, 0, time.UTC))
		hours := float64(24*random.IntN(4)) + oneOf(random, 0, 2.5, 3.5, 4, 5, 6, 13, 13.5, 18.25)
		since := time.Duration(hours*float64(time.Hour)) + oneOf(random, -time.Microsecond, 0, 7*time.Minute)
		return start.Add(since).Format("'2006-01-02 15:04:05.999999Z'")
	}
	var rows []string
	keys := oneOf(random, 8, 100, 1000)
	for range 1 + random.IntN(200) {
		key, moment := oneOf(random, "NULL", "''", "'a'", "'A'"), drawTime()
		if random.IntN(5) > 0 {
			key = fmt.Sprintf("'%d'", random.IntN(keys))
		}
		for range oneOf(random, 1, 1, 1, 1, 1, 2, 4) {
			if random.IntN(8) == 0 {
				moment = drawTime()
			}
			page := oneOf(random, "'/x'", "'/x'", "'/x'", "'/X'", "NULL")
			rows = append(rows, fmt.Sprintf("(%s, %s, %s, %s)", key, moment, page, oneOf(random, moment, drawTime())))
		}
	}
	return `DROP TABLE IF EXISTS stored, events; CREATE TABLE stored (event_id text, moment timestamptz, page text, loaded_at timestamptz);
		INSERT INTO stored VALUES ` + strings.Join(rows, ", ")
}

func TestQuickSurvey(t *testing.T) {
	postgres.SetNearRoundTrip(t, time.Hour)
	db := pgtest.Start(t, "TimeZone=UTC").NewDatabase(t)
	t.Setenv("PGPASSWORD", pgtest.Password)
	plain := audit.Rule{Key: []string{"event_id"}, TimeColumn: "moment", TZ: "UTC"}

	t.Run("equals the SQL", func(t *testing.T) {
		random := rand.New(rand.NewPCG(20260907, 0))
		var copies int64
		for _, moment := range []string{"moment", "moment::timestamp", "moment::date", "moment::text", "moment"} {
			db.Do(randomEvents(random), "CREATE TABLE events AS SELECT event_id, "+moment+" AS moment, page, loaded_at FROM stored")
			for range 8 {
				rule := oneOf(random, audit.Rule{}, audit.Rule{DeliveryColumns: []string{"loaded_at"}},
					audit.Rule{DeliveryColumns: []string{"loaded_at"}, ArrivalColumn: "loaded_at"},
					audit.Rule{DeliveryColumns: []string{"loaded_at", "moment"}, LookbackDays: 1})
				rule.Key = oneOf(random, []string{"event_id"}, []string{"event_id"}, []string{"event_id", "page"}, []string{"*"})
				rule.TZ = oneOf(random, "UTC", "America/New_York", "America/St_Johns", "Australia/Lord_Howe", "Asia/Kathmandu")
				if rule.LookbackDays > 0 || random.IntN(5) > 0 {
					rule.TimeColumn = "moment"
				}
				table, wasQuick := auditBothWays(t, db.URL, "events", rule, nil)
				copies += table.Totals.Copies
				if !wasQuick {
					t.Errorf("%s, %+v: the survey was left to the SQL", moment, rule)
				}
			}
		}
		if copies < 200 {
			t.Errorf("only %d copies were compared", copies)
		}
	})

	t.Run("tells nearly equal values apart", func(t *testing.T) {
		for _, test := range []struct{ typeName, one, other string }{
			{"text", "NULL", "'NULL'"}, {"varchar", "NULL", "''"}, {"bpchar", "'a'", "'a '"}, {"numeric", "1.0", "1.00"},
			{"float8", "'0'", "'-0'"}, {"interval", "'1 mon'", "'30 days'"}, {"timestamptz", "'2026-09-07Z'", "'2026-09-07 00:00:00.000001Z'"},
		} {
			db.Do("DROP TABLE IF EXISTS near", fmt.Sprintf("CREATE TABLE near (event_id integer, moment date, value %s)", test.typeName),
				fmt.Sprintf("INSERT INTO near VALUES (1, '2026-09-07', %s), (1, '2026-09-07', %s), (2, NULL, %[1]s), (2, NULL, %[1]s)",
					test.one, test.other))
			table, wasQuick := auditBothWays(t, db.URL, "near", plain, nil)
			if table.Totals.Copies != 1 || table.Totals.ConflictingKeys != 1 || !wasQuick {
				t.Errorf("%s: got %+v, and the survey was quick: %t", test.typeName, table.Totals, wasQuick)
			}
		}
	})

	db.Do(`CREATE TABLE many AS SELECT i % 2900 AS event_id, timestamptz '2026-09-01Z' + i % 2900 * interval '7 minutes' AS moment
		FROM generate_series(1, 3000) AS i`)
	t.Run("finds rows that have moved since the snapshot", func(t *testing.T) {
		table, wasQuick := auditBothWays(t, db.URL, "many", plain, func() { db.Do("UPDATE many SET event_id = event_id", "VACUUM many") })
		if table.Totals.Copies != 100 || !wasQuick {
			t.Errorf("got %d copies, and the survey was quick: %t", table.Totals.Copies, wasQuick)
		}
	})

	t.Run("leaves the rest to the SQL", func(t *testing.T) {
		db.Do("CREATE VIEW viewed AS SELECT * FROM many",
			"CREATE TABLE parent (LIKE many)", "CREATE TABLE heir () INHERITS (parent)", "INSERT INTO heir SELECT * FROM many",
			"CREATE ROLE reader LOGIN PASSWORD '"+pgtest.Password+"'", "GRANT SELECT (event_id, moment) ON many TO reader",
			// Liberia's midnight was at 00:44:30 UTC.
			"CREATE TABLE liberia AS SELECT 1 AS event_id, unnest('{1971-06-01 00:44Z, 1971-06-01 00:44:45Z}'::timestamptz[]) AS moment")
		inLiberia := plain
		inLiberia.TZ = "Africa/Monrovia"
		wantPlain := func(url, name string, rule audit.Rule) {
			if _, wasQuick := auditBothWays(t, url, name, rule, nil); wasQuick {
				t.Errorf("the survey of %s was quick", name)
			}
		}
		wantPlain(db.URL, "viewed", plain)
		wantPlain(db.URL, "parent", plain)
		wantPlain(strings.Replace(db.URL, pgtest.User, "reader", 1), "many", plain)
		wantPlain(db.URL, "liberia", inLiberia)
		postgres.SetNearRoundTrip(t, 0)
		wantPlain(db.URL, "many", plain)
	})
}
