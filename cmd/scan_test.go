package cmd_test

import (
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strconv"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/warehouse"
)

// clicks has 60 events of two tenants, and a copy of 5 that are the first tenant's.
const clicks = `CREATE TABLE clicks AS
	SELECT 'e' || n % 60 AS event_id, TIMESTAMP '2026-09-01' + n % 60 * INTERVAL 1 HOUR AS event_timestamp,
	n % 60 // 30 AS tenant FROM range(65) AS numbers(n)`

func statuses(result audit.Result) map[string]audit.Status {
	byName := map[string]audit.Status{}
	for _, table := range result.Tables {
		byName[table.Name] = table.Status
	}
	return byName
}

func TestScanAdviceRemovesTheCopiesAndNothingElse(t *testing.T) {
	tables := warehouse.Generate(2, 8, 400)
	_, database := generate(t, tables)
	t.Chdir(t.TempDir())
	for _, table := range scan(t, database).Tables {
		if len(table.Findings) > 0 {
			// No generated name needs quotes.
			args := strings.Fields(table.Findings[0].Command)[1:]
			clitest.Run(t, append(args, "--quarantine-table", "removed_from_"+table.Name[len("main."):])...).Want(0)
			clitest.Run(t, "dedupe", "apply", args[slices.Index(args, "--plan-file")+1], "--yes").Want(0, "APPLIED")
		}
	}
	after := scan(t, database).Tables
	if len(after) != len(tables) {
		t.Fatalf("got %v, want no log and no quarantine among them", statuses(audit.Result{Tables: after}))
	}
	for _, made := range tables {
		table := after[slices.IndexFunc(after, func(table audit.Table) bool { return table.Name == "main."+made.Name })]
		if len(table.Findings) > 0 || table.Totals.Rows != made.Rows-made.Copies {
			t.Errorf("%s has %d rows and %v, want %d", made.Name, table.Totals.Rows, table.Findings, made.Rows-made.Copies)
		}
	}
}

func TestWrittenConfigGivesTheCountsOfTheScan(t *testing.T) {
	t.Parallel()
	folder, database := generate(t, warehouse.Generate(3, 8, 400))
	for _, source := range []string{folder, database} {
		config := filepath.Join(t.TempDir(), "unreplay.yaml")
		scanned := scan(t, source, "--write-config", config)
		scanned.Tables = slices.DeleteFunc(scanned.Tables, func(table audit.Table) bool { return table.Status == audit.StatusUnchecked })
		audited := clitest.Decode[audit.Result](clitest.Run(t, "audit", "--config", config, "--format", "json").Want(1))
		for i, table := range scanned.Tables {
			if got := audited.Tables[i]; got.Name != table.Name || got.Totals != table.Totals {
				t.Errorf("%s has %+v, and the scan gave %s %+v", got.Name, got.Totals, table.Name, table.Totals)
			}
		}
		clitest.Run(t, "scan", source, "--write-config", config).Want(2, "never overwrites")
	}
}

func TestScanGoesOnPastAwkwardTables(t *testing.T) {
	t.Parallel()
	var wide []string
	for i := range 1598 {
		wide = append(wide, "n % 7 AS c"+strings.Repeat("x", i/26)+string(rune('a'+i%26)))
	}
	database := newDatabase(t, clicks,
		"CREATE TABLE empty (id INT)", "CREATE VIEW seen AS FROM clicks", `CREATE SCHEMA "a.b"`,
		`CREATE TABLE "a.b"."it's ""odd""" AS SELECT DISTINCT * FROM clicks`,
		"CREATE TABLE wide AS SELECT 'e' || n AS event_id, now() AS at, "+strings.Join(wide, ", ")+" FROM range(20) AS numbers(n)")
	want := map[string]audit.Status{
		"main.clicks": audit.StatusFindings, "main.empty": audit.StatusUnchecked, "main.wide": audit.StatusClean,
		`a.b.it's "odd"`: audit.StatusClean,
	}
	if got := statuses(scan(t, database)); !reflect.DeepEqual(got, want) {
		t.Errorf("got %v, want %v", got, want)
	}
	clitest.Run(t, "scan", database, "--exclude", "wide").
		Want(1, "Summary 3 tables: 1 with copies (5 in all), 1 unchecked and 1 clean.", "main.clicks 5 7.7% 2026-09-01 event_id high")
	clitest.Run(t, "scan", database, "--tables", "empty").Want(0, "UNCHECKED", "there are no rows")
	clitest.Run(t, "scan", database, "--tables", "clickz").Want(2, "main.clicks")
	for _, format := range []string{"markdown", "junit", "csv"} {
		clitest.Run(t, "scan", database, "--tables", "empty,clicks", "--format", format).Want(1, "main.clicks", "there are no rows")
	}
}

