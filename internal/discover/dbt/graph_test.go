package dbt

import "testing"

func TestGraphOfARealManifest(t *testing.T) {
	for _, version := range []string{"dbt-1.10-postgres", "dbt-1.5-postgres"} {
		m := must(Read(saved(t, unzipped(version))))
		history := m.Locate("shop", "history", "customers_history")
		if history.Kind != "snapshot" || len(history.Refs) != 1 || history.Refs[0] != m.Locate("", "analytics", "customers") || !m.DropsViews() {
			t.Errorf("%s: got %+v", version, history)
		}
		if seed := m.Locate("shop", "analytics", "countries"); seed.Kind != "seed" {
			t.Errorf("%s: a seed that is also a source is %+v", version, seed)
		}
		if m.Locate("eu", "billing", "invoices").Name != "eu.invoices" || m.Locate("shop", "billing", "invoices") != nil {
			t.Errorf("%s: the database does not tell tables apart", version)
		}
		if m.Locate("elsewhere", "analytics", "fct_orders").Selector != "orders" || m.Locate("eu", "analytics", "fct_orders") != nil {
			t.Errorf("%s: only a database that the project does not know stands for any", version)
		}
	}
}

func TestSelectorPicksOneModel(t *testing.T) {
	model := func(name, file string, fqn ...string) node {
		return node{Kind: "model", Name: name, Package: "shop", File: file, FQN: append([]string{"shop"}, fqn...)}
	}
	nodes := []node{
		model("alone", "models/alone.sql", "alone"),
		model("daily", "models/daily.sql", "daily"),
		model("archive", "models/daily/archive.sql", "daily", "archive"),
		model("shop", `models\shop.sql`, "shop"),
		model("prices", "models/prices_v1.sql", "prices", "v1"),
		model("prices", "models/prices_v2.sql", "prices", "v2"),
		model("a+", "models/a+.sql", "a+"),
	}
	for i, want := range []string{"alone", "package:shop,file:daily.sql", "archive", "package:shop,file:shop.sql",
		"package:shop,file:prices_v1.sql", "package:shop,file:prices_v2.sql", ""} {
		if got := nodes[i].selector(countWords(nodes)); got != want {
			t.Errorf("%s: got %q, want %q", nodes[i].File, got, want)
		}
	}
}

func TestExposureIsReachedThroughTheSemanticLayer(t *testing.T) {
	m := must(Read(saved(t, `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
		"nodes": {"a": {"unique_id": "model.a", "resource_type": "model", "name": "a"}},
		"exposures": {"d": {"unique_id": "d", "resource_type": "exposure", "owner": {"name": "Ana"}, "depends_on": {"nodes": ["c"]}}},
		"metrics": {"c": {"unique_id": "c", "resource_type": "metric", "depends_on": {"nodes": ["b", "gone"]}}},
		"semantic_models": {"b": {"unique_id": "b", "resource_type": "semantic_model", "depends_on": {"nodes": ["model.a"]}}}}`)))
	if exposure := m.Nodes()[1]; exposure.Owner != "Ana" || exposure.Reads[0].Reads[0].Reads[0] != m.Locate("", "", "a") {
		t.Errorf("got %+v", exposure)
	}
}
