package engine

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// ViewCatalog is a DatabaseDriver whose catalog says what each view reads.
type ViewCatalog interface {
	DatabaseDriver
	// Views describes every view of the database or project that an origin lies in. It is not billed.
	Views(ctx context.Context, origin audit.Origin) (Views, error)
}

// ViewLister is a Reader that can give its ViewCatalog's answer, and so spare a second connection.
type ViewLister interface {
	Views(ctx context.Context) (Views, error)
}

// Views is what a catalog says of its views.
type Views struct {
	// Database is the name of the database or project.
	Database string
	All      []View
	// Parents gives, for a partition or an heir, the tables that show its rows too.
	Parents map[sqlgen.Name][]sqlgen.Name
	// Unread says, in sentences, which views could not be read.
	Unread []string
	// Blind names the views that this catalog never shows, as in "views in other projects".
	Blind string
}

// View is a view, or a materialized one.
type View struct {
	sqlgen.Name
	// Reads may name tables that do not exist.
	Reads []sqlgen.Name
	// Refresh is the statement that brings a materialized view up to date. It is empty for one that stores no rows.
	Refresh string
	// ByHand takes its place where no statement can, and says in sentences what a person must do.
	ByHand string
	// Materialized is set even if it has never been filled.
	Materialized bool
	// Bound is set if the view is dropped or broken when something that it reads is replaced.
	Bound bool
	// Restore, if set, gives SQL that makes a bound view again as it is now, though with no rows. That is harmless where the view
	// still exists. It is empty if some of the view would be lost.
	Restore func(ctx context.Context) (string, error)
}
