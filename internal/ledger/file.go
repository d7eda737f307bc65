package ledger

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"time"

	"github.com/gofrs/flock"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/fileio/textfile"
)

// largest is in bytes: some millions of days.
const largest = 1 << 30

// File is a ledger that one run holds from its start to its end, so that two runs take turns.
type File struct {
	*Ledger
	path string
	lock *flock.Flock
}

// Open waits for any other run to finish, calling waiting if it must, and reads the ledger. One that does not exist yet is empty.
// The caller must call Close.
func Open(ctx context.Context, path string, waiting func()) (*File, error) {
	// The ledger itself is replaced at each save, so it cannot carry the lock.
	folder, name := filepath.Split(safefile.Real(path))
	f := &File{path: path, lock: flock.New(filepath.Join(folder, "."+name+".lock"), flock.SetPermissions(0o666))}
	locked, err := f.lock.TryLock()
	if err == nil && !locked {
		waiting()
		_, err = f.lock.TryLockContext(ctx, 50*time.Millisecond)
	}
	switch {
	case errors.Is(err, context.DeadlineExceeded):
		return nil, fmt.Errorf("another run still holds the ledger %s; try again when it has finished", path)
	case err != nil:
		return nil, fmt.Errorf("the ledger %s cannot be locked: %w", path, err)
	}
	if _, err := os.Stat(path); errors.Is(err, fs.ErrNotExist) {
		f.Ledger = &Ledger{Version: Version, Tables: []*Table{}}
		return f, nil
	}
	data, err := textfile.ReadSmall(path, largest)
	if err == nil {
		f.Ledger, err = Parse(path, data)
	}
	if err != nil {
		f.Close()
		return nil, err
	}
	return f, nil
}

// Close lets the next run go on.
func (f *File) Close() { _ = f.lock.Close() } // The lock also ends with the process.

// Save replaces the file.
func (f *File) Save() error {
	data, err := json.Marshal(f.Ledger)
	if err != nil {
		return err
	}
	return safefile.Write(f.path, append(data, '\n'))
}

// Parse reads the content of the ledger at path.
func Parse(path string, data []byte) (*Ledger, error) {
	var l Ledger
	err := json.Unmarshal(data, &l)
	if l.Version > Version {
		return nil, fault.Inputf("%s has ledger_version %d, which needs a newer unreplay", path, l.Version)
	}
	if err == nil {
		err = l.check()
	}
	if err != nil {
		return nil, fault.Inputf("%s is damaged or is not a ledger (%w), and was left as it is. "+
			"Restore it from a copy, or give --ledger a new name to start afresh", path, err)
	}
	return &l, nil
}

func (l *Ledger) check() error {
	if l.Version < 1 || l.Tables == nil {
		return errors.New("it has no ledger_version, or no list of tables")
	}
	for _, t := range l.Tables {
		if t == nil || t.Source == "" || t.Findings == nil {
			return errors.New("a table has no source, or no list of findings")
		}
		if slices.ContainsFunc(t.Findings, func(f Finding) bool { return f.Code == "" || f.Severity == "" }) {
			return fmt.Errorf("a finding of %s has no code or no severity", t.Name)
		}
		if t.Counts != nil && !t.Counts.isSound() {
			return fmt.Errorf("the counts of %s are out of order or do not add up", t.Name)
		}
	}
	return nil
}

func (c *Counts) isSound() bool {
	for i, day := range c.Days {
		var rows int64
		for _, inHour := range day.Hours {
			rows += inHour
		}
		if len(day.Hours) != 24 || rows != day.Rows || (i > 0 && c.Days[i-1].Date >= day.Date) {
			return false
		}
	}
	return true
}
