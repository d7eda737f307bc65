package dbt

import (
	"bytes"
	"compress/gzip"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/fault"
)

func must[Value any](value Value, err error) Value {
	if err != nil {
		panic(err)
	}
	return value
}

func unzipped(name string) string {
	packed := must(os.ReadFile(filepath.Join("testdata", name+".json.gz")))
	return string(must(io.ReadAll(must(gzip.NewReader(bytes.NewReader(packed))))))
}

func saved(t *testing.T, content string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "given.json")
	if err := os.WriteFile(path, []byte(content), 0o600); err != nil {
		t.Fatal(err)
	}
	return path
}

func key(columns, evidence string) Key {
	return Key{Columns: strings.Split(columns, ","), Evidence: evidence}
}

func unique(column string) Key { return key(column, "dbt tests that "+column+" is unique.") }

func together(a, b string) Key {
	return key(a+","+b, "dbt tests that "+a+" and "+b+" are unique together.")
}

func where(k Key, sql string) Key {
	return Key{k.Columns, sql, strings.TrimSuffix(k.Evidence, ".") + " where " + sql + "."}
}

// inEveryVersion holds the tables of testdata/project by "schema.table". A table with no name must not be found.
var inEveryVersion = map[string]Table{
	"analytics.fct_orders":  {Name: "orders", Owner: "@ana", Keys: []Key{unique("order_id"), unique("invoice_no")}},
	"analytics.order_lines": {Name: "order_lines", Owner: "ana, ben", Keys: []Key{together("order_id", "line_no")}},
	"analytics_marts.daily_stock": {Name: "daily_stock", Owner: "Finance team", Keys: []Key{
		key("day,sku", "dbt has day and sku as the unique_key."),
	}},
	"analytics.customers": {Name: "customers", Keys: []Key{
		unique("Customer No"), unique("email"), where(unique("phone"), "deleted_at is null"),
	}},
	"analytics.visits": {Name: "visits", Keys: []Key{
		together("site", "visit_no"), together("device", "started_at"), together("cookie", "page"),
	}},
	"analytics.payments": {Name: "payments", Keys: []Key{
		key("provider,payment_no", "dbt declares provider and payment_no as the primary key."),
		key("receipt", "dbt declares that receipt is unique."),
	}},
	"analytics.prices_v1": {Name: "prices", Keys: []Key{unique("sku")}},
	"analytics.prices_v2": {Name: "prices", Keys: []Key{unique("price_id")}},
	"analytics.countries": {Name: "countries", LoadedAt: "seeded_at", Keys: []Key{unique("code"), unique("name")}},
	"history.customers_history": {Name: "customers_history", Keys: []Key{
		key("customer_id,dbt_valid_from", "dbt keeps this snapshot with one row for each customer_id and dbt_valid_from."),
		unique("dbt_scd_id"),
		where(unique("customer_id"), "dbt_valid_to is null"),
	}},
	"RAW.app_events": {Name: "app.events", Owner: "Platform", LoadedAt: "_loaded_at", Keys: []Key{unique("event_id")}},
	"raw.customers":  {Name: "app.customers", Owner: "crm@example.com", LoadedAt: "synced_at", Keys: []Key{together("Tenant Id", "id")}},
	".READINGS": {Name: "app.readings", Owner: "Platform", Keys: []Key{
		unique("reading_id"), where(together("sensor", "read_at"), "(sensor > 0) and (kind = 'a' or kind = 'b')"),
	}},
	"analytics.orders":  {},
	"analytics.steps":   {},
	"analytics.retired": {},
	"raw.fct_orders":    {},
	"billing.invoices":  {},
	".customers":        {},
}

var inRecentVersions = map[string]Table{
	"raw.clicks": {Name: "web.clicks", Owner: "Web", LoadedAt: "received_at", Keys: []Key{together("session_id", "click_no")}},
	"analytics.stock_history": {Name: "stock_history", Keys: []Key{
		key("shop,sku,since", "dbt keeps this snapshot with one row for each shop, sku and since."),
	}},
}

func checkTables(t *testing.T, manifest *Manifest, tables map[string]Table) {
	t.Helper()
	for name, want := range tables {
		schema, table, _ := strings.Cut(name, ".")
		got, found := manifest.Find(schema, table)
		if found != (want.Name != "") || !reflect.DeepEqual(got, want) {
			t.Errorf("%s: found %t\n got %+v\nwant %+v", name, found, got, want)
		}
	}
}

func TestManifestsThatDbtWrote(t *testing.T) {
	for _, name := range []string{"dbt-1.5-postgres", "dbt-1.10-postgres", "dbt-1.10-duckdb"} {
		t.Run(name, func(t *testing.T) {
			manifest := must(Read(saved(t, unzipped(name))))
			checkTables(t, manifest, inEveryVersion)
			if name != "dbt-1.5-postgres" {
				checkTables(t, manifest, inRecentVersions)
			}
		})
	}
}

func TestNoManifestFindsNothing(t *testing.T) {
	checkTables(t, nil, map[string]Table{"raw.events": {}})
}

func metadata(kind string) string {
	return `"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/` + kind + `/v6.json"}`
}

func TestUnusualManifest(t *testing.T) {
	content := `{"groups": null, "nodes": {
		"a": {"unique_id": "a", "resource_type": "model", "name": "upper", "schema": "s", "alias": "Ab", "meta": {"owner": 7}},
		"b": {"unique_id": "b", "resource_type": "model", "name": "lower", "schema": "s", "alias": "\"ab\""},
		"c": {"resource_type": "test", "attached_node": "a", "config": {"where": "at > {{ var('start') }}"},
			"test_metadata": {"name": "unique", "kwargs": {"column_name": "id"}}},
		"d": {"resource_type": "test", "attached_node": "a",
			"test_metadata": {"name": "unique_combination_of_columns", "kwargs": {"combination_of_columns": ["id", {}]}}},
		"e": {"resource_type": "test", "attached_node": "b", "config": {"enabled": false},
			"test_metadata": {"name": "unique", "kwargs": {"column_name": "id"}}}
		}, ` + metadata("manifest") + `}`
	checkTables(t, must(Read(saved(t, content))), map[string]Table{"s.Ab": {Name: "upper"}, "s.ab": {Name: "lower"}, "s.AB": {}})
}

func TestWrongFiles(t *testing.T) {
	manifest := unzipped("dbt-1.10-duckdb")
	for _, c := range []struct{ path, want string }{
		{saved(t, `{`+metadata("run-results")+`, "results": []}`), "is dbt's run_results.json, not its manifest; give the manifest.json"},
		{saved(t, `{`+metadata("catalog")+`, "nodes": {"a": {"columns": {}}}}`), "is dbt's catalog.json"},
		{saved(t, manifest[:len(manifest)/2]), "is cut short or damaged"},
		{saved(t, strings.TrimSuffix(manifest, "}\n")), "is cut short or damaged"},
		{saved(t, `{"name": "a web app"}`), "is not a dbt manifest; run `dbt parse`"},
		{saved(t, `[]`), "is not a dbt manifest"},
		{saved(t, ``), "is not a dbt manifest"},
		{"testdata/project/dbt_project.yml", "is not a dbt manifest"},
		{"testdata/project", "is a folder, and a file is needed; run `dbt parse`"},
		{"testdata/absent.json", "does not exist; run `dbt parse`"},
	} {
		_, err := Read(c.path)
		if fault.KindOf(err) != fault.Input || !strings.Contains(err.Error(), c.path+" "+c.want) {
			t.Errorf("got %v, want bad input that %s", err, c.want)
		}
	}
}
