// Package bqtest is a stand-in for BigQuery on loopback. It speaks the REST protocol, and runs
// the statements that it is sent on DuckDB, translating only the spellings that differ.
//
// It also models what the documentation says of pruning, billing, required partition filters,
// transactions and the streaming buffer. It proves our calls and our logic, and not that BigQuery agrees.
package bqtest

import (
	"context"
	"database/sql"
	"errors"
	"maps"
	"net/http/httptest"
	"slices"
	"sync"
	"testing"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// Location is where every dataset is. Outside the US and the EU, a call must name it to find a job.
const Location = "asia-northeast1"

// Server is the stand-in. Set its fields only while no request is in flight.
type Server struct {
	URL string
	// Inflate multiplies the bytes of every scan, so that a small table can cost as much as a large one.
	// It spares the log of repairs, which does not grow with the table.
	Inflate int64
	// NoMinimum bills exactly the bytes processed: no 10 MiB for each table, and no rounding.
	NoMinimum bool
	// Unmetered bills nothing, which halves the time of a test that reads no bill.
	Unmetered bool
	// Dataset is the settings of every dataset.
	Dataset bq.Dataset
	// PageSize, if set, cuts results into pages after an empty first one.
	PageSize int

	t  testing.TB
	db *sql.DB
	// policies has a key for each table with a row access policy.
	policies sync.Map

	mutex  sync.Mutex
	tables map[string]*bq.Table
	jobs   []*Job
	faults []*Fault
	before Hook
}

// Job is a job that was sent. Read it only once it has ended.
type Job struct {
	ID, Project, SQL string
	// TimeZone is empty if it is left to the project.
	TimeZone       string
	DryRun         bool
	Labels         map[string]string
	MaxBytesBilled int64
	// Processed is the bytes that it read and rewrote, or for a dry run would. Billed adds the minimum, and is 0 for a dry run.
	Processed, Billed int64
	// Scans is every statement's, and Statements those that ran.
	Scans      []Scan
	Statements []Statement
	// Tables is the tables as they were when it was sent.
	Tables []*bq.Table

	cancel   context.CancelFunc
	done     chan struct{}
	err      error
	isHidden bool
	schema   *bq.TableSchema
	rows     []*bq.TableRow
}

// Hook is called before each statement of a job, with its text in DuckDB's spelling and a context
// that ends if the job is cancelled. An error fails the job.
type Hook func(ctx context.Context, statement string) error

// AfterCommit is given to a Hook, in place of a statement, just after a commit.
const AfterCommit = "(committed)"

// Fault spoils the requests whose method, path and body, joined by spaces, hold every one of Match.
type Fault struct {
	Match []string
	// Times is how many requests it spoils. Below 0, it spoils all.
	Times int
	// Reply is sent instead. With LoseReply, the request takes effect and the connection is dropped.
	Reply     Error
	LoseReply bool
}

// NewServer starts a server with no tables, which stops when the test ends.
func NewServer(t testing.TB) *Server {
	t.Helper()
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false&autoload_known_extensions=false")
	if err != nil {
		t.Fatal(err)
	}
	db.SetMaxIdleConns(0) // Temporary tables and open transactions must end with their job.
	s := &Server{t: t, db: db, tables: map[string]*bq.Table{}}
	s.Direct("SET GLOBAL TimeZone = 'UTC'")
	s.Direct("SET threads = 1; SET GLOBAL enable_optimizer = false") // The tables are tiny, so planning is most of the cost.
	listener := httptest.NewServer(s.withFaults(s.routes()))
	s.URL = listener.URL
	t.Cleanup(func() {
		listener.Close()
		for _, job := range s.sent() {
			job.cancel()
		}
		s.Jobs() // They must end before the database closes.
		_ = db.Close()
	})
	return s
}

// Run runs GoogleSQL, as another user would. It is not counted among Jobs.
func (s *Server) Run(sql string) {
	s.t.Helper()
	s.mustExecute(&Job{SQL: sql})
}

// Try is Run for a job that may fail.
func (s *Server) Try(sql string) error { return s.execute(context.Background(), &Job{SQL: sql}) }

// Scans is Run, and returns what the script read.
func (s *Server) Scans(script string) []Scan {
	s.t.Helper()
	return s.mustExecute(&Job{SQL: script}).Scans
}

// Price returns the bytes that a dry run gives for a statement.
func (s *Server) Price(sql string) int64 {
	s.t.Helper()
	return s.mustExecute(&Job{SQL: sql, DryRun: true}).Processed
}

func (s *Server) mustExecute(job *Job) *Job {
	s.t.Helper()
	if err := s.execute(context.Background(), job); err != nil {
		s.t.Fatalf("%v in: %s", err, job.SQL)
	}
	return job
}

// Direct runs DuckDB's own SQL on the stored rows, and returns the first value of the result. A table is
// named "project.dataset.table", and has the hidden columns _buffered, _written and perhaps _PARTITIONTIME.
func (s *Server) Direct(query string) (first string) {
	s.t.Helper()
	var value sql.NullString
	if err := s.db.QueryRow(query).Scan(&value); err != nil && !errors.Is(err, sql.ErrNoRows) {
		s.t.Fatalf("%v in: %s", err, query)
	}
	return value.String
}

// Table returns a table's metadata, which a test may change between requests, or nil.
func (s *Server) Table(name string) *bq.Table {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return s.tables[name]
}

// Tables returns every table's metadata.
func (s *Server) Tables() []*bq.Table {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Collect(maps.Values(s.tables))
}

func (s *Server) setTable(name string, table *bq.Table) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.tables[name] = table
	if table == nil {
		delete(s.tables, name)
	}
}

// AddRowAccessPolicy lists a policy on a table. It filters nothing, but hides the bytes of the jobs that read the table.
func (s *Server) AddRowAccessPolicy(table string) { s.policies.Store(table, true) }

// Inject replaces the faults.
func (s *Server) Inject(faults ...*Fault) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.faults = faults
}

// BeforeEachStatement replaces the hook.
func (s *Server) BeforeEachStatement(hook Hook) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.before = hook
}

func (s *Server) hook(ctx context.Context, statement string) error {
	s.mutex.Lock()
	before := s.before
	s.mutex.Unlock()
	if before == nil {
		return nil
	}
	return before(ctx, statement)
}

// AwaitFaults returns once every fault that has a number of Times has been met that often.
func (s *Server) AwaitFaults() {
	for ; ; time.Sleep(time.Millisecond) {
		s.mutex.Lock()
		pending := slices.ContainsFunc(s.faults, func(f *Fault) bool { return f.Times > 0 })
		s.mutex.Unlock()
		if !pending {
			return
		}
	}
}

func (s *Server) sent() []*Job {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	return slices.Clone(s.jobs)
}

// Jobs waits for every job to end, and returns them in order, dry runs included.
func (s *Server) Jobs() []*Job {
	jobs := s.sent()
	for _, job := range jobs {
		<-job.done
	}
	return jobs
}

// Rows counts a table's rows.
func (s *Server) Rows(table string) string {
	return s.Direct("SELECT count(*) FROM " + duckdb.Quote(table))
}
