package bigquery_test

import (
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/run"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// night is a table of 10 TB in 360 days, scaled down, that is audited each morning. Its rows have 208 bytes,
// of which the key has 38, the time 8 and the date 8.
type night struct {
	*user
	partition, ledger string
	now               time.Time
}

const (
	rowsADay  = 48
	byTime    = "DATE(event_timestamp)"
	byLoad    = "_PARTITIONDATE"
	byDate    = "on_date"
	mustPrune = " OPTIONS(require_partition_filter = true)"
)

func newNight(t testing.TB, partition string) *night {
	n := &night{user: newUser(t), partition: partition, ledger: filepath.Join(t.TempDir(), "ledger.json")}
	n.Inflate = 10_000_000_000_000 / (360 * rowsADay * 208)
	n.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP, on_date DATE, body STRING) " +
		"PARTITION BY " + partition)
	n.now = time.Date(2025, 10, 15, 6, 0, 0, 0, time.UTC)
	n.flow(360)
	return n
}

func (n *night) clock() string { return "TIMESTAMPTZ '" + n.now.Format(time.RFC3339) + "'" }

// insert adds rows that have all the columns, and the time at which each landed.
func (n *night) insert(query string) {
	landed := ""
	if strings.HasPrefix(n.partition, byLoad) {
		landed = ", IF(_buffered, NULL, date_trunc('day', _written)) AS _PARTITIONTIME"
	}
	n.Direct(`INSERT INTO "p.d.events" BY NAME SELECT *` + landed + " FROM (" + query + ")")
}

func (n *night) flow(days int) {
	n.insert(fmt.Sprintf(`SELECT %s + to_minutes(30 * n) AS event_timestamp, lpad(epoch(event_timestamp)::VARCHAR, 36, '0') AS event_id,
		event_timestamp::DATE AS on_date, repeat('x', 152) AS body, event_timestamp AS _written, false AS _buffered
		FROM range(%d) AS rows(n)`, n.clock(), days*rowsADay))
	n.now = n.now.AddDate(0, 0, days)
}

// replay writes a quarter of an old day again.
func (n *night) replay(ago int, buffered bool) {
	n.insert(fmt.Sprintf(`SELECT event_id, event_timestamp, on_date, body, %s - INTERVAL 1 MINUTE AS _written, %t AS _buffered
		FROM "p.d.events" WHERE on_date = DATE '%s' AND hour(event_timestamp) < 6`, n.clock(), buffered, audit.DateOf(n.now)-audit.Date(ago)))
}

// run returns what a nightly audit prints, and the bytes that it is billed.
func (n *night) run(code int, flags ...string) (string, int64) {
	n.Helper()
	n.newJobs()
	n.user.now = n.now.Format(time.RFC3339)
	output := n.want(code, "", slices.Concat([]string{"audit", source, "--changed-since", "36h", "--format", "json"}, flags)...)
	return output, billedFor(n.newJobs())
}

func (n *night) nightly(code int, flags ...string) audit.Table {
	n.Helper()
	output, _ := n.run(code, append(flags, "--ledger", n.ledger)...)
	return decode[audit.Result](n.user, output).Tables[0]
}

// nightBills are ratios to the least that a night could cost: the key and time of the rows of its 36 hours.
type nightBills struct{ alone, withLedger, streaming float64 }

func quietNights(t testing.TB, partition string) (bills nightBills) {
	n := newNight(t, partition)
	cheapest := float64(n.Inflate) * 1.5 * rowsADay * (38 + 8)
	ratio := func(flags ...string) float64 {
		priced, _ := n.run(0, append(flags, "--dry-run")...)
		output, billed := n.run(0, flags...)
		if table := decode[audit.Result](n.user, output).Tables[0]; table.Status != audit.StatusClean || table.Baseline == "" {
			t.Fatalf("a quiet night gave %+v, and skipped %v", table.Findings, table.Skipped)
		}
		if price := decode[run.Estimate](n.user, priced).Bytes; 4*billed < 3*price || 4*billed > 5*price {
			t.Errorf("%v was priced at %d bytes and billed %d", flags, price, billed)
		}
		return float64(billed) / cheapest
	}
	bills.alone = ratio()
	n.nightly(0)
	n.flow(1)
	bills.withLedger = ratio("--ledger", n.ledger)
	n.flow(1)
	waiting := map[bool]string{true: ", _PARTITIONTIME = NULL"}[partition == byLoad]
	n.Direct(`UPDATE "p.d.events" SET _buffered = true` + waiting + " WHERE _written >= " + n.clock() + " - INTERVAL 1 HOUR")
	bills.streaming = ratio("--ledger", n.ledger)
	return bills
}

