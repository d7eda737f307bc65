package engine

import (
	"context"
	"errors"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Driver is one kind of source. One that has only these methods can be audited, and not repaired.
type Driver interface {
	About() About
	// Recognizes reports whether a source is of this kind. It does not connect.
	Recognizes(source string) bool
	// Takes reports whether a setting that suits only some sources, such as "table", applies to this one.
	Takes(source, setting string) bool
	// Locate checks an origin as far as it can without connecting.
	Locate(origin audit.Origin) (Location, error)
	// Tables lists the tables of the database, dataset or folder that an origin names. It leaves out views, partitions and our own tables.
	Tables(ctx context.Context, origin audit.Origin) ([]Listed, error)
	// Open opens one table read-only. It is given the rule, as text is parsed only into the columns that the rule names.
	Open(ctx context.Context, origin audit.Origin, rule audit.Rule) (Reader, error)
}

// Listed is one table of a database, dataset or folder.
type Listed struct {
	// Name has no schema in a folder.
	sqlgen.Name
	Origin audit.Origin
	// Failure, if set, is why it cannot be scanned. The entry may stand for tables that could not be listed.
	Failure error
}

// WithoutOurs leaves out the logs, and the quarantines that they name. One whose log cannot be read is scanned like any table.
func WithoutOurs(tables []Listed, readLog func(log sqlgen.Name) ([]sqlgen.Name, error)) []Listed {
	var quarantines []sqlgen.Name
	for _, table := range tables {
		if table.Table == sqlgen.LogTable {
			named, _ := readLog(table.Name)
			quarantines = append(quarantines, named...)
		}
	}
	return slices.DeleteFunc(tables, func(table Listed) bool { return table.IsOurs() || slices.Contains(quarantines, table.Name) })
}

// About describes a driver.
type About struct {
	Name string
	// Form says how its sources are written, to follow the word "give".
	Form string
	// PasswordAdvice says where a password goes, if its sources need one.
	PasswordAdvice string
	// DefaultDays, unless 0, is how far back an audit reads if it is given no range.
	DefaultDays int
	// AtOnce is how many of its tables a scan may read at the same time, if that is more than one.
	AtOnce int
	// HasOwnEngines is set if its users query it with other engines than the one that we read it with.
	HasOwnEngines bool
	// Unavailable says why this build cannot use the driver.
	Unavailable error
}

// Location is what a source's spelling says about it.
type Location struct {
	// Name is what reports call the table.
	Name string
	// Project is the Google Cloud project that it lies in, if any.
	Project string
	// CleanedFile is a name to suggest for the repair of files.
	CleanedFile string
}

// ErrUnknownSource marks a source that was not understood. It must not be shown, as there is no telling where in it a password is.
var ErrUnknownSource = errors.New("the source was not understood")

// DatabaseDriver repairs tables in place.
type DatabaseDriver interface {
	Driver
	// OpenTable opens a table read-only.
	OpenTable(ctx context.Context, origin audit.Origin) (Database, error)
	OpenTableToWrite(ctx context.Context, origin audit.Origin) (Writer, error)
	// NamesTable reports whether an origin names one table, and not a whole database, dataset or project. It does not connect.
	NamesTable(origin audit.Origin) bool
	// Logs lists the logs of repairs in the database, dataset or project that an origin names.
	Logs(ctx context.Context, origin audit.Origin) ([]Listed, error)
	// OriginOf returns the origin of a table in the same database or project as another origin.
	OriginOf(other audit.Origin, table sqlgen.Name) audit.Origin
}

// FilesDriver repairs by writing a cleaned file, or by writing files again.
type FilesDriver interface {
	Driver
	// OpenToRepair reads every row whole, so that it can be checksummed.
	OpenToRepair(ctx context.Context, origin audit.Origin, rule audit.Rule) (Files, error)
	// OpenSet is OpenToRepair for the files given, whatever the origin's source now holds.
	OpenSet(ctx context.Context, origin audit.Origin, rule audit.Rule, set fileset.Set) (Files, error)
}

// Scanner is a Driver that opens tables in another way for a scan, such as all on one connection.
type Scanner interface {
	// ForScan returns a driver for the origin's tables. The caller must call release.
	ForScan(ctx context.Context, origin audit.Origin) (scanning Driver, release func(), err error)
}

// SecretKeeper is a Driver whose sources may hold a password.
type SecretKeeper interface {
	// Admit keeps the password, and returns the source without it. Only that form may be shown, saved or opened.
	Admit(source string) (string, error)
}

// Billing is a Driver whose statements cost money. Its Readers are Metered.
type Billing interface {
	// Billed is the bytes that the run has been billed so far, and Cap the most that it may be.
	Billed() int64
	Cap() int64
	SetCap(bytes int64)
	// HiddenBills counts the jobs that Billed leaves out, as the service does not say what they cost.
	HiddenBills() int64
}

// ErrBillHidden marks an estimate that the service will not give.
var ErrBillHidden = errors.New("so its bytes are hidden and it cannot be priced")

// ErrOverCap marks a statement that was not run, as it would cost more than is left of the run's cap.
var ErrOverCap = errors.New("so it was not run")

// Drivers is the drivers of one run, in the order in which they are asked about a source.
type Drivers []Driver

// For returns the first driver that recognizes a source. Its error is ErrUnknownSource if none does.
func (d Drivers) For(source string) (Driver, error) {
	i := slices.IndexFunc(d, func(driver Driver) bool { return driver.Recognizes(source) })
	if i < 0 {
		return nil, ErrUnknownSource
	}
	return d[i], nil
}
