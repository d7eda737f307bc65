package postgres

import (
	"context"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Views implements engine.ViewCatalog. It reads only the system tables, so no lock on a user's table holds it up.
func (e *Engine) Views(ctx context.Context, origin audit.Origin) (views engine.Views, err error) {
	s, err := e.connect(ctx, origin.Source)
	if err != nil {
		return views, err
	}
	defer s.Close()
	views.Blind = "views that read through a function or from another database"
	views.Database, err = engine.SelectOne[string](ctx, s, "SELECT current_database()")
	if err != nil {
		return views, err
	}
	views.Parents, err = s.readParents(ctx)
	if err != nil {
		return views, err
	}
	rows, err := engine.Select[viewRow](ctx, s, sqlgen.Render(dialect{}, "views", struct{}{}))
	for i, row := range rows {
		if i == 0 || row.View != rows[i-1].View {
			views.All = append(views.All, e.newView(origin, row))
		}
		last := &views.All[len(views.All)-1]
		last.Reads = append(last.Reads, row.Reads)
	}
	return views, err
}

type viewRow struct {
	View     sqlgen.Name
	Kind     string
	IsFilled bool
	Reads    sqlgen.Name
}

func (e *Engine) newView(origin audit.Origin, row viewRow) engine.View {
	view := engine.View{Name: row.View, Materialized: row.Kind == "m", Bound: true}
	if view.Materialized && row.IsFilled {
		view.Refresh = "REFRESH MATERIALIZED VIEW " + dialect{}.Reference(row.View) + ";"
	}
	view.Restore = func(ctx context.Context) (string, error) { return e.restoreView(ctx, origin, row.View) }
	return view
}

func (s *session) readParents(ctx context.Context) (map[sqlgen.Name][]sqlgen.Name, error) {
	rows, err := engine.Select[struct{ Child, Parent sqlgen.Name }](ctx, s, sqlgen.Render(dialect{}, "parents", struct{}{}))
	parents := map[sqlgen.Name][]sqlgen.Name{}
	for _, row := range rows {
		parents[row.Child] = append(parents[row.Child], row.Parent)
	}
	return parents, err
}

// restoreView is asked for one view at a time, as reading a definition takes locks and is seldom needed.
func (e *Engine) restoreView(ctx context.Context, origin audit.Origin, name sqlgen.Name) (string, error) {
	s, err := e.connect(ctx, origin.Source)
	if err != nil {
		return "", err
	}
	defer s.Close()
	var d dialect
	statements, err := engine.Select[string](ctx, s, sqlgen.Render(d, "restore_view", d.Literal(d.Reference(name))))
	if err != nil || len(statements) == 0 {
		return "", err
	}
	return "BEGIN;\n" + strings.Join(statements, ";\n") + ";\nCOMMIT;", nil
}
