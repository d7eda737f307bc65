package duckdb

import (
	"math"
	"slices"
	"sync"

	"github.com/unreplay/unreplay/internal/engine/repeats"
)

const (
	// maxBuckets bounds a rowCounter's memory. It is 14 years of quarter hours.
	maxBuckets = 500_000
	// undatedBucket is the start of the bucket for rows with no time. No real time is that early.
	undatedBucket = math.MinInt64
	hourMicros    = 3_600_000_000
)

// scannedRows are some rows in DuckDB's own memory, which is valid only during the call that they are passed to.
type scannedRows struct {
	micros []int64
	// hashes and keyless are nil if keys are not read.
	hashes  []uint64
	keyless []bool
	// dated has a bit for each row, which is clear where micros is NULL. It may be nil if none is.
	dated []uint64
}

func (r *scannedRows) isDated(row int) bool {
	return r.dated == nil || r.dated[row/64]>>(row%64)&1 == 1
}

// tally counts some rows.
type tally struct {
	rows, keyless int64
	// first and last are the earliest and latest times, unless the rows are undated.
	first, last int64
}

var noRows = tally{first: math.MaxInt64, last: math.MinInt64}

func (t *tally) merge(other tally) {
	t.rows += other.rows
	t.keyless += other.keyless
	t.first = min(t.first, other.first)
	t.last = max(t.last, other.last)
}

// bucket counts the rows of one stretch of time, which is a day or lies within an hour.
type bucket struct {
	tally
	// number counts the buckets in the order that they were first seen.
	number  int32
	undated bool
	// hours has the rows of each hour from the bucket's start.
	hours []int64
}

// countHours adds the hours of a run of times, of a bucket that begins at start.
func (b *bucket) countHours(start int64, run tally, times []int64) {
	switch {
	case b.undated:
		b.hours[0] += run.rows
	case (run.first-start)/hourMicros == (run.last-start)/hourMicros:
		b.hours[(run.first-start)/hourMicros] += run.rows
	default:
		for _, micros := range times {
			b.hours[uint64(micros-start)/hourMicros]++
		}
	}
}

// rowCounter takes rows from the engine's threads as they are scanned. It counts them in buckets
// of time, and passes their keys' hashes to a finder, tagged with the number of their bucket.
type rowCounter struct {
	bucketMicros int64
	// finder is nil unless repeated keys are sought.
	finder *repeats.Finder

	mutex sync.Mutex
	// buckets are empty until totals is called. numbers finds each by its start.
	buckets []bucket
	numbers map[int64]int32
	idle    []*threadCounts
}

// threadCounts is the part of a rowCounter that one thread writes to without a lock.
type threadCounts struct {
	buckets map[int64]*bucket
	hashes  *repeats.Writer
}

func (c *rowCounter) add(rows scannedRows) {
	own := c.borrowCounts()
	defer c.returnCounts(own)
	for from := 0; from < len(rows.micros); {
		start, run := c.nextRun(&rows, from)
		counts := c.bucketAt(own, start)
		if counts == nil {
			return
		}
		end := from + int(run.rows)
		if rows.keyless != nil {
			run.keyless = own.addKeys(rows.hashes[from:end], rows.keyless[from:end], counts.number)
		}
		counts.merge(run)
		counts.countHours(start, run, rows.micros[from:end])
		from = end
	}
}

// addKeys passes on the hashes of the rows that have a key, and counts the others.
func (t *threadCounts) addKeys(hashes []uint64, keyless []bool, bucket int32) (keylessRows int64) {
	for {
		keyed := slices.Index(keyless, true)
		if keyed < 0 {
			keyed = len(keyless)
		}
		if t.hashes != nil {
			t.hashes.Add(bucket, hashes[:keyed]...)
		}
		if keyed == len(keyless) {
			return keylessRows
		}
		keylessRows++
		hashes, keyless = hashes[keyed+1:], keyless[keyed+1:]
	}
}

// nextRun returns the start of a row's bucket, and counts the rows from it on that are in that bucket. Neighbours mostly are.
func (c *rowCounter) nextRun(rows *scannedRows, from int) (start int64, run tally) {
	times := rows.micros[from:]
	if !rows.isDated(from) {
		for int(run.rows) < len(times) && !rows.isDated(from+int(run.rows)) {
			run.rows++
		}
		return undatedBucket, run
	}
	first, last := times[0], times[0]
	width := c.bucketMicros
	allDated := rows.dated == nil
	start = first - (first%width+width)%width
	for i, micros := range times {
		if uint64(micros-start) >= uint64(width) || (!allDated && !rows.isDated(from+i)) {
			times = times[:i]
			break
		}
		first, last = min(first, micros), max(last, micros)
	}
	return start, tally{rows: int64(len(times)), first: first, last: last}
}

// bucketAt returns nil if there are too many buckets. The rows that then go uncounted make the plain SQL run.
func (c *rowCounter) bucketAt(own *threadCounts, start int64) *bucket {
	if known := own.buckets[start]; known != nil {
		return known
	}
	c.mutex.Lock()
	defer c.mutex.Unlock()
	number, isKnown := c.numbers[start]
	if !isKnown {
		if len(c.buckets) == maxBuckets {
			return nil
		}
		number = int32(len(c.buckets))
		c.numbers[start] = number
		c.buckets = append(c.buckets, c.newBucket(number, start))
	}
	own.buckets[start] = new(c.newBucket(number, start))
	return own.buckets[start]
}

func (c *rowCounter) newBucket(number int32, start int64) bucket {
	return bucket{tally: noRows, number: number, undated: start == undatedBucket, hours: make([]int64, max(1, c.bucketMicros/hourMicros))}
}

func (c *rowCounter) borrowCounts() *threadCounts {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	if last := len(c.idle) - 1; last >= 0 {
		own := c.idle[last]
		c.idle = c.idle[:last]
		return own
	}
	own := &threadCounts{buckets: map[int64]*bucket{}}
	if c.finder != nil {
		own.hashes = c.finder.Writer()
	}
	return own
}

func (c *rowCounter) returnCounts(own *threadCounts) {
	c.mutex.Lock()
	defer c.mutex.Unlock()
	c.idle = append(c.idle, own)
}

// totals adds up what the threads counted, once the scan is over.
func (c *rowCounter) totals() []bucket {
	for _, own := range c.idle {
		for _, counts := range own.buckets {
			total := &c.buckets[counts.number]
			total.merge(counts.tally)
			for hour, rows := range counts.hours {
				total.hours[hour] += rows
			}
		}
	}
	c.idle = nil
	return c.buckets
}
