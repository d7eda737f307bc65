package missing

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// A comparison of keys has up to four steps, each a statement on both sides at once:
//
//  1. Each side counts and digests, bucket by bucket, its keys that are due: those in the range, and older than the grace.
//  2. If the buckets that differ hold many keys, they are digested again in finer ones.
//  3. The keys of the buckets that still differ are fetched, with those of a day on either side of the range.
//  4. The keys that only one side gave are looked for on the other's remaining days.
//
// Digests only say where to look. A key is called missing by the lists of step 3 and 4 alone, so rows that are written
// between two statements can cause a needless fetch, and no wrong count.

const (
	surveyPurpose = "Count and digest the keys"
	refinePurpose = "Narrow down where keys differ"
	listPurpose   = "Fetch the keys that may differ"
	searchPurpose = "Look for those keys on other days"
)

// comparison is one under way.
type comparison struct {
	Request
	ours, theirs *keySide
}

// keySide is a side, and what has been learned of it.
type keySide struct {
	Side
	keys *sqlgen.Keys
	census
	digests digests
	// listed has the keys of step 3, and elsewhere those of step 4.
	listed, elsewhere *piles
	// lone counts the keys that are due, and that the other side does not have.
	lone loneKeys
}

// ToOpen returns the rule under which to open a table whose key will be read, and not just compared within it.
// A text file keeps only a hash of its key, but the text of each measure.
func ToOpen(rule audit.Rule) audit.Rule {
	rule.Key, rule.MeasureColumns = nil, slices.Concat(rule.MeasureColumns, rule.Key)
	return rule
}

func newComparison(ours, theirs Side, request Request) (*comparison, error) {
	if a, b := ours.Source.Rule.Key, theirs.Source.Rule.Key; len(a) != len(b) {
		return nil, fault.Inputf("the key of %s is %s, and that of %s is %s; give --against-key a column for each of --key, in its order",
			ours.Name, words.List(a, len(a)), theirs.Name, words.List(b, len(b)))
	}
	newSide := func(side, other Side) *keySide {
		keys := side.Source.KeysAgainst(other.Source, request.Days, request.Now, request.Grace)
		return &keySide{Side: side, keys: keys, listed: &piles{}, elsewhere: &piles{}}
	}
	return &comparison{request, newSide(ours, theirs), newSide(theirs, ours)}, nil
}

func (c *comparison) sides() []*keySide { return []*keySide{c.ours, c.theirs} }

// CompareKeys finds the keys that only one of two sources has. Both must have been opened under ToOpen.
func CompareKeys(ctx context.Context, ours, theirs Side, request Request) (Found, error) {
	c, err := newComparison(ours, theirs, request)
	if err != nil {
		return Found{}, err
	}
	for _, side := range c.sides() {
		defer side.listed.close()
		defer side.elsewhere.close()
	}
	differing, err := c.findDifferingBuckets(ctx)
	if err != nil {
		return Found{}, err
	}
	if len(differing.Numbers) > 0 {
		if err := c.fetch(ctx, differing); err != nil {
			return Found{}, err
		}
	}
	if err := c.tally(ctx); err != nil {
		return Found{}, err
	}
	return c.found(), nil
}

// onBoth does a step on both sides at once, unless both are billed: each job is held to what the one before has left of the cap.
func (c *comparison) onBoth(ctx context.Context, purpose string, step func(context.Context, *keySide) error) error {
	progress.Step(ctx, purpose)
	group, ctx := errgroup.WithContext(ctx)
	if c.ours.isBilled() && c.theirs.isBilled() {
		group.SetLimit(1)
	}
	for _, side := range c.sides() {
		group.Go(func() error {
			if err := step(ctx, side); err != nil {
				return fmt.Errorf("the keys of %s could not be read: %w", side.Name, err)
			}
			return nil
		})
	}
	return group.Wait()
}

// ListKeyStatements lists the billed statements of CompareKeys without running any.
func ListKeyStatements(ours, theirs Side, request Request) ([]Statement, error) {
	c, err := newComparison(ours, theirs, request)
	if err != nil {
		return nil, err
	}
	var statements []Statement
	for _, side := range c.sides() {
		meter, billed := side.Reader.(engine.Metered)
		if !billed {
			continue
		}
		add := func(purpose, sql string, times int64) {
			statements = append(statements, Statement{side.Name + ": " + purpose, sql, meter, purpose == surveyPurpose, times})
		}
		var all sqlgen.Buckets
		add(surveyPurpose, side.keys.Survey(coarseBits), 1)
		add(refinePurpose, side.keys.Digests(all, finestBits), 1)
		add(listPurpose, side.keys.List(c.listedDays(), all), 1)
		if days := c.searchedDays(side); len(days) > 0 {
			add(fmt.Sprintf("%s, up to %d times", searchPurpose, mostSearches), side.keys.Search(days, all), mostSearches)
		}
	}
	return statements, nil
}
