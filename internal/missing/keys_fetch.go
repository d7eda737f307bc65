package missing

import (
	"context"
	"slices"
	"strconv"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// mostSearches is how many lists of keys are looked for one after another. For more keys, all the other days' are fetched.
const mostSearches = 4

// widened adds so many days before and after each run of dated ones.
func widened(days sqlgen.Days, by audit.Date) sqlgen.Days {
	var spans []sqlgen.Span
	for _, span := range days.Dated() {
		spans = append(spans, sqlgen.Span{From: max(sqlgen.FirstDay, span.From-by), To: min(sqlgen.LastDay, span.To+by)})
	}
	return days.With(spans)
}

// listedDays has a day to spare, as another clock or zone seldom moves a row further. That saves most searches.
func (c *comparison) listedDays() sqlgen.Days { return widened(c.Days, 1) }

// searchedDays is the rest of a side, or only the nearer days where each further one adds to the bill.
func (c *comparison) searchedDays(side *keySide) sqlgen.Days {
	source, days := side.Source, sqlgen.AllDays()
	if side.isBilled() && source.Partitioning != nil && (!source.HasPartitions() || source.Partitioning.ByLoadTime) {
		days = widened(c.Days, convention.DefaultLookbackDays).With(sqlgen.UndatedDays())
	}
	return days.Without(c.listedDays())
}

// isSearchedWhole reports that a key which was not found is nowhere in the side.
func (c *comparison) isSearchedWhole(side *keySide) bool {
	return len(sqlgen.AllDays().Without(c.searchedDays(side)).Without(c.listedDays())) == 0
}

// fetch gathers all that it takes to tell which keys of some buckets are on one side only.
func (c *comparison) fetch(ctx context.Context, differing sqlgen.Buckets) error {
	err := c.onBoth(ctx, listPurpose, func(ctx context.Context, side *keySide) error {
		return engine.Stream(ctx, side.Reader, side.keys.List(c.listedDays(), differing), func(row engine.Row) error {
			key, err := decodeKey(row)
			if err != nil {
				return err
			}
			return side.listed.add(c.loose(key.id), key)
		})
	})
	if err != nil || len(c.searchedDays(c.ours))+len(c.searchedDays(c.theirs)) == 0 {
		return err
	}
	// These are the ends of the hashes of the keys that each side has yet to show.
	sought := map[*keySide][]int64{}
	err = c.eachPile(ctx, func(lacking, extra []listedKey) error {
		sought[c.ours] = addSought(sought[c.ours], lacking)
		sought[c.theirs] = addSought(sought[c.theirs], extra)
		return nil
	})
	if err != nil {
		return err
	}
	return c.onBoth(ctx, searchPurpose, func(ctx context.Context, side *keySide) error { return c.search(ctx, side, sought[side]) })
}

// addSought stops once there are too many to look for.
func addSought(sought []int64, keys []listedKey) []int64 {
	for _, key := range keys {
		if len(sought) > mostSearches*mostNumbers {
			break
		}
		sought = append(sought, sqlgen.HashOf(key.id)%(1<<finestBits))
	}
	return sought
}

func (c *comparison) search(ctx context.Context, side *keySide, sought []int64) error {
	days := c.searchedDays(side)
	if len(days) == 0 {
		return nil
	}
	run := func(within sqlgen.Buckets) error {
		return engine.Stream(ctx, side.Reader, side.keys.Search(days, within), func(row engine.Row) error {
			return side.elsewhere.add(c.loose(row[0]), listedKey{id: row[0]})
		})
	}
	if len(sought) > mostSearches*mostNumbers {
		return run(sqlgen.Buckets{})
	}
	slices.Sort(sought)
	for numbers := range slices.Chunk(sought, mostNumbers) {
		if err := run(sqlgen.Buckets{Bits: finestBits, Numbers: numbers}); err != nil {
			return err
		}
	}
	return nil
}

// listedKey is a key of one side.
type listedKey struct {
	// id is the same on both sides. stored is empty unless this side writes it otherwise.
	id, stored string
	isDue      bool
	// day and micros are those of its first row that is due. micros means nothing if the day is sqlgen.Undated.
	day    audit.Date
	micros int64
}

func (k listedKey) time() time.Time { return time.UnixMicro(k.micros) }

// decodeKey reads a row of Keys.List. engine.Decode could not tell no day from the first of 1970.
func decodeKey(row engine.Row) (listedKey, error) {
	key := listedKey{id: row[0], stored: row[1], isDue: row[2] == "1", day: sqlgen.Undated}
	if row[3] == "" {
		return key, nil
	}
	day, err := strconv.Atoi(row[3])
	if err != nil {
		return key, err
	}
	key.day = audit.Date(day)
	key.micros, err = strconv.ParseInt(row[4], 10, 64)
	return key, err
}

// eachPile hands over, a pile at a time, the due keys that only the other side has, and those that only ours has.
func (c *comparison) eachPile(ctx context.Context, each func(lacking, extra []listedKey) error) error {
	for pile := range pileCount {
		if err := ctx.Err(); err != nil {
			return err
		}
		lacking, err := c.theirs.keysNotIn(c.ours, pile)
		if err != nil {
			return err
		}
		extra, err := c.ours.keysNotIn(c.theirs, pile)
		if err != nil {
			return err
		}
		if err := each(lacking, extra); err != nil {
			return err
		}
	}
	return nil
}

// keysNotIn returns the side's due keys in a pile, less those that the other has in any row.
func (s *keySide) keysNotIn(other *keySide, pile int) ([]listedKey, error) {
	var keys []listedKey
	isLone := map[string]bool{}
	err := s.listed.each(pile, func(key listedKey) {
		if key.isDue {
			keys = append(keys, key)
			isLone[key.id] = true
		}
	})
	if err != nil {
		return nil, err
	}
	for _, others := range []*piles{other.listed, other.elsewhere} {
		if err := others.each(pile, func(key listedKey) { delete(isLone, key.id) }); err != nil {
			return nil, err
		}
	}
	return slices.DeleteFunc(keys, func(key listedKey) bool { return !isLone[key.id] }), nil
}
