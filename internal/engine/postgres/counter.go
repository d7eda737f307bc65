package postgres

import (
	"context"
	"encoding/binary"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/engine/repeats"
)

const (
	// maxBuckets bounds a rowCounter's memory, and the statement that dates them. It is over 5 years of quarter hours.
	maxBuckets = 200_000
	// hashMemory holds the hashes of 16 million rows. The rest go to a temporary file.
	hashMemory = 256 << 20
	// mostRowIDs bounds the statement that lists them.
	mostRowIDs = 1_000_000
	// A row's place is its page's number, and then so many bits for its number in the page.
	itemBits = 9
)

// bucket counts the rows of one stretch of time.
type bucket struct {
	rows, keyless int64
	// first and last are the earliest and latest times, in the server's binary form.
	first, last int64
}

// rowCounter counts rows in buckets of time, and finds the places of those whose hashes repeat.
type rowCounter struct {
	bucketMicros int64
	// buckets are found by their starts. recent is the last that was used, as neighbours mostly share one.
	buckets     map[int64]*bucket
	recent      *bucket
	recentStart int64
	undated     bucket
	finder      *repeats.Finder
	hashes      *repeats.Writer
	// overflowed is set if a row could not be counted, and the counts then mean nothing.
	overflowed bool
}

func newRowCounter(width time.Duration) *rowCounter {
	finder := repeats.New("", hashMemory)
	return &rowCounter{bucketMicros: width.Microseconds(), buckets: map[int64]*bucket{}, finder: finder, hashes: finder.Writer()}
}

func (c *rowCounter) close() {
	_ = c.finder.Close() // At worst a temporary file is left.
}

// add takes a row of "hashes_and_times", in binary.
func (c *rowCounter) add(values [][]byte) {
	hash, moment, ctid := values[0], values[1], values[2]
	counts := &c.undated
	if moment != nil {
		counts = c.bucketWith(int64(binary.BigEndian.Uint64(moment)))
	}
	page, item := binary.BigEndian.Uint32(ctid), uint32(binary.BigEndian.Uint16(ctid[4:]))
	if counts == nil || page >= 1<<(32-itemBits) || item >= 1<<itemBits {
		c.overflowed = true
		return
	}
	counts.rows++
	if hash == nil {
		counts.keyless++
		return
	}
	c.hashes.Add(int32(page<<itemBits|item), binary.BigEndian.Uint64(hash))
}

// bucketWith returns a time's bucket, widened to take it in, or nil if there are too many.
func (c *rowCounter) bucketWith(micros int64) *bucket {
	if c.recent == nil || uint64(micros-c.recentStart) >= uint64(c.bucketMicros) {
		width := c.bucketMicros
		start := micros - (micros%width+width)%width
		counts := c.buckets[start]
		if counts == nil {
			if len(c.buckets) == maxBuckets {
				return nil
			}
			counts = &bucket{first: micros, last: micros}
			c.buckets[start] = counts
		}
		c.recent, c.recentStart = counts, start
	}
	c.recent.first, c.recent.last = min(c.recent.first, micros), max(c.recent.last, micros)
	return c.recent
}

// repeatedRows is the rows whose hashes repeat.
type repeatedRows struct {
	// laterRows leaves out the first row of each hash.
	rows, laterRows int64
	// ids spells their places as an array. It is empty, which leaves the search to
	// the server, if they are too many or there was no room for the hashes.
	ids string
}

func (c *rowCounter) repeatedRows(ctx context.Context) repeatedRows {
	var count int64
	var places []uint32
	hashes, err := c.finder.EachTag(ctx, func(place int32) {
		count++
		if count <= mostRowIDs {
			places = append(places, uint32(place))
		}
	})
	if err != nil || count > mostRowIDs {
		return repeatedRows{rows: count}
	}
	slices.Sort(places)
	var list strings.Builder
	for _, place := range places {
		fmt.Fprintf(&list, `,"(%d,%d)"`, place>>itemBits, place&(1<<itemBits-1))
	}
	return repeatedRows{count, count - hashes, "{" + strings.TrimPrefix(list.String(), ",") + "}"}
}
