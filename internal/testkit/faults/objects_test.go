//go:build unix && heavy

package faults

import (
	"flag"
	"math/rand/v2"
	"net/http"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"

	"github.com/unreplay/unreplay/internal/objects/objectstest"
)

var objectTrials = flag.Int("object-trials", 3, "how many trials to run on each object store")

const objectFiles = 4

// during runs the stage's action while meddle answers its requests.
func (s *bucketShelf) during(meddle func(objectstest.Call, *process), codes ...int) {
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

func isChange(c objectstest.Call) bool { return c.IsWrite() || c.Method == http.MethodDelete }

// atSomeChange returns a test that is true of one seeded request among those that write or delete.
func (s *bucketShelf) atSomeChange() func(objectstest.Call) bool {
	var changes atomic.Int64
	chosen := 1 + s.t.random.Int64N(6*objectFiles)
	return func(c objectstest.Call) bool {
		return isChange(c) && changes.Add(1) == chosen
	}
}

func killAtChange(landed bool) func(*bucketShelf) {
	return func(s *bucketShelf) {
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

func badWeather(s *bucketShelf) {
	strikes := []func(objectstest.Call){
		objectstest.Call.Drop, objectstest.Call.LoseReply, objectstest.Call.LoseReply, objectstest.Call.CutReply,
		func(c objectstest.Call) { c.Refuse(http.StatusServiceUnavailable) }, func(c objectstest.Call) { c.Refuse(http.StatusTooManyRequests) },
	}
	var drawing sync.Mutex
	random := rand.New(rand.NewPCG(s.t.random.Uint64(), 0))
	s.during(func(c objectstest.Call, _ *process) {
		odds := 60
		if isChange(c) {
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

func endAccess(s *bucketShelf) {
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
}

func crowdAtChange(l *lake) {
	s := l.shelf.(*bucketShelf)
	isChosen, reached := s.atSomeChange(), make(chan struct{})
	s.meddle.Store(new(func(c objectstest.Call) {
		if isChosen(c) {
			close(reached)
		}
		c.Pass()
	}))
	defer s.meddle.Store(nil)
	first := l.t.start(l.t.action())
	select {
	case <-reached:
	case <-first.done:
	}
	l.crowd(first, exitOK, exitUnfinished)
}

func inBucket(strike func(*bucketShelf)) func(*lake) {
	return func(l *lake) { strike(l.shelf.(*bucketShelf)) }
}

var objectFaults = []lakeFault{
	{"SIGKILL before a change", inBucket(killAtChange(false))},
	{"SIGKILL after a change", inBucket(killAtChange(true))},
	{"dropped connections, lost replies, 503s and throttling", inBucket(badWeather)},
	{"access ends after a change", inBucket(endAccess)},
	{"two at once, with a writer and a reader", crowdAtChange},
}

func TestObjectFaults(t *testing.T) {
	dependOnSource(t)
	run := func(t *testing.T, server objectstest.Server, first int) {
		newShelf := func(t *trial) shelf { return newBucketShelf(t, server) }
		// These wait more than other trials, as the clients pause before each retry.
		runLakeTrials(t, chosenTrials(first, *objectTrials), 2*workers, objectFaults, newShelf, objectFiles)
	}
	// The stores start at different faults, so that a short run meets each.
	t.Run("s3", func(t *testing.T) { run(t, objectstest.StartS3(t), 0) })
	t.Run("gs", func(t *testing.T) { run(t, objectstest.StartGCS(t), 2) })
}