func TestScanOfAFolderListsWhatItCannotRead(t *testing.T) {
	t.Parallel()
	folder := filepath.Dir(clitest.Write(t, "events.csv", "event_id,n\na,1\na,1\nb,2\n"))
	if err := os.WriteFile(filepath.Join(folder, "old.avro"), []byte("Obj\x01"), 0o600); err != nil {
		t.Fatal(err)
	}
	clitest.Run(t, "scan", folder).Want(1, "1 with copies", "UNCHECKED old.avro", "Avro")
}

func TestWhereLimitsAnAuditAndIsRefusedByAPlan(t *testing.T) {
	t.Parallel()
	secondTenant := "a,1\n"
	for i := range 29 {
		secondTenant += strconv.Itoa(i) + ",1\n"
	}
	file := clitest.Write(t, "clicks.csv", "event_id,tenant\na,0\na,0\n"+secondTenant)
	for _, source := range [][]string{{newDatabase(t, clicks), "--table", "clicks"}, {file}} {
		run := func(command, where string) clitest.Result {
			return clitest.Run(t, slices.Concat(strings.Fields(command), source, []string{"--where", where})...)
		}
		run("audit", "tenant = '1' -- the second").Want(0, "CLEAN", "30 rows", "tenant = '1'")
		run("audit", "tenant = '0'").Want(1, "takes no --where").Without("dedupe plan")
		run("audit", "tenants = 0").Want(2, "--where")
		run("audit", "true); DROP TABLE clicks; SELECT (1").Want(2, "--where")
		run("dedupe plan", "tenant = '0'").Want(2, "--where")
	}
}

func TestScanTakesKeysAndOwnersFromDbt(t *testing.T) {
	t.Parallel()
	packed, err := os.Open("../internal/discover/dbt/testdata/dbt-1.10-duckdb.json.gz")
	if err != nil {
		t.Fatal(err)
	}
	defer packed.Close()
	unpacked, err := gzip.NewReader(packed)
	if err != nil {
		t.Fatal(err)
	}
	manifest, err := io.ReadAll(unpacked)
	if err != nil {
		t.Fatal(err)
	}
	database := newDatabase(t, "CREATE SCHEMA analytics",
		// Only dbt can say that two rows of one order are a fault, as they look like its lines.
		"CREATE TABLE analytics.fct_orders AS SELECT n // 2 AS order_id, n % 2 AS part FROM range(40) AS numbers(n)",
		`CREATE TABLE analytics.customers AS SELECT * FROM
			(VALUES ('1', NULL, 'a'), ('1', DATE '2026-01-01', 'b'), ('2', NULL, 'c')) AS listed(phone, deleted_at, name)`)
	clitest.Run(t, "scan", database, "--tables", "fct_orders").Want(0, "CLEAN")
	tables := scan(t, database, "--dbt", clitest.Write(t, "manifest.json", string(manifest))).Tables
	customers, orders := tables[0], tables[1]
	if orders.Owner != "@ana" || orders.Inferred.Confidence != audit.ConfidenceDeclared || orders.Totals.ConflictingKeys != 20 {
		t.Errorf("orders: got %+v", orders)
	}
	if customers.Where != "deleted_at is null" || customers.Status != audit.StatusClean || customers.Totals.Rows != 2 {
		t.Errorf("customers: got %s where %s, with %+v", customers.Status, customers.Where, customers.Totals)
	}
	clitest.Run(t, "scan", database, "--dbt", clitest.Write(t, "manifest.json", "{}")).Want(2, "manifest")
}
