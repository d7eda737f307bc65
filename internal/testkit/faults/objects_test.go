//go:build unix && heavy

package faults

import (
	"errors"
	"flag"
	"fmt"
	"maps"
	"math/rand/v2"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
)

var objectTrials = flag.Int("object-trials", 3, "how many trials to run on each object store")

const objectFiles = 4

// objectLake is files of one format under a prefix. The program reaches it through a proxy, and the trial directly.
type objectLake struct {
	format
	t            *trial
	server       objectstest.Server
	bucket, root string
	// meddle, if set, answers the program's requests.
	meddle atomic.Pointer[func(objectstest.Call)]
}

func (f format) newObjectLake(server objectstest.Server) func(*trial, []row) store {
	return func(t *trial, rows []row) store {
		s := &objectLake{format: f, t: t, server: server, bucket: server.NewBucket(t)}
		s.root = s.bucket + "/lake"
		proxied := server.Behind(t, func(c objectstest.Call) {
			if meddle := s.meddle.Load(); meddle != nil {
				(*meddle)(c)
			} else {
				c.Pass()
			}
		})
		t.endpoint, t.env = proxied.Endpoint, proxied.Env()
		s.replace(rows)
		return s
	}
}

func (s *objectLake) source(string) []string { return []string{s.root, "--in-place"} }

func (s *objectLake) put(name string, rows []row) {
	path := filepath.Join(s.t.TempDir(), name)
	s.t.must(s.save(s.t.T, path, rows))
	content, err := os.ReadFile(path)
	s.t.must(err)
	s.server.Put(s.t, s.root+"/"+name, content)
}

func (s *objectLake) rowsOf(content string) []row {
	path := filepath.Join(s.t.TempDir(), "read"+s.extension)
	s.t.must(os.WriteFile(path, []byte(content), 0o600))
	rows, err := s.load(s.t.T, path)
	s.t.must(err)
	return rows
}

func (s *objectLake) replace(rows []row) {
	for i, part := range slices.Collect(slices.Chunk(rows, len(rows)/objectFiles+1)) {
		s.put(fmt.Sprintf("part-%02d%s", i, s.extension), part)
	}
}

func (s *objectLake) read(string) (found contents) {
	files := s.bytes()
	for _, name := range slices.Sorted(maps.Keys(files)) {
		found.table = append(found.table, s.rowsOf(files[name])...)
	}
	return found
}

func (s *objectLake) write(w write) ([]row, error) {
	s.put(w.target.key+s.extension, []row{w.target})
	return []row{w.target}, nil
}

func (s *objectLake) bytes() map[string]string {
	list, err := s.server.Store.List(s.t.Context(), s.root+"/")
	s.t.must(err)
	files := map[string]string{}
	for _, object := range list {
		content, err := s.server.Store.Read(s.t.Context(), object)
		for errors.Is(err, objects.ErrChanged) {
			object, err = s.server.Store.Stat(s.t.Context(), object.URL)
			s.t.must(err)
			content, err = s.server.Store.Read(s.t.Context(), object)
		}
		s.t.must(err)
		files[strings.TrimPrefix(object.URL, s.root+"/")] = string(content)
	}
	return files
}

// during runs the stage's action while meddle answers its requests.
func (s *objectLake) during(meddle func(objectstest.Call, *process), codes ...int) {
	var p *process
	started := make(chan struct{})
	s.meddle.Store(new(func(c objectstest.Call) {
		<-started
		meddle(c, p)
	}))
	defer s.meddle.Store(nil)
	p = s.t.start(s.t.action())
	close(started)
	s.t.wait(p, codes...)
}

// atSomeChange returns a test that is true of one seeded request among those that write or delete.
func (s *objectLake) atSomeChange() func(objectstest.Call) bool {
	var changes atomic.Int64
	chosen := 1 + s.t.random.Int64N(6*objectFiles)
	return func(c objectstest.Call) bool {
		return (c.IsWrite() || c.Method == http.MethodDelete) && changes.Add(1) == chosen
	}
}

func killAtChange(landed bool) func(*trial, *objectLake) {
	return func(_ *trial, s *objectLake) {
		isChosen := s.atSomeChange()
		s.during(func(c objectstest.Call, p *process) {
			if !isChosen(c) {
				c.Pass()
				return
			}
			defer func() {
				p.signal(syscall.SIGKILL)
				<-p.done
			}()
			if landed {
				c.LoseReply()
			}
			c.Drop()
		}, exitKilled, exitOK)
	}
}

