// Package downstream works out what reads a table, what each of those needs once the table is right, and in which order.
// Engines and dbt only say who reads whom.
package downstream

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/dbt"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Patience bounds the reading of a catalog, as the audit is done by then and waits to be shown.
const Patience = time.Minute

// Finder reads each catalog and each manifest once, for all the tables of a run. Its zero value is ready to use, by one goroutine.
type Finder struct {
	manifests map[string]*dbt.Manifest
	graphs    map[graphKey]*graph
}

type graphKey struct {
	database string
	manifest *dbt.Manifest
}

// Manifest reads dbt's manifest.json. It is nil for an empty path.
func (f *Finder) Manifest(path string) (*dbt.Manifest, error) {
	if path == "" || f.manifests[path] != nil {
		return f.manifests[path], nil
	}
	manifest, err := dbt.Read(path)
	if f.manifests == nil {
		f.manifests = map[string]*dbt.Manifest{}
	}
	f.manifests[path] = manifest
	return manifest, err
}

// Subject is a table that has been audited.
type Subject struct {
	Driver engine.Driver
	Origin audit.Origin
	// Name has no schema for files, and no extension.
	Name sqlgen.Name
	// Manifest may be nil.
	Manifest *dbt.Manifest
	// Views, if set, is what the driver would list.
	Views *engine.Views
}

// Add gives a table with findings what reads it. It never fails: what it could not read is said in the table.
func (f *Finder) Add(ctx context.Context, table *audit.Table, subject Subject) {
	if table.Status != audit.StatusFindings {
		return
	}
	g := f.graphFor(ctx, subject)
	roots := g.roots(subject.Name)
	table.Downstream = advise(ctx, g, roots, hasRepeats(*table))
	table.DownstreamUnseen = slices.Concat(g.views.Unread, g.doubtsOfManifest(subject.Name), []string{g.neverSeen()})
}

// hasRepeats reports findings for which rows may be removed.
func hasRepeats(table audit.Table) bool {
	return slices.ContainsFunc(table.Findings, func(f audit.Finding) bool { return f.Code == "copies" || f.Code == "conflicts" })
}

func (f *Finder) graphFor(ctx context.Context, subject Subject) *graph {
	catalog, hasCatalog := subject.Driver.(engine.ViewCatalog)
	key := graphKey{manifest: subject.Manifest}
	if hasCatalog {
		key.database = catalog.OriginOf(subject.Origin, sqlgen.Name{}).Source
	}
	if g := f.graphs[key]; g != nil {
		return g
	}
	var views engine.Views
	var err error
	if subject.Views != nil {
		views = *subject.Views
	} else if hasCatalog {
		progress.Step(ctx, "Find what reads the table")
		limited, cancel := context.WithTimeout(ctx, Patience)
		defer cancel()
		views, err = catalog.Views(limited, subject.Origin)
	}
	if err != nil {
		views = engine.Views{Database: views.Database, Unread: []string{"The views could not be listed: " + explain(err) + "."}}
	}
	if f.graphs == nil {
		f.graphs = map[graphKey]*graph{}
	}
	g := newGraph(views, subject.Manifest)
	g.dropsUnseen = err != nil && subject.Manifest.DropsViews()
	f.graphs[key] = g
	return g
}

// explain keeps the cause of an engine's error. The advice after it is for an audit that failed.
func explain(err error) string {
	if errors.Is(err, context.DeadlineExceeded) {
		return "the time ran out"
	}
	cause, _, _ := strings.Cut(words.Scrub(err.Error()), "; ")
	return strings.TrimSuffix(cause, ".")
}

func (g *graph) doubtsOfManifest(table sqlgen.Name) []string {
	node := g.locate(table)
	switch {
	case g.manifest == nil:
		return nil
	case node == nil:
		return []string{"No one source or model of the dbt manifest is this table, so a model that names it without source() or ref() is missed."}
	case g.views.Database != "" && node.Database != "" && !strings.EqualFold(node.Database, g.views.Database):
		return []string{fmt.Sprintf("The dbt manifest was made for the database %s, and this is %s. Run dbt with the target that builds here.",
			node.Database, g.views.Database)}
	}
	return nil
}

func (g *graph) neverSeen() string {
	text := "Tables that jobs fill, exports and dashboards cannot be seen"
	if g.views.Blind != "" {
		text += ", nor can " + g.views.Blind
	}
	if g.manifest == nil {
		return text + ". With --dbt manifest.json, dbt's models, snapshots and exposures are listed."
	}
	return text + ", unless the dbt manifest has them."
}
