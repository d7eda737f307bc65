// Package duckdb is the embedded engine, for DuckDB databases and for files.
package duckdb

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"fmt"
	"io"
	"os"
	"regexp"
	"runtime"
	"strings"
	"sync/atomic"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	// DefaultMemoryLimit keeps the whole process under 2 GiB. Work that needs more spills to disk.
	DefaultMemoryLimit = 1400 << 20
	// memoryPerThread is what a thread needs in order to spill rather than fail.
	memoryPerThread = 160 << 20
)

// Engine opens databases and files. Its zero value is ready to use.
type Engine struct {
	// MemoryLimit is in bytes. 0 means DefaultMemoryLimit, or less if the system caps the process.
	MemoryLimit uint64
	// Stdin, if set, is read for the source fileset.Stdin.
	Stdin io.Reader
	// Objects, if set, is where the files of s3:// and gs:// sources are found.
	Objects *objects.Store
}

// Session is one connection to a private in-memory instance.
type Session struct {
	db   *sql.DB
	conn *sql.Conn
	// scratch is a private folder for what spills to disk, and for standard input.
	scratch string
	// memoryLimit is the engine's, and scanMemory the part of it that a scan of the source may need.
	memoryLimit, scanMemory uint64
	// Within a transaction, a query that has failed cannot be tried again.
	inTransaction bool
	// macroCall matches a call of any built-in function that a macro in the database replaces. It is nil if there are none.
	macroCall *regexp.Regexp
	// counter is where countFunction sends its rows.
	counter atomic.Pointer[rowCounter]
	// blame, if set, may replace a statement's error by one that names the file at fault.
	blame func(context.Context, error) error
	// mirror is nil unless the source lies in an object store.
	mirror *mirror
}

// Connect starts an instance that downloads nothing and writes times in UTC, whatever the machine's settings.
func (e Engine) Connect(ctx context.Context) (*Session, error) {
	if err := CheckLinked(); err != nil {
		return nil, err
	}
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		return nil, err
	}
	conn, err := db.Conn(ctx)
	if err != nil {
		return nil, errors.Join(err, db.Close())
	}
	limit := cmp.Or(e.MemoryLimit, defaultMemoryLimit(os.DirFS("/")))
	s := &Session{db: db, conn: conn, memoryLimit: limit, scanMemory: limit / 2}
	if err := s.configure(ctx); err != nil {
		return nil, errors.Join(err, s.Close())
	}
	return s, nil
}

func (s *Session) configure(ctx context.Context) (err error) {
	s.scratch, err = os.MkdirTemp("", "unreplay-")
	if err != nil {
		return fmt.Errorf("cannot make a temporary folder: %w; set TMPDIR to a writable one", err)
	}
	if err := registerRowFunction(s.conn, countFunction, func(rows scannedRows) { s.counter.Load().add(rows) }); err != nil {
		return err
	}
	return s.Exec(ctx, "SET temp_directory = "+Literal(s.scratch), setMemoryLimit(s.memoryLimit),
		setThreads(s.threads()), "SET TimeZone = 'UTC'", "SET Calendar = 'gregorian'")
}

func (s *Session) threads() uint64 {
	return max(1, min(uint64(runtime.GOMAXPROCS(0)), s.memoryLimit/memoryPerThread))
}

func setThreads(threads uint64) string { return fmt.Sprintf("SET threads = %d", threads) }

func setMemoryLimit(bytes uint64) string { return fmt.Sprintf("SET memory_limit = '%dB'", bytes) }

// Close ends the instance, rolling back any open transaction, and removes its temporary files.
func (s *Session) Close() error {
	return errors.Join(s.conn.Close(), s.db.Close(), os.RemoveAll(s.scratch))
}

// Exec runs statements in turn.
func (s *Session) Exec(ctx context.Context, statements ...string) error {
	for _, statement := range statements {
		err := s.reading(ctx, statement, func() error {
			_, err := s.conn.ExecContext(ctx, statement)
			return s.explain(ctx, err)
		})
		if err != nil {
			return err
		}
	}
	return nil
}

// Query implements engine.Reader.
func (s *Session) Query(ctx context.Context, query string) ([]engine.Row, error) {
	if err := s.checkMacros(fault.Input, query); err != nil {
		return nil, err
	}
	rows, err := s.query(ctx, query)
	if s.reduceMemoryAfter(ctx, err) {
		return s.query(ctx, query)
	}
	return rows, err
}

// reduceMemoryAfter makes the engine use less memory if err is for want of it, and reports whether to try again.
// Each thread holds 2,048 rows at a time, however long they are, and the planner takes any text to be short.
func (s *Session) reduceMemoryAfter(ctx context.Context, err error) bool {
	if !isOutOfMemory(err) || s.inTransaction {
		return false
	}
	return s.Exec(ctx, setThreads(1), "SET disabled_optimizers = 'build_side_probe_side'") == nil
}