func badWeather(t *trial, s *objectLake) {
	strikes := []func(objectstest.Call){
		objectstest.Call.Drop, objectstest.Call.LoseReply, objectstest.Call.LoseReply, objectstest.Call.CutReply,
		func(c objectstest.Call) { c.Refuse(http.StatusServiceUnavailable) }, func(c objectstest.Call) { c.Refuse(http.StatusTooManyRequests) },
	}
	var drawing sync.Mutex
	random := rand.New(rand.NewPCG(t.random.Uint64(), 0))
	s.during(func(c objectstest.Call, _ *process) {
		odds := 60
		if c.IsWrite() || c.Method == http.MethodDelete {
			odds = 6
		}
		drawing.Lock()
		drawn := random.IntN(odds * len(strikes))
		drawing.Unlock()
		if drawn < len(strikes) {
			strikes[drawn](c)
		} else {
			c.Pass()
		}
	}, exitOK)
}

var objectFaults = []struct {
	name   string
	strike func(*trial, *objectLake)
}{
	{"SIGKILL before a change", killAtChange(false)},
	{"SIGKILL after a change", killAtChange(true)},
	{"dropped connections, lost replies, 503s and throttling", badWeather},
	{"access ends after a change", func(_ *trial, s *objectLake) {
		isChosen := s.atSomeChange()
		var ended atomic.Bool
		s.during(func(c objectstest.Call, _ *process) {
			if ended.Load() {
				c.Refuse(http.StatusForbidden)
				return
			}
			ended.CompareAndSwap(false, isChosen(c))
			c.Pass()
		}, exitOK, exitUnfinished)
	}},
	{"two at once, with a writer and a reader", func(t *trial, s *objectLake) {
		isChosen, second := s.atSomeChange(), make(chan struct{})
		s.meddle.Store(new(func(c objectstest.Call) {
			if isChosen(c) {
				close(second)
			}
			c.Pass()
		}))
		defer s.meddle.Store(nil)
		first := t.start(t.action())
		select {
		case <-second:
		case <-first.done:
		}
		other := t.start([]action{apply, undo}[t.random.IntN(2)])
		t.write(t.newEvent())
		for !isClosed(first.done) || !isClosed(other.done) {
			t.wantEveryEvent()
		}
		t.wait(first, exitOK, exitUnfinished)
		t.wait(other, exitOK, exitUnfinished)
	}},
}

func TestObjectFaults(t *testing.T) {
	dependOnSource(t)
	for name, start := range map[string]func(testing.TB) objectstest.Server{"gs": objectstest.StartGCS, "s3": objectstest.StartS3} {
		t.Run(name, func(t *testing.T) {
			server := start(t)
			engines := []engine{engine("csv in " + name), engine("parquet in " + name)}
			stores[engines[0]], stores[engines[1]] = csvFormat.newObjectLake(server), parquetFormat.newObjectLake(server)
			// The stores start at different faults, so that a short run meets each.
			first := map[string]int{"gs": 2}[name]
			for index := first; index < first+*objectTrials; index++ {
				fault, engine := objectFaults[index%len(objectFaults)], engines[index%2]
				t.Run(fmt.Sprint(index, " ", engine, " ", fault.name), func(t *testing.T) {
					runObjectTrial(newTrial(t, index, trialCase{scenario: &scenario{name: fault.name}, engine: engine}, nil, rehearsal{}), fault.strike)
				})
			}
		})
	}
}

// runObjectTrial sometimes answers an apply that was struck with an undo, before it applies again.
func runObjectTrial(t *trial, strike func(*trial, *objectLake)) {
	lake := t.store.(*objectLake)
	original := lake.bytes()
	wantUndone := func() {
		t.wantRestored(original, lake.bytes())
		left, err := lake.server.Store.List(t.Context(), lake.bucket+"/.")
		t.must(err)
		if len(left) > 0 {
			t.Errorf("undo left %v", left)
		}
	}
	for _, t.stage = range applyAndUndo {
		strike(t, lake)
		left := len(copiesIn(t.wantEveryEvent()))
		if verdict := t.run(validate, exitOK, exitFindings); verdict.Copies != left || (left > 0 && verdict.code == exitOK) {
			t.Fatalf("%s, %d copies\nThe truth is %d copies", verdict, verdict.Copies, left)
		}
		if t.stage == firstApply && t.random.IntN(2) == 0 {
			t.run(undo, exitOK)
			wantUndone()
		}
		t.run(t.action(), exitOK)
		if left := copiesIn(t.wantEveryEvent()); t.stage == firstApply && len(left) > 0 {
			t.Fatalf("a second apply leaves %d copies", len(left))
		}
	}
	wantUndone()
}
