package cmd_test

import (
	"database/sql"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// inShop makes a working folder with shop.duckdb, whose clicks have copies, and the manifest of a project that reads them.
func inShop(t *testing.T, statements ...string) {
	t.Helper()
	t.Chdir(t.TempDir())
	db, err := sql.Open("duckdb", "shop.duckdb?autoinstall_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	defer db.Close()
	if _, err := db.Exec(clicks + ";" + strings.Join(statements, ";")); err != nil {
		t.Fatal(err)
	}
	const manifest = `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "adapter_type": "duckdb"},
	"sources": {"a": {"unique_id": "source.a", "resource_type": "source", "source_name": "app", "schema": "main", "name": "clicks"}},
	"nodes": {
	  "b": {"unique_id": "model.b", "resource_type": "model", "schema": "main", "name": "staged",
	    "config": {"materialized": "view"}, "depends_on": {"nodes": ["source.a"]}},
	  "c": {"unique_id": "model.c", "resource_type": "model", "schema": "main", "name": "daily",
	    "config": {"materialized": "incremental"}, "depends_on": {"nodes": ["model.b"]}}}}`
	if err := os.WriteFile("manifest.json", []byte(manifest), 0o600); err != nil {
		t.Fatal(err)
	}
}

func wantDependents(t *testing.T, table audit.Table, want ...string) {
	t.Helper()
	var got []string
	for _, d := range table.Downstream {
		got = append(got, d.Kind+" "+d.Name)
	}
	if !slices.Equal(got, want) || len(table.DownstreamUnseen) != 1 {
		t.Errorf("got %q, want %q; unseen: %q", got, want, table.DownstreamUnseen)
	}
}

func TestViewsOfDuckDBAreFoundAsItWouldResolveThem(t *testing.T) {
	inShop(t, "CREATE SCHEMA own", "CREATE SCHEMA bare", "CREATE TABLE own.clicks (n int)",
		`CREATE VIEW "a AS ""b""" ("c AS d") AS SELECT count(*) FROM CLICKS`, `CREATE VIEW chained AS FROM "a AS ""b"""`,
		"CREATE VIEW bare.falls_back AS FROM clicks", "CREATE VIEW own.by_catalog AS SELECT (SELECT count(*) FROM shop.main.clicks)",
		"CREATE VIEW in_step AS WITH clicks AS (FROM clicks) FROM clicks", "CREATE VIEW unioned AS SELECT 1 UNION SELECT tenant FROM shop.clicks",
		"CREATE VIEW pivoted AS PIVOT clicks ON tenant IN (0, 1) USING count(*)",
		"CREATE VIEW own.not_its_own AS FROM clicks", "CREATE VIEW not_hidden AS WITH clicks AS (SELECT 1) FROM clicks",
		"CREATE VIEW not_text AS SELECT 'FROM clicks' AS clicks")
	wantDependents(t, clitest.Run(t, "audit", "shop.duckdb", "--table", "clicks", "--format", "json").Want(1).Table(),
		"view bare.falls_back", `view main.a AS "b"`, "view main.chained", "view main.in_step", "view main.pivoted", "view main.unioned",
		"view own.by_catalog")
}

func TestEveryCommandListsTheSameDependents(t *testing.T) {
	inShop(t, "CREATE VIEW staged AS FROM clicks", "CREATE TABLE daily AS SELECT count(*) FROM staged", "CREATE VIEW top AS FROM daily")
	const plan = "dedupe plan shop.duckdb --table clicks --dbt manifest.json --plan-file plan.json"
	run := func(command string) clitest.Result { return clitest.Run(t, strings.Fields(command)...) }
	for _, table := range []audit.Table{
		run("audit shop.duckdb --table clicks --dbt manifest.json --format json").Table(),
		run("scan shop.duckdb --tables clicks --dbt manifest.json --write-config unreplay.yaml --format json").Table(),
		run("audit --format json").Table(),
		clitest.Decode[dedupe.Plan](run(plan + " --format json")).Audit,
	} {
		wantDependents(t, table, "model staged", "model daily", "view main.top")
	}
	for _, command := range []string{"audit shop.duckdb --table clicks --dbt manifest.json", "report plan.json --format table"} {
		shown := run(command)
		shown.Want(shown.Code, "loses any rows", "dbt build --select daily --full-refresh")
	}
	run("audit @main.clicks").Want(1, "--dbt manifest.json --plan-file")
	run("dedupe apply plan.json --yes").Want(0, "not right yet: daily.", "unreplay report plan.json")
	run("dedupe validate plan.json").Want(0)
}

func TestFilesAreFoundInAManifestByName(t *testing.T) {
	inShop(t, "COPY clicks TO 'clicks.csv'", "COPY clicks TO 'other.csv'")
	table := clitest.Run(t, "audit", "clicks.csv", "--dbt", "manifest.json", "--format", "json").Table()
	wantDependents(t, table, "model staged", "model daily")
	clitest.Run(t, "audit", "other.csv", "--dbt", "manifest.json").Want(1, "No one source or model of the dbt manifest is this table")
	clitest.Run(t, "audit", "other.csv").Want(1).Without("Unseen")
}

func TestBadManifestStopsARunBeforeAnyWork(t *testing.T) {
	inShop(t)
	config := clitest.Write(t, "unreplay.yaml",
		"version: 1\ndefaults: {dbt: none.json}\ntables: [{name: a, source: shop.duckdb, table: clicks}]")
	clitest.Run(t, "audit", "--config", config).Want(2, "none.json", "dbt parse")
	clitest.Run(t, "audit", "shop.duckdb", "--table", "clicks", "--dbt", "none.json").Want(2, "dbt parse")
	clitest.Run(t, "dedupe", "plan", "shop.duckdb", "--table", "clicks", "--dbt", "none.json").Want(2, "dbt parse")
	clitest.Run(t, "audit", "shop.duckdb", "--table", "clicks", "--dbt", "manifest.json", "--save", "manifest.json").Want(2, "would overwrite")
}