var nightLayouts = map[string]string{"by time": byTime, "by ingestion": byLoad, "by another column": byDate}

func TestAQuietNightCostsLittleMoreThanItsRows(t *testing.T) {
	for name, partition := range nightLayouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			if b := quietNights(t, partition); b.alone > 3 || b.withLedger > 1.5 || b.streaming > 1.5 {
				t.Errorf("got %+v times the cheapest, want at most 3 alone and 1.5 with a ledger", b)
			}
		})
	}
}

func BenchmarkNightBill(b *testing.B) {
	for name, partition := range nightLayouts {
		b.Run(name, func(b *testing.B) {
			var bills nightBills
			for b.Loop() {
				bills = quietNights(b, partition)
			}
			b.ReportMetric(0, "ns/op")
			b.ReportMetric(bills.alone, "alone")
			b.ReportMetric(bills.withLedger, "with-ledger")
			b.ReportMetric(bills.streaming, "streaming")
		})
	}
}

func codesOf(findings []audit.Finding) string {
	var codes []string
	for _, f := range findings {
		codes = append(codes, fmt.Sprint(f.Code, " ", f.Count))
	}
	return strings.Join(codes, ", ")
}

// All of it must fit in the default cap.
func TestNightsFindWhatHappensToOldDays(t *testing.T) {
	for name, partition := range nightLayouts {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, partition+mustPrune)
			n.Inflate /= 3
			want := func(code int, findings, resolved string) {
				t.Helper()
				if table := n.nightly(code); codesOf(table.Findings) != findings || codesOf(table.Resolved) != resolved {
					t.Fatalf("got %+v and the resolved %+v, want %q and %q", table.Findings, table.Resolved, findings, resolved)
				}
			}
			want(0, "", "")
			n.flow(2)
			n.replay(20, false)
			want(1, "copies 12", "")
			n.flow(1)
			n.replay(5, true)
			want(1, "copies 24", "")
			// A delete need not move a partition's time.
			n.flow(1)
			n.Direct(`DELETE FROM "p.d.events" WHERE _written > event_timestamp OR on_date = DATE '2026-10-11'`)
			want(1, "silent_day 1", "copies 24")
		})
	}
}

func TestBufferedRowsOnOldDaysAreFoundOrNamed(t *testing.T) {
	n := newNight(t, byTime)
	n.replay(200, true)
	if table := n.nightly(0); codesOf(table.Findings) != "buffered_rows 12" {
		t.Errorf("within the default cap: got %+v", table.Findings)
	}
	if table := n.nightly(1, "--max-bytes-billed", "1TiB"); codesOf(table.Findings) != "copies 12" {
		t.Errorf("with room to look: got %+v", table.Findings)
	}
}

func TestATableThatNothingBoundsIsPricedAndAskedAbout(t *testing.T) {
	for name, change := range map[string]string{
		"every partition is written daily": "_written = TIMESTAMPTZ '2026-10-10'",
		"its times lie ahead by design":    "event_timestamp = event_timestamp + INTERVAL 30 DAY",
	} {
		n := newNight(t, byDate+mustPrune)
		n.Inflate /= 100
		n.Direct(`UPDATE "p.d.events" SET ` + change)
		n.user.now = n.now.Format(time.RFC3339)
		n.want(3, "requires a filter on on_date", "audit", source, "--last", "2d")
		n.want(0, "", "audit", source, "--last", "2d", "--where", "on_date > '2026-09-01'")
		if rows := n.audit(0, source, "--last", "2d", "--max-bytes-billed", "1TiB").Days[0].Rows; rows != rowsADay {
			t.Errorf("%s: it counted %d rows on a day", name, rows)
		}
	}
}

func TestAStoppedTableIsStaleByTheCatalogAlone(t *testing.T) {
	n := newNight(t, byTime)
	n.now = n.now.AddDate(0, 0, 10)
	n.user.now = n.now.Format(time.RFC3339)
	n.want(0, "longer than the table's rhythm explains", "scan", source[:len("bq://p.d")], "--changed-since", "36h")
	n.want(0, "price of a quiet night", "scan", source[:len("bq://p.d")], "--changed-since", "36h", "--dry-run")
	if billed := billedFor(n.newJobs()); billed > 1<<30 {
		t.Errorf("it was billed %d bytes", billed)
	}
}

