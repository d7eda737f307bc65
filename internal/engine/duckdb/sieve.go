package duckdb

import (
	"math"
	"sync"

	"github.com/unreplay/unreplay/internal/engine/duckdb/repeats"
)

const (
	sieveFunction = "unreplay_sieve"
	// maxBuckets bounds a sieve's memory. It is 14 years of quarter hours.
	maxBuckets = 500_000
	// undatedBucket is the start of the bucket for rows with no time. No real time is that early.
	undatedBucket = math.MinInt64
)

// sieve takes rows from the engine's threads as they are scanned. It counts them in buckets
// of time, and passes their keys' hashes to a finder, tagged with their bucket.
type sieve struct {
	// width is a bucket's, in microseconds.
	width int64
	// finder is nil unless repeated keys are sought.
	finder *repeats.Finder

	mutex sync.Mutex
	// tags numbers the buckets by their starts.
	tags map[int64]int32
	idle []*sifter
}

// bucket is the rows of one stretch of time.
type bucket struct {
	tag           int32
	undated       bool
	rows, keyless int64
	// first and last are their earliest and latest times, unless they are undated.
	first, last int64
}

func emptyBucket(start int64, tag int32) bucket {
	return bucket{tag: tag, undated: start == undatedBucket, first: math.MaxInt64, last: math.MinInt64}
}

func (b *bucket) merge(other bucket) {
	b.rows, b.keyless = b.rows+other.rows, b.keyless+other.keyless
	b.first, b.last = min(b.first, other.first), max(b.last, other.last)
}

// sifter is one thread's share of a sieve.
type sifter struct {
	buckets map[int64]*bucket
	hashes  *repeats.Writer
}

func (s *sieve) add(rows batch) {
	own := s.take()
	defer s.give(own)
	for from := 0; from < len(rows.micros); {
		start, run := s.run(&rows, from)
		b := s.bucket(own, start)
		if b == nil {
			return
		}
		end := from + int(run.rows)
		for i := from; i < min(end, len(rows.keyless)); i++ {
			if rows.keyless[i] {
				run.keyless++
			} else if own.hashes != nil {
				own.hashes.Add(rows.hashes[i], b.tag)
			}
		}
		b.merge(run)
		from = end
	}
}

// run returns the start of a row's bucket, and counts the rows from it on that are in that bucket. Neighbours mostly are.
func (s *sieve) run(rows *batch, from int) (start int64, run bucket) {
	times := rows.micros[from:]
	if !rows.isDated(from) {
		for int(run.rows) < len(times) && !rows.isDated(from+int(run.rows)) {
			run.rows++
		}
		return undatedBucket, run
	}
	first, last, width, allDated := times[0], times[0], s.width, rows.dated == nil
	start = first - (first%width+width)%width
	for i, micros := range times {
		if uint64(micros-start) >= uint64(width) || (!allDated && !rows.isDated(from+i)) {
			times = times[:i]
			break
		}
		first, last = min(first, micros), max(last, micros)
	}
	return start, bucket{rows: int64(len(times)), first: first, last: last}
}

// bucket returns nil if there are too many. The rows that are then not counted show that the sieve does not suit.
func (s *sieve) bucket(own *sifter, start int64) *bucket {
	if known := own.buckets[start]; known != nil {
		return known
	}
	s.mutex.Lock()
	defer s.mutex.Unlock()
	tag, ok := s.tags[start]
	if !ok {
		if tag = int32(len(s.tags)); tag == maxBuckets {
			return nil
		}
		s.tags[start] = tag
	}
	own.buckets[start] = new(emptyBucket(start, tag))
	return own.buckets[start]
}

func (s *sieve) take() *sifter {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	if len(s.idle) == 0 {
		s.idle = append(s.idle, &sifter{buckets: map[int64]*bucket{}})
		if s.finder != nil {
			s.idle[0].hashes = s.finder.Writer()
		}
	}
	own := s.idle[len(s.idle)-1]
	s.idle = s.idle[:len(s.idle)-1]
	return own
}

func (s *sieve) give(own *sifter) {
	s.mutex.Lock()
	defer s.mutex.Unlock()
	s.idle = append(s.idle, own)
}

// buckets returns what the threads counted, by tag, once the scan is over.
func (s *sieve) buckets() []bucket {
	all := make([]bucket, len(s.tags))
	for start, tag := range s.tags {
		all[tag] = emptyBucket(start, tag)
	}
	for _, own := range s.idle {
		for _, b := range own.buckets {
			all[b.tag].merge(*b)
		}
	}
	return all
}
