//go:build unix

package cmd_test

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const (
	sunkColumns = "(event_id text, event_timestamp timestamptz, amount bigint, " +
		"kafka_topic text, kafka_partition bigint, kafka_offset bigint, load_id text, loaded_at timestamptz)"
	sunkNow = "--now=2026-09-28T06:00:00Z"
)

var sunkRule = []string{"--delivery-columns", "kafka_*,load_id", "--arrival-column", "loaded_at", sunkNow}

// sunk is a row that a sink wrote. One with a negative offset came from no topic.
type sunk struct {
	n, partition, offset int
	load                 string
	late                 time.Duration
}

// firstWrite is the nth of 40 events a day, from 1 September. A load holds 20, and the two partitions take turns.
func firstWrite(n int) sunk {
	return sunk{n: n, partition: n % 2, offset: n / 2, load: fmt.Sprint("load-", n/20)}
}

func (s sunk) values() string {
	at := time.Date(2026, 9, 1, 0, 0, 0, 0, time.UTC).Add(time.Duration(s.n) * 36 * time.Minute)
	record := fmt.Sprintf("'orders', %d, %d", s.partition, s.offset)
	if s.offset < 0 {
		record = "NULL, NULL, NULL"
	}
	return fmt.Sprintf("('e%d', '%s'::timestamptz, %d, %s, '%s', '%s'::timestamptz)",
		s.n, at.Format(time.RFC3339), s.n%7, record, s.load, at.Add(time.Second+s.late).Format(time.RFC3339))
}

// sunkRows has an incident on every third day, as sunkPatterns lists them.
func sunkRows() string {
	var rows []string
	for n := range 27 * 40 {
		rows = append(rows, firstWrite(n).values())
	}
	again := func(day, from, to, step int, change func(*sunk)) {
		for n := day*40 + from; n < day*40+to; n += step {
			row := firstWrite(n)
			row.late = 3 * time.Hour
			change(&row)
			rows = append(rows, row.values())
		}
	}
	rewound := func(*sunk) {}
	resent := func(s *sunk) { s.offset += 9000 }
	byHand := func(s *sunk) { s.offset = -1 }
	again(1, 0, 6, 1, rewound)
	again(1, 30, 36, 2, rewound)
	again(4, 0, 8, 1, resent)
	again(7, 0, 20, 1, func(s *sunk) { s.offset, s.load = -1, "rerun" })
	again(10, 0, 10, 1, byHand)
	again(13, 0, 40, 8, func(s *sunk) { s.offset, s.late = -1, 4*time.Second })
	again(16, 0, 6, 1, rewound)
	again(16, 20, 24, 1, resent)
	again(19, 0, 4, 1, rewound)
	again(19, 20, 24, 1, byHand)
	return "(event_id, event_timestamp, amount, kafka_topic, kafka_partition, kafka_offset, load_id, loaded_at) VALUES " +
		strings.Join(rows, ",\n")
}

var sunkPatterns = []string{
	"same_offsets 9 1 [{orders 0 20 22 3} {orders 0 35 37 3} {orders 1 20 22 3}] []",
	"new_offsets 8 1 [{orders 0 9080 9083 4} {orders 1 9080 9083 4}] []",
	"repeated_batch 20 1 [] [{rerun load-14 20}]",
	"repeated_batch 10 1 [] [{load-20 load-20 10}]",
	"retries 5 1 [] []",
	"several 10 1 [] []; same_offsets 6 0.6 [{orders 0 320 322 3} {orders 1 320 322 3}] []; " +
		"new_offsets 4 0.4 [{orders 0 9330 9331 2} {orders 1 9330 9331 2}] []",
	"none",
}

