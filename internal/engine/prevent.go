package engine

import (
	"context"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Indexer is a Database that can enforce a unique index.
type Indexer interface {
	// UniqueIndex spells one that rejects copies, and takes every keyless row and every row with a new key. It builds nothing.
	// If there can be none, its error is of kind fault.Input and says why.
	UniqueIndex(ctx context.Context, source *sqlgen.Source, name string) (Index, error)
}

// Index is a unique index that a person can build.
type Index struct {
	SQL string
	// Columns names the columns or paths in which no two keyed rows may agree.
	Columns []string
	// Notes are sentences on how it is built, and on what it misses. Warnings are on how it could lose rows.
	Notes, Warnings []string
}

// Namer is a Database whose Sibling takes fewer names than a person may use for a table of their own.
type Namer interface {
	NameOf(ctx context.Context, text string) (sqlgen.Name, error)
}

// NameLimiter is a Database that would cut a longer name short, perhaps to that of another table.
type NameLimiter interface {
	// LongestName is in bytes.
	LongestName() int
}

// ViewTeller is a Database on which no view takes an INSERT.
type ViewTeller interface {
	IsView() bool
}
