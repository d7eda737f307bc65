package engine

import (
	"errors"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Versioned is a Reader whose rows lie in files that each came with a commit. Its Table has Commits.
type Versioned interface {
	// CommittedFiles lists the files by their numbers.
	CommittedFiles() []CommittedFile
}

// CommittedFile is one registration of a file.
type CommittedFile struct {
	Path string
	// Commit has no counts.
	Commit audit.Commit
}

// ErrMoved marks a script that was not committed, as another commit came after the table was opened. Opened again, it may be.
var ErrMoved = errors.New("the table took another commit while the change was being proved")

// Rewindable is a Database whose rows can be taken back to an earlier commit while its log stays as it is.
type Rewindable interface {
	// IsRolledBack reports that the table is known to have been taken back to before a plan's last apply or undo.
	IsRolledBack(planID string) bool
}

// Delegator is a Database whose users have an engine of their own, which can make a repair that we cannot.
type Delegator interface {
	// OwnEngineSQL spells, on one line, a Spark statement that removes only copies. Otherwise its error says why there is none.
	OwnEngineSQL(source *sqlgen.Source, days audit.Range, isPlainTable bool) (string, error)
}

// BeyondUs is a Delegator's refusal of a repair that its own engine could make.
type BeyondUs struct{ Reason error }

func (e BeyondUs) Error() string { return e.Reason.Error() }
func (e BeyondUs) Unwrap() error { return e.Reason }