func wantPatterns(t *testing.T, table audit.Table, want ...string) {
	t.Helper()
	var got []string
	for _, incident := range table.Incidents {
		if incident.Pattern == nil {
			got = append(got, "none")
			continue
		}
		var parts []string
		for _, p := range append([]audit.Pattern{*incident.Pattern}, incident.Pattern.Parts...) {
			parts = append(parts, fmt.Sprintf("%s %d %v %v %v", p.Kind, p.Copies, p.Share, p.Ranges, p.Batches))
		}
		got = append(got, strings.Join(parts, "; "))
	}
	if !slices.Equal(got, want) {
		t.Errorf("got the patterns\n%s\nwant\n%s", strings.Join(got, "\n"), strings.Join(want, "\n"))
	}
}

func sunkDatabase(t *testing.T, statements ...string) string {
	return newDatabase(t, append([]string{"SET TimeZone = 'UTC'", "CREATE TABLE events " + sunkColumns, "INSERT INTO events " + sunkRows()},
		statements...)...)
}

// sunkFile exports a query of the rows, in the format of the name's extension.
func sunkFile(t *testing.T, name, query string) string {
	path := filepath.Join(t.TempDir(), name)
	sunkDatabase(t, fmt.Sprintf("COPY (%s) TO '%s'", query, path))
	return path
}

func sunkBigQuery(t *testing.T) (*bqtest.Server, []string) {
	server := bqtest.NewServer(t)
	columns := strings.NewReplacer("text", "STRING", "timestamptz", "TIMESTAMP", "bigint", "INT64").Replace(sunkColumns)
	server.Run("CREATE TABLE `p`.`d`.`events` " + columns + " PARTITION BY DATE(event_timestamp)")
	server.Direct(`INSERT INTO "p.d.events" ` + sunkRows())
	return server, []string{"bq://p.d.events", "--endpoint", server.URL}
}

func planOf(t *testing.T, args []string) clitest.Result {
	return clitest.Run(t, append([]string{"dedupe", "plan", "--plan-file", filepath.Join(t.TempDir(), "plan.json")}, args...)...)
}

// wantSunkPatterns audits the rows on some engines, and plans their repair if asked to.
func wantSunkPatterns(t *testing.T, withPlan bool, engines ...string) {
	t.Setenv("PGPASSWORD", pgtest.Password)
	for _, name := range engines {
		t.Run(name, func(t *testing.T) {
			var source []string
			switch name {
			case "duckdb":
				source = []string{sunkDatabase(t), "--table", "events"}
			case "postgres":
				db := pgtest.Start(t).NewDatabase(t, "CREATE TABLE events "+sunkColumns, "INSERT INTO events "+sunkRows())
				source = []string{db.URL, "--table", "events"}
			case "bigquery":
				_, source = sunkBigQuery(t)
			default:
				source = []string{sunkFile(t, "events."+name, "FROM events")}
			}
			args := slices.Concat(source, sunkRule, []string{"--format", "json"})
			wantPatterns(t, clitest.Run(t, append([]string{"audit"}, args...)...).Want(1).Table(), sunkPatterns...)
			if !withPlan {
				return
			}
			if len(source) == 1 {
				args = append(args, "--cleaned-file", filepath.Join(t.TempDir(), "cleaned."+name))
			}
			wantPatterns(t, clitest.Decode[dedupe.Plan](planOf(t, args).Want(0)).Audit, sunkPatterns...)
		})
	}
}

func TestPatternsInAnAudit(t *testing.T) { wantSunkPatterns(t, false, "csv", "postgres") }

func TestPatternsOfOffsetsInTheKeyOrThePayload(t *testing.T) {
	t.Parallel()
	const ordinary = `SELECT event_id, event_timestamp, kafka_partition AS "partition", kafka_offset AS "offset" FROM events
		WHERE event_timestamp < '2026-09-04'`
	for name, keys := range map[string][]string{"events.csv": {"event_id", "*"}, "events.parquet": {"partition,offset"}} {
		path := sunkFile(t, name, ordinary)
		for _, key := range keys {
			wantPatterns(t, clitest.Run(t, "audit", path, "--key", key, sunkNow, "--format", "json").Table(),
				"same_offsets 9 1 [{ 0 20 22 3} { 0 35 37 3} { 1 20 22 3}] []")
		}
	}
}

