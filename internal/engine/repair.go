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

// Restater is a Database that takes some checksums in another way than older plans did.
type Restater interface {
	// RestateChecksum returns the table's checksum if the stored one is an older one of the same rows, and else the stored one.
	RestateChecksum(ctx context.Context, table sqlgen.Table, stored string) (string, error)
}

// Writer is a database that can be changed.
type Writer interface {
	Database
	Runner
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