func TestADryRunPricesEveryBilledTableOfAConfiguration(t *testing.T) {
	u := withEverything(t, "by its time")
	config := clitest.Write(t, "unreplay.yaml", "version: 1\ndefaults: {changed_since: 36h}\ntables:\n"+
		"- {name: one, source: '"+source+"'}\n- {name: gone, source: 'bq://p.d.gone'}\n- {name: two, source: '"+source+"'}\n")
	price := func(args ...string) run.Estimate {
		return decode[run.Estimate](u, u.want(0, "", append(args, "--config", config, "--dry-run", "--format", "json")...))
	}
	one, all := price("audit", "@one"), price("audit")
	if one.Bytes == 0 || all.Bytes != 2*one.Bytes || len(all.Unpriced) != 1 || all.Assumes == "" || len(u.newJobs()) > 0 {
		t.Errorf("one table is priced at %d bytes, and all at %d, without %q", one.Bytes, all.Bytes, all.Unpriced)
	}
}

func TestChangesFromBeforeTheLedgerAreAuditedWhenAskedFor(t *testing.T) {
	t.Parallel()
	n := newNight(t, byTime)
	n.replay(20, false)
	n.flow(3)
	n.nightly(0)
	n.flow(1)
	if table := n.nightly(1, "--changed-since", "5d"); codesOf(table.Findings) != "copies 12" {
		t.Errorf("got %+v", table.Findings)
	}
}

func TestADayThatIsDeletedIsMissedInEveryLayout(t *testing.T) {
	for _, partition := range []string{"TIMESTAMP_TRUNC(event_timestamp, MONTH)", "DATE_TRUNC(on_date, MONTH)", byLoad, byDate} {
		t.Run(partition, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, partition)
			n.Inflate = 1
			n.user.now = n.now.Format(time.RFC3339)
			n.audit(0, source, "--all", "--ledger", n.ledger)
			n.flow(1) // The month gains as many rows as it loses.
			n.Direct(`DELETE FROM "p.d.events" WHERE on_date = DATE '2026-10-02'`)
			if table := n.nightly(1); codesOf(table.Findings) != "silent_day 1" {
				t.Errorf("got %+v", table.Findings)
			}
		})
	}
}

func TestADayThatIsDeletedIsMissedWhereEveryPartitionIsWritten(t *testing.T) {
	t.Parallel()
	n := newNight(t, byDate)
	n.Inflate = 1
	const oneBucket = `UPDATE "p.d.events" SET on_date = DATE '2026-01-01';`
	n.Direct(oneBucket)
	n.user.now = n.now.Format(time.RFC3339)
	n.audit(0, source, "--all", "--ledger", n.ledger)
	n.flow(1)
	n.Direct(`DELETE FROM "p.d.events" WHERE on_date = DATE '2026-01-01' AND event_timestamp::DATE = DATE '2026-10-02';` + oneBucket)
	if table := n.nightly(1); codesOf(table.Findings) != "silent_day 1" {
		t.Errorf("got %+v", table.Findings)
	}
}

func TestBufferedRowsAreFoundInHoursAndMonths(t *testing.T) {
	for _, unit := range []string{"HOUR", "MONTH"} {
		t.Run(unit, func(t *testing.T) {
			t.Parallel()
			n := newNight(t, "TIMESTAMP_TRUNC(event_timestamp, "+unit+")")
			n.Inflate = 1
			n.Direct(`DELETE FROM "p.d.events" WHERE on_date < DATE '2026-09-01' OR event_timestamp > TIMESTAMPTZ '2026-10-08T12:00:00Z'`)
			n.replay(map[string]int{"HOUR": 20, "MONTH": 7}[unit], true)
			if table := n.nightly(1); !strings.HasPrefix(codesOf(table.Findings), "copies 12") {
				t.Errorf("got %+v", table.Findings)
			}
		})
	}
}

func TestARuleThatReturnsHasItsFindingsAgain(t *testing.T) {
	t.Parallel()
	n := newNight(t, byTime)
	n.Inflate = 1
	n.replay(20, false)
	n.Direct(`UPDATE "p.d.events" SET body = 'other' WHERE _written > event_timestamp`)
	n.nightly(1)
	n.flow(3)
	n.nightly(0, "--key", "event_id,body")
	n.flow(3)
	if table := n.nightly(1); codesOf(table.Findings) != "conflicts 12" {
		t.Errorf("got %+v", table.Findings)
	}
}