func TestAnOffsetMeansNothingWithoutItsPartition(t *testing.T) {
	t.Parallel()
	for columns, want := range map[string]string{
		"topic,partition,offset": "new_offsets 2 1 [{a 1 5 5 1} {b 0 6 6 1}] []",
		"topic,shard,offset":     "none",
	} {
		path := clitest.Write(t, "events.csv", "event_id,event_timestamp,"+columns+
			"\nx,2026-09-01,a,0,5\nx,2026-09-01,a,1,5\ny,2026-09-01,a,0,6\ny,2026-09-01,b,0,6\n")
		wantPatterns(t, clitest.Run(t, "audit", path, "--delivery-columns", columns, sunkNow, "--format", "json").Table(), want)
	}
}

func TestOffsetsInsideAConnectorsColumn(t *testing.T) {
	t.Parallel()
	const row = `{"event_id":"x","event_timestamp":"2026-09-01","kafkaData":{"topic":"a","partition":2,"offset":5}}` + "\n"
	path := clitest.Write(t, "events.jsonl", row+row)
	for _, flags := range [][]string{nil, {"--delivery-columns", "kafkaData"}} {
		run := clitest.Run(t, append([]string{"audit", path, sunkNow, "--format", "json"}, flags...)...)
		wantPatterns(t, run.Table(), "same_offsets 1 1 [{a 2 5 5 1}] []")
	}
}

func TestOneStampForAWholeLoadShowsNoRetries(t *testing.T) {
	t.Parallel()
	path := clitest.Write(t, "events.csv", "event_id,event_timestamp,loaded_at\n"+strings.Repeat("x,2026-09-01,2026-09-02\n", 3))
	wantPatterns(t, clitest.Run(t, "audit", path, "--arrival-column", "loaded_at", sunkNow, "--format", "json").Table(), "none")
}

func TestOneLoadOfAWholeTableIsNoRepeatedBatch(t *testing.T) {
	t.Parallel()
	text := "event_id,event_timestamp,load_id\n"
	for n := range 40 {
		row := fmt.Sprintf("e%d,2026-09-%02d,all\n", n, 1+n/4)
		text += row
		if n < 4 {
			text += row
		}
	}
	wantPatterns(t, clitest.Run(t, "audit", clitest.Write(t, "events.csv", text), sunkNow, "--format", "json").Table(), "none")
}

func TestAScanFindsPatterns(t *testing.T) {
	t.Parallel()
	wantPatterns(t, clitest.Run(t, "scan", sunkDatabase(t), sunkNow, "--format", "json").Table(), sunkPatterns...)
}

func TestAPatternIsToldAndNotRemembered(t *testing.T) {
	t.Parallel()
	hook, ledger := newChat(t), filepath.Join(t.TempDir(), "ledger.json")
	source := slices.Concat([]string{sunkDatabase(t), "--table", "events", "--from", "2026-09-08", "--to", "2026-09-08"}, sunkRule)
	run := func(command string, flags ...string) clitest.Result {
		return clitest.Run(t, slices.Concat(strings.Fields(command), source, flags)...)
	}
	const told = "A pattern in the rows, not proof: a load batch was repeated"
	run("audit", "--ledger", ledger, "--notify", hook.url).Want(1, told, `100% of the copies: load_id "rerun" repeats "load-14".`)
	hook.wantPost(t, "Cause: unknown. "+told)
	remembered, err := os.ReadFile(ledger)
	check(t, err)
	if strings.Contains(string(remembered), "rerun") {
		t.Errorf("the ledger has a row's value:\n%s", remembered)
	}
	run("audit", "--format", "markdown").Want(1, told, "Find why the load ran twice.").Without("Find the cause while there is evidence")
	run("audit", "--format", "html").Want(1, told)
	planOf(t, source).Want(0, told)
	run("prevent").Want(0, "Find why the load ran twice.")
}
