// Package pattern says how an incident's copies came about, as far as their offsets, batches and arrivals show. It does no I/O.
package pattern

import (
	"cmp"
	"math"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
)

const (
	// Soon is how long after the row before it a copy may land and be taken for a retry.
	Soon = time.Minute
	// Listed bounds the ranges and the batches of a pattern.
	Listed = 100

	// A pattern must cover mostShare of the copies, alone or with others that each cover partShare.
	mostShare = 0.8
	partShare = 0.1
)

// Group is the copies of one incident that repeat their originals in one way.
type Group struct {
	Copies int64
	// Soon landed within that time of the row before them, and Together at the very same time. Longest is the longest of those waits.
	Soon, Together int64
	Longest        time.Duration
	// Ranges and Batches are the largest, of AllRanges and AllBatches.
	Ranges                []audit.OffsetRange
	Batches               []audit.Batch
	AllRanges, AllBatches int64
}

// Groups has an incident's copies by the kind that their offsets or batches show. Those that show none are under Other.
type Groups map[audit.PatternKind]*Group

// Other is the copies of which only the arrivals can say anything.
const Other audit.PatternKind = "other"

// retried counts the copies that look like retries. Equal arrivals count only beside more that are seconds apart,
// as a clock of whole days, or one stamp for a whole load, gives nothing else.
func (g *Group) retried() int64 {
	if g.Together > g.Soon {
		return g.Soon
	}
	return g.Soon + g.Together
}

// Of judges the groups of an incident that has so many copies. It returns false if no pattern, and no few, cover most of them.
// batchColumn is what the sentence calls a batch's id.
func Of(groups Groups, copies int64, batchColumn string) (audit.Pattern, bool) {
	var parts []audit.Pattern
	var covered int64
	for kind, group := range groups {
		part := audit.Pattern{Kind: kind, Copies: group.Copies}
		if kind == Other {
			part = audit.Pattern{Kind: audit.PatternRetries, Copies: group.retried()}
		}
		if !covers(part.Copies, copies, partShare) {
			continue
		}
		// Rows that were written since the audit counted must not make a share of more than the whole.
		part.Copies = min(part.Copies, copies)
		part.Share = shareOf(part.Copies, copies)
		addFacts(&part, group)
		part.Sentence = teller{part, group, copies, batchColumn}.sentence()
		parts = append(parts, part)
		covered = min(covered+part.Copies, copies)
	}
	slices.SortFunc(parts, func(a, b audit.Pattern) int {
		return cmp.Or(cmp.Compare(b.Copies, a.Copies), cmp.Compare(a.Kind, b.Kind))
	})
	switch {
	case !covers(covered, copies, mostShare):
		return audit.Pattern{}, false
	case len(parts) == 1:
		return parts[0], true
	}
	return audit.Pattern{Kind: audit.PatternSeveral, Sentence: tellSeveral(parts, copies),
		Copies: covered, Share: shareOf(covered, copies), Parts: parts}, true
}

func covers(part, whole int64, share float64) bool {
	return part > 0 && float64(part)/float64(whole) >= share
}

// shareOf rounds down, so that most never reads as all.
func shareOf(part, whole int64) float64 { return math.Floor(1e4*float64(part)/float64(whole)) / 1e4 }

// addFacts lists ranges in the order of their partitions and offsets, and batches with the largest first.
func addFacts(p *audit.Pattern, g *Group) {
	p.Ranges = slices.SortedFunc(slices.Values(g.Ranges), byPlace)
	p.MoreRanges = g.AllRanges - int64(len(g.Ranges))
	p.Batches = slices.SortedFunc(slices.Values(g.Batches), func(a, b audit.Batch) int {
		return cmp.Or(cmp.Compare(b.Copies, a.Copies), cmp.Compare(a.ID, b.ID), cmp.Compare(a.Repeats, b.Repeats))
	})
	p.MoreBatches = g.AllBatches - int64(len(g.Batches))
}

// byPlace puts partition 9 before partition 10.
func byPlace(a, b audit.OffsetRange) int {
	return cmp.Or(cmp.Compare(a.Topic, b.Topic), cmp.Compare(len(a.Partition), len(b.Partition)),
		cmp.Compare(a.Partition, b.Partition), cmp.Compare(a.From, b.From))
}