func (s *Session) query(ctx context.Context, query string) (rows []engine.Row, err error) {
	err = s.reading(ctx, query, func() (err error) {
		rows, err = s.queryOnce(ctx, query)
		return err
	})
	return rows, err
}

func (s *Session) queryOnce(ctx context.Context, query string) ([]engine.Row, error) {
	rows, err := s.conn.QueryContext(ctx, query)
	if err != nil {
		return nil, s.explain(ctx, err)
	}
	defer rows.Close()
	names, err := rows.Columns()
	if err != nil {
		return nil, err
	}
	values := make([]any, len(names))
	targets := make([]any, len(names))
	for i := range values {
		targets[i] = &values[i]
	}
	var result []engine.Row
	for rows.Next() {
		if err := rows.Scan(targets...); err != nil {
			return nil, err
		}
		row := make(engine.Row, len(names))
		for i, value := range values {
			if value != nil {
				row[i] = fmt.Sprint(value)
			}
		}
		result = append(result, row)
	}
	return result, s.explain(ctx, rows.Err())
}

// Run implements engine.Runner. DuckDB's DDL is transactional, so setup steps roll back too.
func (s *Session) Run(ctx context.Context, script sqlgen.Script) error {
	for _, step := range script.Steps {
		if err := s.checkMacros(fault.Refused, step.SQL); err != nil {
			return err
		}
	}
	if err := s.fetchAll(ctx); err != nil {
		return err
	}
	err := s.transact(ctx, script)
	if !errors.Is(err, engine.ErrCommitUnknown) && s.reduceMemoryAfter(ctx, err) {
		return s.transact(ctx, script)
	}
	return err
}

func (s *Session) transact(ctx context.Context, script sqlgen.Script) error {
	s.inTransaction = true
	defer func() { s.inTransaction = false }()
	// Neither a rollback nor a commit may be cut short.
	uncancelled := context.WithoutCancel(ctx)
	if err := s.Exec(ctx, "BEGIN TRANSACTION"); err != nil {
		return err
	}
	if err := engine.RunSteps(ctx, script, func(step sqlgen.Step) error { return s.runStep(ctx, step) }); err != nil {
		_ = s.Exec(uncancelled, "ROLLBACK") // If this fails, closing the session rolls back.
		return err
	}
	progress.Step(ctx, "Commit")
	if err := s.Exec(uncancelled, "COMMIT"); err != nil {
		return fmt.Errorf("%w: %w", engine.ErrCommitUnknown, err)
	}
	return nil
}

// driverFailure is an error that DuckDB itself reported.
type driverFailure struct {
	message                 string
	outOfMemory, constraint bool
}

func (s *Session) explain(ctx context.Context, err error) error {
	if err == nil || s.blame == nil {
		return explain(ctx, err)
	}
	return s.blame(ctx, explain(ctx, err))
}

// explain says what to do about the errors that a user can do something about.
func explain(ctx context.Context, err error) error {
	if err == nil {
		return nil
	}
	if ctx.Err() != nil {
		return ctx.Err()
	}
	failure, ok := asFailure(err)
	if !ok {
		return err
	}
	// Later lines quote our SQL, or advise on settings that the user cannot reach.
	message, _, _ := strings.Cut(failure.message, "\n\n")
	message, _, _ = strings.Cut(message, " See also http")
	message = strings.TrimSuffix(strings.TrimSpace(message), ".")
	mentions := func(pattern string) bool { return regexp.MustCompile(pattern).MatchString(message) }
	switch {
	case mentions("Could not set lock"):
		return fmt.Errorf("the database is locked by another process; close that one and try again (%s)", message)
	case mentions("No space left|File too large|quota exceeded|max_temp_directory_size"):
		return fmt.Errorf("the disk is full; free some space, or point TMPDIR at a larger disk, and try again (%s)", message)
	case mentions("Failed to parse format specifier"):
		return fault.Inputf("--time-format is not a pattern that can be used (%s)", message)
	case mentions("Corrupt|not a valid DuckDB|not read enough bytes|version number|Serialization Error"):
		return fault.Inputf("the file is damaged, or is from a newer DuckDB (%s)", message)
	case mentions("bad allocation|bad_alloc|Allocation failure|Cannot allocate memory"):
		return fmt.Errorf("%w (%s)", errMemoryRefused, message)
	case failure.outOfMemory:
		return memoryLimitError(message)
	case failure.constraint:
		return fault.Refusedf("%w (%s)", engine.ErrConstraint, message)
	}
	return errors.New(message)
}
