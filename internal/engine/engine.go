// Package engine is the contract between the audit and repair logic and a place where rows live.
//
// An engine supplies a dialect, runs statements and knows what it must refuse. What a copy, a
// conflict or a proof is belongs to sqlgen and queries/common. The contract is shaped by what the
// least obliging engine allows: only counts need come back, an audit creates nothing, no statement
// needs a row id unless the engine's own templates ask for one, and a transaction is one script.
package engine

import (
	"context"
	"errors"
	"os"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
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
	// For a row store it may add the row (part, 'row_ids', how many rows have a key that may repeat, sqlgen.Classification.RowIDs).
	Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]Row, bool, error)
}

// Runner runs scripts.
type Runner interface {
	// Run commits every step or none, though Setup steps may stand alone. A failed check comes back through
	// Script.Explain. If the error wraps ErrCommitUnknown, the script may yet commit; after any other it is over.
	Run(ctx context.Context, script sqlgen.Script) error
}

// Repairable is a Reader whose rows a repair may remove.
type Repairable interface {
	Reader
	// CheckRepair refuses, with an error of kind fault.Refused, if a repair could not keep its promises.
	CheckRepair(ctx context.Context) error
}

// Database is a table among others.
type Database interface {
	Repairable
	Name() sqlgen.Name
	// Pinned is an origin that opens this very table from any folder, whatever other tables are made.
	Pinned() audit.Origin
	// Warnings are what a user should weigh before repairing the table.
	Warnings(ctx context.Context) []string
	// Await returns once no earlier run can still commit, the announced job among them if there is one. Reads then see what they left.
	Await(ctx context.Context, job *dedupe.Job) error
	// Sibling reads a name that the user gave for a new table, which goes beside this one unless it says otherwise.
	Sibling(ctx context.Context, name string) (sqlgen.Name, error)
	// Lookup describes another table or view, or returns false if the name is free.
	Lookup(ctx context.Context, name sqlgen.Name) (sqlgen.Table, bool, error)
	// SizeOf measures another table, or returns false if the name is free. It is not billed, and its failure spoils no later query.
	SizeOf(ctx context.Context, name sqlgen.Name) (Size, bool, error)
}

// Size is what a table holds. Bytes is 0 where the engine does not say.
type Size struct {
	Rows, Bytes int64
	// Owner is as in sqlgen.Table.
	Owner string
}

// Writer is a database that can be changed.
type Writer interface {
	Database
	Runner
}

// Filed is a Reader whose rows lie in files.
type Filed interface {
	Paths() []string
	// Extents has an entry for each of the Paths.
	Extents(ctx context.Context) ([]sqlgen.Extent, error)
}

// Files is a set of files read as one table. Scripts that it runs touch only scratch tables.
type Files interface {
	Repairable
	Runner
	Filed
	// WriteSurvivors writes to path, in order, the rows that are not in sqlgen.RemovalTable.
	WriteSurvivors(ctx context.Context, path string) error
	// Reread reads a cleaned file so that its rows can be compared with the source's.
	// The notes say how its form differs.
	Reread(ctx context.Context, path string) (table sqlgen.Table, notes []string, err error)
	// ByHand says how a script could read the files and write cleanedPath.
	ByHand(ctx context.Context, cleanedPath string) (sqlgen.ByHand, error)

	// CheckRewrite takes the place of CheckRepair where some of the files are to be written again, each on its own.
	CheckRewrite(ctx context.Context, paths []string) error
	// Rewrite writes one file to out in its own form, less its rows that are in sqlgen.RemovalTable.
	Rewrite(ctx context.Context, file sqlgen.Extent, out *os.File) error
	// RereadAll reads other files in the place of these, so that their rows can be compared.
	RereadAll(ctx context.Context, files []fileset.File) (sqlgen.Table, error)
}

// ErrCommitUnknown marks an error that came while committing.
var ErrCommitUnknown = errors.New("the commit was not confirmed")

// ErrConstraint marks a change that one of the table's constraints or unique indexes rejected.
var ErrConstraint = errors.New("a constraint forbids it")

// BufferAdvice is the way forward when rows cannot be changed because they have only just been streamed.
const BufferAdvice = "stop whatever is writing copies and wait, usually 30 minutes and at most 90, or plan only the earlier days with --to"
