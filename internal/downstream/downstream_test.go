package downstream_test

import (
	"context"
	"encoding/json"
	"fmt"
	"math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/downstream"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// thing lies in the schema s. Its kind is how dbt materializes it, or one of those below. It reads a name that starts with + as a source.
type thing struct {
	name, kind string
	reads      []string
}

const (
	plainView  = "plain view"
	storedView = "stored view"
	protected  = "protected"
)

func (t thing) isDBTs() bool   { return t.kind != plainView && t.kind != storedView }
func (t thing) isStored() bool { return t.kind == storedView || t.kind == "materialized_view" }
func (t thing) isView() bool   { return t.isStored() || t.kind == plainView || t.kind == "view" }

// warehouse has the table events, and things that each come after what they read.
type warehouse struct {
	engine.DatabaseDriver
	things []thing
	// drops makes it drop views as PostgreSQL does.
	drops bool
}

func parse(drops bool, lines ...string) warehouse {
	w := warehouse{drops: drops}
	for _, line := range lines {
		parts := strings.Split(line, ": ")
		w.things = append(w.things, thing{parts[0], parts[1], strings.Fields(parts[2])})
	}
	return w
}

func (w warehouse) find(name string) thing {
	for _, t := range w.things {
		if t.name == strings.TrimPrefix(name, "+") {
			return t
		}
	}
	return thing{name: "events", kind: plainView}
}

// relations is what a thing's SQL names, once ephemeral models have been written out.
func (w warehouse) relations(t thing) (names []string) {
	for _, read := range t.reads {
		if parent := w.find(read); parent.kind == "ephemeral" {
			names = append(names, w.relations(parent)...)
		} else {
			names = append(names, parent.name)
		}
	}
	return names
}

func (warehouse) OriginOf(origin audit.Origin, _ sqlgen.Name) audit.Origin { return origin }

func (w warehouse) Views(context.Context, audit.Origin) (views engine.Views, _ error) {
	views.Database = "db"
	for _, t := range w.things {
		view := engine.View{Name: sqlgen.Name{Schema: "s", Table: t.name}, Materialized: t.isStored(), Bound: w.drops}
		view.Restore = func(context.Context) (string, error) { return "CREATE " + t.name, nil }
		if t.isStored() {
			view.Refresh = "REFRESH " + t.name
		}
		for _, name := range w.relations(t) {
			view.Reads = append(view.Reads, sqlgen.Name{Schema: "s", Table: name})
		}
		if t.isView() {
			views.All = append(views.All, view)
		}
	}
	return views, nil
}

func (w warehouse) isSource(read string) bool { return read[0] == '+' || !w.find(read).isDBTs() }

func (w warehouse) manifest() map[string]any {
	type object = map[string]any
	nodes, sources, exposures := object{}, object{}, object{}
	for _, t := range w.things {
		var parents []string
		for _, read := range t.reads {
			id := "model." + read
			if name := w.find(read).name; w.isSource(read) {
				id = "source." + name
				sources[id] = object{"unique_id": id, "resource_type": "source", "source_name": "app", "database": "db", "schema": "s", "name": name}
			}
			parents = append(parents, id)
		}
		config := object{"materialized": t.kind}
		if t.kind == protected {
			config = object{"materialized": "incremental", "full_refresh": false}
		}
		node := object{"unique_id": "model." + t.name, "resource_type": "model", "database": "db", "schema": "s", "name": t.name,
			"config": config, "depends_on": object{"nodes": parents}, "owner": object{"email": "ana@example.com"}}
		switch {
		case t.kind == "exposure":
			node["resource_type"], exposures[t.name] = t.kind, node
		case t.kind == "snapshot":
			node["resource_type"], nodes[t.name] = t.kind, node
		case t.isDBTs():
			nodes[t.name] = node
		}
	}
	metadata := object{"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"}
	return object{"metadata": metadata, "nodes": nodes, "sources": sources, "exposures": exposures}
}

func (w warehouse) dependents(t *testing.T, finding string) []audit.Dependent {
	t.Helper()
	path := filepath.Join(t.TempDir(), "manifest.json")
	text, _ := json.Marshal(w.manifest())
	if err := os.WriteFile(path, text, 0o600); err != nil {
		t.Fatal(err)
	}
	var finder downstream.Finder
	manifest, err := finder.Manifest(path)
	if err != nil {
		t.Fatal(err)
	}
	table := audit.Table{Status: audit.StatusFindings, Findings: []audit.Finding{{Code: finding}}}
	finder.Add(t.Context(), &table, downstream.Subject{Driver: w, Name: sqlgen.Name{Schema: "s", Table: "events"}, Manifest: manifest})
	return table.Downstream
}

func selected(command string) []string {
	models, _, _ := strings.Cut(strings.TrimPrefix(command, "dbt build --select "), " --")
	return strings.Fields(models)
}

func TestActions(t *testing.T) {
	for name, c := range map[string]struct {
		warehouse
		finding, want string
	}{
		"one build, through views and ephemeral models": {
			parse(false, "v: view: events", "e: ephemeral: v", "i: incremental: e", "w: view: i", "t: table: w", "board: exposure: t"), "copies",
			"v none, e none, i rebuild [i t], w none, t rebuild [i t], board tell"},
		"a stored view over a model over a stored view": {
			parse(false, "z: stored view: events", "m: table: z", "a: stored view: m"), "copies",
			"s.z refresh [REFRESH z], m rebuild [m], s.a refresh [REFRESH a]"},
		"views that go with a model": {
			parse(true, "m: table: events", "e: ephemeral: m", "v: view: e", "a: stored view: v"), "copies",
			"m rebuild [m v], e none, v rebuild [m v], s.a refresh [CREATE a REFRESH a]"},
		"dbt's materialized view is only refreshed": {parse(true, "m: materialized_view: events"), "copies", "m refresh [REFRESH m]"},
		"dbt does not order a model that is read as a source": {
			parse(false, "b: table: events", "a: table: +b"), "copies", "b rebuild [b], a rebuild [a]"},
		"what keeps history is left to a person, with all that only it feeds": {
			parse(false, "h: snapshot: events", "k: protected: events", "c: by_period: events", "x: table: h", "y: table: k events"), "conflicts",
			"c tell, h tell, k tell, x tell, y rebuild [y]"},
		"a name that cannot be selected": {parse(false, "a b: table: events"), "copies", "a b tell"},
		"no rebuild without rows to remove": {
			parse(false, "m: incremental: events", "v: stored view: events"), "possible_copies", "m tell, s.v refresh [REFRESH v]"},
		"models that read their own rows": {
			parse(false, "a: view: events +b", "b: incremental: a", "c: table: events +c"), "copies", "b tell, a none, c tell"},
	} {
		var got []string
		for _, d := range c.dependents(t, c.finding) {
			got = append(got, strings.TrimSuffix(fmt.Sprint(d.Name, " ", d.Action, " ", selected(d.Command)), " []"))
		}
		if strings.Join(got, ", ") != c.want {
			t.Errorf("%s: got %s\nwant %s", name, strings.Join(got, ", "), c.want)
		}
	}
}

func randomWarehouse(random *rand.Rand) warehouse {
	kinds := []string{plainView, storedView, "view", "table", "incremental", "ephemeral", "materialized_view"}
	w := warehouse{drops: true}
	for _, number := range random.Perm(10) {
		t := thing{name: fmt.Sprint("t", number), kind: kinds[random.IntN(len(kinds))]}
		for range 1 + random.IntN(2) {
			read := "events"
			if i := random.IntN(len(w.things) + 1); i < len(w.things) && (t.isDBTs() || w.things[i].kind != "ephemeral") {
				read = w.things[i].name
			}
			if w.find(read).kind != "ephemeral" && random.IntN(4) == 0 {
				read = "+" + read
			}
			t.reads = append(t.reads, read)
		}
		w.things = append(w.things, t)
	}
	return w
}

// trial plays commands on a warehouse whose events have just been repaired.
type trial struct {
	warehouse
	mended, dropped map[string]bool
}

// readsRight reports that all which a thing reads exists and is right.
func (tr trial) readsRight(t thing) bool {
	return !slices.ContainsFunc(tr.relations(t), func(name string) bool { return !tr.isRight(tr.find(name)) })
}

func (tr trial) isRight(t thing) bool {
	if t.isStored() || t.kind == "table" || t.kind == "incremental" {
		return tr.mended[t.name] && !tr.dropped[t.name]
	}
	return tr.readsRight(t) && !tr.dropped[t.name]
}

func (tr trial) drop(name string) {
	tr.dropped[name] = true
	for _, t := range tr.things {
		if t.isView() && slices.Contains(tr.relations(t), name) {
			tr.drop(t.name)
		}
	}
}

// build takes the worst order that dbt could: the last thing first, after those that it refers to.
func (tr trial) build(t thing, models []string, done map[string]bool) {
	if done[t.name] {
		return
	}
	done[t.name] = true
	for _, read := range t.reads {
		if !tr.isSource(read) {
			tr.build(tr.find(read), models, done)
		}
	}
	if slices.Contains(models, t.name) {
		tr.drop(t.name)
		tr.dropped[t.name], tr.mended[t.name] = false, tr.readsRight(t)
	}
}

func TestCommandsMendAnyWarehouse(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 400 {
		tr := trial{randomWarehouse(random), map[string]bool{}, map[string]bool{}}
		dependents := tr.dependents(t, "copies")
		ran := map[string]bool{}
		for _, d := range dependents {
			subject := tr.find(strings.TrimPrefix(d.Name, "s."))
			if strings.Contains(d.Command, "CREATE") {
				tr.dropped[subject.name] = !tr.readsRight(subject)
			}
			if strings.Contains(d.Command, "REFRESH") {
				tr.mended[subject.name] = tr.readsRight(subject)
			}
			if d.Action == "rebuild" && !ran[d.Command] {
				ran[d.Command] = true
				done := map[string]bool{}
				for _, model := range slices.Backward(tr.things) {
					if slices.Contains(selected(d.Command), model.name) {
						tr.build(model, selected(d.Command), done)
					}
				}
			}
		}
		if len(dependents) != len(tr.things) || slices.ContainsFunc(tr.things, func(t thing) bool { return !tr.isRight(t) }) {
			t.Fatalf("%v\nis not mended by\n%v", tr.things, dependents)
		}
	}
}
