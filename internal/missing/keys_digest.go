package missing

import (
	"context"
	"maps"
	"math/bits"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const (
	// coarseBits makes 4,096 buckets, which is all that two equal tables of any size send.
	coarseBits = 12
	// mostNumbers of finestBits each fit in one statement, of which BigQuery takes a million characters.
	finestBits, mostNumbers = 26, 100_000
	// mostDigests bounds the finer buckets, and keysInDigest is the fewest keys that are worth one.
	mostDigests, keysInDigest = 1 << 18, 16
	// Up to fewKeys keys, or one in fewKeysShare, are fetched sooner than the tables are read again.
	fewKeys, fewKeysShare = 50_000, 50
)

// digest stands for the set of a bucket's keys: how many there are, and the sum of their hashes in decimal.
type digest struct {
	keys int64
	sum  string
}

// digests holds those of the buckets that are not empty.
type digests map[int64]digest

// census is what a side's rows on the requested days are.
type census struct {
	rows map[audit.Date]int64
	// allRows includes the keyless ones, and those that are tooNew. dueKeys counts each key once.
	allRows, keyless, tooNew, dueKeys int64
	// undatedOutside is the rows that no range can hold.
	undatedOutside int64
	// first and last are the times of the keyed rows, and zero if none has one.
	first, last time.Time
}

type dayRow struct {
	Day         audit.Date
	State       sqlgen.RowState
	Rows        int64
	First, Last time.Time
}

func (c *census) addDay(row dayRow) {
	c.rows[row.Day] += row.Rows
	c.allRows += row.Rows
	switch row.State {
	case sqlgen.RowKeyless:
		c.keyless += row.Rows
		return
	case sqlgen.RowTooNew:
		c.tooNew += row.Rows
	}
	if row.Day == sqlgen.Undated {
		return
	}
	if c.first.IsZero() || row.First.Before(c.first) {
		c.first = row.First
	}
	if row.Last.After(c.last) {
		c.last = row.Last
	}
}

// readDigests runs a survey, or a statement that gives only digests.
func (s *keySide) readDigests(ctx context.Context, sql string) error {
	rows, err := s.Reader.Query(ctx, sql)
	if err != nil {
		return err
	}
	s.digests = digests{}
	return engine.EachRow(rows, func(values engine.Row) error {
		kind, values := values[0], values[1:]
		if kind == "bucket" {
			row, err := engine.Decode[struct {
				Bucket, _, Keys int64
				Sum, _          string
			}](values)
			s.digests[row.Bucket] = digest{row.Keys, row.Sum}
			return err
		}
		row, err := engine.Decode[dayRow](values)
		if kind == "undated" {
			s.undatedOutside = row.Rows
		} else {
			s.addDay(row)
		}
		return err
	})
}

func (s *keySide) survey(ctx context.Context) error {
	s.rows = map[audit.Date]int64{}
	err := s.readDigests(ctx, s.keys.Survey(coarseBits))
	for _, bucket := range s.digests {
		s.dueKeys += bucket.keys
	}
	return err
}

// difference is where two sides' digests disagree.
type difference struct {
	buckets []int64
	// keys is how many those buckets hold on the fuller side, and lone is the fewest that can be on one side only.
	keys, lone int64
}

func (c *comparison) difference() difference {
	either := maps.Clone(c.ours.digests)
	maps.Copy(either, c.theirs.digests)
	var d difference
	for _, bucket := range slices.Sorted(maps.Keys(either)) {
		ours, theirs := c.ours.digests[bucket], c.theirs.digests[bucket]
		if ours != theirs {
			d.buckets = append(d.buckets, bucket)
			d.keys += max(ours.keys, theirs.keys)
			d.lone += max(1, ours.keys-theirs.keys, theirs.keys-ours.keys)
		}
	}
	return d
}

// finerBits says how finely to divide the buckets again, or returns false if that would spare too few keys their fetch.
func (d difference) finerBits(allKeys int64) (int, bool) {
	if d.keys <= max(fewKeys, allKeys/fewKeysShare) {
		return 0, false
	}
	piecesEach := min(mostDigests, d.keys/keysInDigest) / int64(len(d.buckets))
	added := min(bits.Len64(uint64(piecesEach))-1, finestBits-coarseBits)
	return coarseBits + added, added > 0 && 2*d.lone <= int64(len(d.buckets))<<added
}

// findDifferingBuckets returns buckets that hold every key which is due on one side and not on the other.
func (c *comparison) findDifferingBuckets(ctx context.Context) (sqlgen.Buckets, error) {
	err := c.onBoth(ctx, surveyPurpose, func(ctx context.Context, side *keySide) error { return side.survey(ctx) })
	if err != nil {
		return sqlgen.Buckets{}, err
	}
	differing := c.difference()
	coarse := sqlgen.Buckets{Bits: coarseBits, Numbers: differing.buckets}
	finer, worthwhile := differing.finerBits(max(c.ours.dueKeys, c.theirs.dueKeys))
	if !worthwhile {
		return coarse, nil
	}
	err = c.onBoth(ctx, refinePurpose, func(ctx context.Context, side *keySide) error {
		return side.readDigests(ctx, side.keys.Digests(coarse, finer))
	})
	if err != nil {
		return sqlgen.Buckets{}, err
	}
	fine := sqlgen.Buckets{Bits: finer, Numbers: c.difference().buckets}
	if len(fine.Numbers) > mostNumbers {
		return coarse, nil
	}
	return fine, nil
}
