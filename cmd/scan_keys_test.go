package cmd_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
)

// verdictCase is a table's query, and what a scan should say of it.
type verdictCase struct{ query, want string }

// checkVerdicts scans the tables together, and compares what describe says of each.
func checkVerdicts(t *testing.T, tables map[string]verdictCase, describe func(audit.Table) string) {
	t.Helper()
	statements := []string{macros}
	for name, table := range tables {
		statements = append(statements, "CREATE TABLE "+name+" AS "+table.query)
	}
	scanned := scan(t, newDatabase(t, statements...)).Tables
	if len(scanned) != len(tables) {
		t.Fatalf("got %d tables, want %d", len(scanned), len(tables))
	}
	for _, table := range scanned {
		if got, want := describe(table), tables[strings.TrimPrefix(table.Name, "main.")].want; got != want {
			t.Errorf("%s: got %q by %v, want %q: %v", table.Name, got, table.Key, want, table.Inferred)
		}
	}
}

func TestScanDatesASnapshotByItsOwnDay(t *testing.T) {
	t.Parallel()
	// The last snapshot is that of the day before the scan.
	stock := func(column string, items, days int, balance string) string {
		return fmt.Sprintf(`SELECT DATE '2026-10-01' - d::INT AS %s, 'I' || i AS item_id, %s AS balance,
			TIMESTAMP '2025-06-01' + to_seconds(dice(i, 'listed', 20000000)) AS listed_at
			FROM range(%d) AS a(i), range(%d) AS b(d) ORDER BY d DESC, i`, column, balance, items, days)
	}
	const steady, moving = "dice(i, 'v' || (d + i) // 9, 500)", "dice(i, 'v' || d, 90000) / 100"
	checkVerdicts(t, map[string]verdictCase{
		"small":                  {stock("snapshot_date", 20, 30, steady), "snapshot_date"},
		"unnamed":                {stock("c1", 20, 30, moving), "c1"},
		"two_days_in_the_sample": {stock("c1", 2000, 4, moving), "c1"},
		"one_day_in_the_sample":  {stock("c1", 3100, 4, steady), "c1"},
		"stopped":                {"FROM (" + stock("c1", 20, 40, steady) + ") WHERE c1 < '2026-09-22'", "c1 stale"},
		"one_day_twice": {"WITH s AS (" + stock("c1", 20, 30, steady) + ") FROM s UNION ALL FROM s WHERE c1 = '2026-09-20'",
			"c1 copies"},
		"a_schedule": {`SELECT 'L' || n AS loan_id, TIMESTAMP '2026-10-01' - to_hours(6 * n) AS signed_at,
			signed_at::DATE + 30 * m::INT AS due_on, dice(n, 'a', 900) AS amount FROM range(100) AS a(n), range(1, 13) AS b(m)`, "signed_at"},
		"a_forecast": {`SELECT 'R' || n AS run, DATE '2026-10-01' - n::INT AS issued_on, issued_on + ahead::INT AS target_day,
			dice(n, 'a' || ahead, 900) / 10 AS rain FROM range(40) AS a(n), range(1, 8) AS b(ahead)`, "issued_on"},
	}, func(table audit.Table) string {
		verdict := table.TimeColumn
		for _, f := range table.Findings {
			verdict += " " + f.Code
		}
		return verdict
	})
}

func TestScanReportsAnIDThatDifferentRowsShare(t *testing.T) {
	t.Parallel()
	// Of 1,000 events, one in every few has a second row, in which other is 1. The first copied of them are there again unchanged.
	rows := func(every, copied int, columns string) string {
		return fmt.Sprintf(`SELECT %s FROM range(1000) AS a(n), range(2) AS b(other), range(2) AS c(again)
			WHERE (other = 0 OR n %% %d = 1) AND (again = 0 OR (other = 0 AND n < %d)) ORDER BY again, other, n`, columns, every, copied)
	}
	const (
		customer  = "'C' || dice(n, 'c', 200) AS customer_id, "
		amount    = "dice(n, 'a' || other, 90000) / 100 AS amount, "
		sameTime  = "moment(n, 2000) AS created_at"
		laterTime = "moment(n + 30 * other, 2000) AS created_at"
		amended   = customer + amount + sameTime
		collided  = "'C' || dice(n, 'c' || other, 200) AS customer_id, " + amount + laterTime
		payment   = "'P' || n AS payment_id, "
		order     = "'O' || n AS order_id, "
	)
	checkVerdicts(t, map[string]verdictCase{
		"amended_payments":       {rows(20, 0, payment+amended), "payment_id: 50 shared, 0 copies"},
		"often_amended_payments": {rows(4, 0, payment+amended), "payment_id: 250 shared, 0 copies"},
		"collided_payments":      {rows(4, 0, payment+collided), "payment_id: 250 shared, 0 copies"},
		"replayed_payments":      {rows(100, 60, payment+collided), "payment_id: 10 shared, 60 copies, repair"},
		"replayed_payments_eu":   {rows(4, 60, payment+collided), "payment_id: 250 shared, 60 copies, repair"},
		"clicks":                 {rows(4, 0, "'E' || n AS event_id, "+collided), "event_id: 250 shared, 0 copies"},
		"ledger":                 {rows(20, 0, "'T' || n AS txn_ref, "+collided), "txn_ref: 50 shared, 0 copies"},
		"replayed_requests":      {rows(100, 60, "'H' || n AS host, "+collided), "host+created_at: 0 shared, 60 copies, repair"},
		// An order that returns to a state within its day has two equal rows, and neither is a copy.
		"returning_orders": {`SELECT 'O' || n AS order_id, ['paid', 'hold', 'paid'][1 + step] AS status, moment(n, 2000)::DATE AS day
			FROM range(1000) AS a(n), range(3) AS b(step) WHERE step = 0 OR n % 20 = 1`, "order_id: 50 shared, 50 copies"},

		"numbered_payments": {rows(20, 0, payment+"1 + other AS part, "+amended), ""},
		"updated_payments":  {rows(20, 0, payment+customer+amount+"moment(n + 30 * other, 2000) AS updated_at"), ""},
		"streamed_payments": {rows(20, 0, payment+"['I', 'U'][1 + other] AS op, "+amended), ""},
		"tracked_orders":    {rows(20, 0, order+customer+"['paid', 'sent'][1 + other] AS status, "+laterTime), ""},
		"order_items":       {rows(20, 0, order+"'S' || (dice(n, 's', 40) + other) AS sku, "+amended), ""},
		"basket_orders":     {rows(4, 0, order+"'S' || (dice(n, 's', 40) + other) AS sku, "+amended), ""},
		"refunds":           {rows(20, 0, order+customer+amount+laterTime), ""},
		"requests":          {rows(20, 0, "'H' || n AS host, "+collided), ""},
		"visits":            {rows(20, 0, "'U' || n AS user_id, '/p' || dice(n, 'p' || other, 90) AS page, "+amount+laterTime), ""},
	}, func(table audit.Table) string {
		var verdict, advice string
		for _, f := range table.Findings {
			if f.Code != "stale" {
				verdict = fmt.Sprintf("%s: %d shared, %d copies", strings.Join(table.Key, "+"), table.Totals.ConflictingKeys, table.Totals.Copies)
			}
			if strings.Contains(f.Command, "dedupe plan") {
				advice = ", repair"
			}
		}
		return verdict + advice
	})
}
