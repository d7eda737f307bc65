// Package engine is the contract between the audit and repair logic and a place where rows live.
//
// An engine supplies a dialect, runs statements and knows what it must refuse. What a copy, a
// conflict or a proof is belongs to sqlgen and queries/common. The contract is shaped by what the
// least obliging engine allows: only counts need come back, an audit creates nothing, no statement
// needs a row id unless the engine's own templates ask for one, and a transaction is one script.
package engine

import (
	"context"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Querier runs queries.
type Querier interface {
	// Query runs one SELECT. Cancelling ctx stops it in the engine.
	Query(ctx context.Context, sql string) ([]Row, error)
}

// Reader reads one table.
type Reader interface {
	Querier
	Table() sqlgen.Table
	// Notes are what a user should know about how the rows are read.
	Notes() []string
	Close() error
}

// Metered is a Reader on which statements cost money.
type Metered interface {
	// Estimate and EstimateScript return the bytes that would be billed, at most. They bill nothing.
	Estimate(ctx context.Context, sql string) (int64, error)
	EstimateScript(ctx context.Context, script sqlgen.Script) (int64, error)
	// Allowance is the bytes that are left of the run's cap.
	Allowance() int64
}

// Sparse is a Reader that may hold keys and payloads only for the rows whose key's hash repeats.
type Sparse interface {
	// Fill must come before a query that reads them for the other keyed rows of some days.
	Fill(ctx context.Context, source *sqlgen.Source, days sqlgen.Days) error
}

// Incomplete is a Reader that may have left some of its source unread.
type Incomplete interface {
	// Unread lists the files that may hold rows and were not read.
	Unread() []string
}

// Suggester is a Reader that learns only once it is open what Location.CleanedFile should be.
type Suggester interface {
	// CleanedFile is empty if the location's will do.
	CleanedFile() string
}

// Previewer is a Reader that can give its first rows for nothing, where a query would be billed.
type Previewer interface {
	// Preview gives at most limit rows, with times in ISO form and nested values as JSON.
	Preview(ctx context.Context, limit int) (names []string, rows []Row, err error)
}

// Sampler is a Reader that can give some of a column's values for nothing, where a query would be billed for them all.
type Sampler interface {
	// Sample returns a table of values from all over this one, under the column's name, or false if it cannot.
	Sample(ctx context.Context, column sqlgen.Column) (sqlgen.Table, bool)
}

// Surveyor is a Reader with a quicker way to the rows of Source.Survey than its SQL.
type Surveyor interface {
	// Survey returns false if the quicker way does not suit the source.
	// It may add the row (part, 'later_rows', sqlgen.Classification.LaterRows), and after its 'repeat' rows
	// the row (part, 'row_ids', how many rows have a key that may repeat, sqlgen.Classification.RowIDs).
	Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]Row, bool, error)
}

// Filed is a Reader whose rows lie in files.
type Filed interface {
	Paths() []string
	// Extents has an entry for each of the Paths.
	Extents(ctx context.Context) ([]sqlgen.Extent, error)
}
