//go:build unix && heavy

package faults

import (
	"flag"
	"net/http"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
)

var icebergTrials = flag.Int("iceberg-trials", 7, "how many trials to run on Iceberg tables")

// icebergStore is a table of the stand-in catalog.
type icebergStore struct {
	t       *trial
	catalog *icebergtest.Catalog
	table   icebergtest.Table
}

func newIceberg(t *trial, rows []row) store {
	s := &icebergStore{t: t, catalog: icebergtest.Start(t.T)}
	s.table = s.catalog.Create(`{"schema": {"type": "struct", "fields": [
		{"id": 0, "name": "event_id", "type": "string", "required": false},
		{"id": 1, "name": "event_timestamp", "type": "timestamp", "required": false},
		{"id": 2, "name": "page", "type": "string", "required": false},
		{"id": 3, "name": "loaded_at", "type": "timestamp", "required": false}]}}`, "db", "events")
	s.replace(rows)
	return s
}

func (s *icebergStore) source(quarantine string) []string {
	return []string{s.catalog.Source(), "--table", "db.events", "--quarantine-table", quarantine}
}

func (s *icebergStore) file(rows ...row) icebergtest.File {
	path := s.table.NewPath()
	s.t.must(saveParquet(s.t.Context(), path, "FIELD_IDS 'auto'", rows))
	return icebergtest.File{Path: path, Rows: int64(len(rows))}
}

func (s *icebergStore) replace(rows []row) {
	s.table.Commit(icebergtest.Change{Replaces: true, Files: []icebergtest.File{s.file(rows[:len(rows)/2]...), s.file(rows[len(rows)/2:]...)}})
}

func (s *icebergStore) read(quarantine string) contents {
	rowsOf := func(ref string) []row {
		from := s.table.Reader(ref)
		if from == "" {
			return nil
		}
		found, err := queryInMemory(s.t.Context(), "SELECT "+asText+" FROM "+from)
		s.t.must(err)
		return found
	}
	return contents{rowsOf("main"), rowsOf(quarantine)}
}

func (s *icebergStore) write(w write) ([]row, error) {
	s.table.Commit(icebergtest.Change{Files: []icebergtest.File{s.file(w.target)}})
	return []row{w.target}, nil
}

// atCatalog runs the action, and holds its first commit for a fault, which returns the status to answer with.
func atCatalog(fault func(t *trial, p *process, apply func() int) int, codes ...int) func(*trial, *icebergStore) {
	return func(t *trial, s *icebergStore) {
		arrived, answer := make(chan func() int), make(chan int)
		var struck atomic.Bool
		s.catalog.Intercept(func(apply func() int) int {
			if struck.Swap(true) {
				return apply()
			}
			arrived <- apply
			return <-answer
		})
		defer s.catalog.Intercept(nil)
		p := t.start(t.action())
		select {
		case apply := <-arrived:
			defer close(answer)
			answer <- fault(t, p, apply)
		case <-p.done:
			t.Fatalf("no commit came: %s", p.result)
		}
		t.wait(p, codes...)
	}
}

var icebergFaults = []struct {
	name   string
	strike func(*trial, *icebergStore)
}{
	{"SIGKILL at the commit", atCatalog(func(t *trial, p *process, apply func() int) int {
		p.signal(syscall.SIGKILL)
		if <-p.done; t.random.IntN(2) == 0 {
			apply()
		}
		return 0
	}, exitKilled)},
	{"SIGINT at the commit", atCatalog(func(_ *trial, p *process, apply func() int) int {
		p.signal(syscall.SIGINT)
		return apply()
	}, exitOK)},
	{"a lost reply or request", atCatalog(func(t *trial, _ *process, apply func() int) int {
		if t.random.IntN(2) == 0 {
			apply()
		}
		return []int{0, http.StatusBadGateway}[t.random.IntN(2)]
	}, exitOK, exitUnfinished)},
	{"an append before the commit", atCatalog(func(t *trial, _ *process, apply func() int) int {
		t.write(t.newEvent())
		return apply()
	}, exitOK)},
	{"another run before the commit", atCatalog(func(t *trial, _ *process, apply func() int) int {
		t.run(t.action(), exitOK)
		return apply()
	}, exitOK)},
	{"SIGKILL at a moment", func(t *trial, _ *icebergStore) { t.killWithin(2 * t.planning) }},
	{"full disk", func(t *trial, _ *icebergStore) { t.runWithRoomFor(t.random.IntN(16)) }},
}

// wantAllOrNothing reports whether the plan is in effect. The quarantine must then hold the planned rows, and the table all others.
func (t *trial) wantAllOrNothing() bool {
	t.Helper()
	found := t.store.read(t.quarantine())
	var removed []row
	if len(found.quarantine) > 0 {
		removed = t.planned
	}
	if wrong := difference(found.quarantine, removed) + difference(found.table, without(t.ledger, removed)); wrong != "" {
		t.Fatal(wrong)
	}
	return len(removed) > 0
}

func TestIcebergFaults(t *testing.T) {
	dependOnSource(t)
	runTrials(t, chosenTrials(0, *icebergTrials), workers, func(t *testing.T, _, index int) {
		fault := icebergFaults[index%len(icebergFaults)]
		tr := newTrial(t, index, fault.name, newIceberg)
		for _, tr.stage = range applyAndUndo {
			fault.strike(tr, tr.store.(*icebergStore))
			isApplied := tr.wantAllOrNothing()
			if verdict := tr.run(validate, exitOK, exitFindings); (verdict.State == "applied") != isApplied {
				t.Fatalf("%s\nThe truth is that applied is %t", verdict, isApplied)
			}
			tr.run(tr.action(), exitOK)
			if tr.wantAllOrNothing() != (tr.stage == firstApply) {
				t.Fatalf("a second %s did not finish the work", tr.action())
			}
		}
	})
}
