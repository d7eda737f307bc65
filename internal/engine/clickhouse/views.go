package clickhouse

import (
	"context"
	"fmt"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const storedName = "(`(?:[^`\\\\]|\\\\.)+`|\\w+)"

// The server stores a view's query with each table under its full name.
var (
	tableRead   = regexp.MustCompile(`(?:FROM|JOIN|IN|,) \(?` + storedName + `\.` + storedName)
	tableFilled = regexp.MustCompile(` TO ` + storedName + `\.` + storedName)
)

// viewEntry is a view, with the part of its definition that comes before its columns.
type viewEntry struct {
	sqlgen.Name
	Engine, Head, Query string
}

func namesIn(pattern *regexp.Regexp, text string) (names []sqlgen.Name) {
	for _, match := range pattern.FindAllStringSubmatch(text, -1) {
		names = append(names, sqlgen.Name{Schema: unquote(match[1]), Table: unquote(match[2])})
	}
	return names
}

// Views implements engine.ViewCatalog.
func (e *Engine) Views(ctx context.Context, origin audit.Origin) (engine.Views, error) {
	s, err := e.connect(ctx, origin.Source, false)
	if err != nil {
		return engine.Views{}, err
	}
	defer s.Close()
	return s.Views(ctx)
}

// Views implements engine.ViewLister.
func (s *session) Views(ctx context.Context) (engine.Views, error) {
	views := engine.Views{Blind: "views on other servers", Parents: map[sqlgen.Name][]sqlgen.Name{}}
	entries, err := engine.Select[viewEntry](ctx, s, render("view_entries", ""))
	// fedBy gives, for a table, the materialized views that fill it. Whatever reads the table reads those.
	fedBy := map[sqlgen.Name][]sqlgen.Name{}
	for _, found := range entries {
		for _, target := range namesIn(tableFilled, found.Head) {
			fedBy[target] = append(fedBy[target], found.Name)
		}
	}
	for _, found := range entries {
		if shard, isDistributed := (entry{Engine: found.Engine, FullEngine: found.Query}).shardTable(); isDistributed {
			views.Parents[shard] = append(views.Parents[shard], found.Name)
			continue
		}
		view := found.describe()
		for _, read := range namesIn(tableRead, found.Query) {
			view.Reads = append(append(view.Reads, read), fedBy[read]...)
		}
		views.All = append(views.All, view)
	}
	return views, err
}

// describe gives no statement that empties a view's table, which often holds more history than its source does.
func (v viewEntry) describe() engine.View {
	view := engine.View{Name: v.Name, Materialized: v.Engine == "MaterializedView"}
	holder := "its own table"
	if targets := namesIn(tableFilled, v.Head); len(targets) > 0 {
		holder = targets[0].String()
	}
	switch {
	case !view.Materialized:
	case strings.Contains(v.Head, " REFRESH ") && !strings.Contains(v.Head, " APPEND"):
		view.Refresh = render("refresh_view", reference(v.Name))
	default:
		view.ByHand = fmt.Sprintf("It keeps in %s what it made of the copies, and neither a repair nor an undo changes that. "+
			"With inserts paused, build the affected days there again from its query. Keep the other days, which its source may no longer have.",
			holder)
	}
	return view
}
