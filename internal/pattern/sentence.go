package pattern

import (
	"cmp"
	"fmt"
	"math"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	// The doubt comes first, so that a message that is cut short still has it.
	onePattern = "A pattern in the rows, not proof: "
	// told bounds the ranges and the batches in a sentence, and longestName each value in it, in characters.
	told        = 4
	longestName = 80
)

var meanings = map[audit.PatternKind]struct{ seen, as string }{
	audit.PatternSameOffsets:   {"the same offsets were written twice", "as when a consumer is rewound or restarted"},
	audit.PatternNewOffsets:    {"the same events came under new offsets", "as when a producer sends them again"},
	audit.PatternRepeatedBatch: {"a load batch was repeated", "as when a job is run again"},
	audit.PatternRetries:       {"copies landed seconds after their originals", "as when a write is retried"},
}

// teller puts one pattern of an incident with so many copies into words.
type teller struct {
	audit.Pattern
	group       *Group
	all         int64
	batchColumn string
}

func (t teller) sentence() string {
	meaning := meanings[t.Kind]
	text := fmt.Sprintf("%s%s, %s. That fits %s of the copies", onePattern, meaning.seen, meaning.as, words.Percent(t.Copies, t.all))
	switch t.Kind {
	case audit.PatternRetries:
		return text + ", which came within " + t.longestWait() + "."
	case audit.PatternRepeatedBatch:
		text += ": " + t.batches() + "."
	default:
		text += ": " + t.ranges() + "."
	}
	return text + t.otherReadings()
}

// otherReadings says what else fits most of the same copies.
func (t teller) otherReadings() (text string) {
	var inBatches int64
	for _, batch := range t.Batches {
		inBatches += batch.Copies
	}
	if t.Kind != audit.PatternRepeatedBatch && covers(inBatches, t.Copies, mostShare) {
		text += " A load that was run again would fit too: " + t.batches() + "."
	}
	if covers(t.group.retried(), t.Copies, mostShare) {
		text += " Most landed within " + t.longestWait() + " of their originals, so a retry would fit too."
	}
	return text
}

func (t teller) longestWait() string {
	return words.Seconds(int64(math.Ceil(t.group.Longest.Seconds())))
}

// ranges names the largest. Offsets have no separators, so that they can be pasted into Kafka's tools.
func (t teller) ranges() string {
	largest := slices.SortedStableFunc(slices.Values(t.Ranges), func(a, b audit.OffsetRange) int { return cmp.Compare(b.Copies, a.Copies) })
	largest = largest[:min(told, len(largest))]
	slices.SortFunc(largest, byPlace)
	var items []string
	for i, r := range largest {
		item := fmt.Sprintf("partition %s offsets %d to %d", short(r.Partition), r.From, r.To)
		if r.From == r.To {
			item = fmt.Sprintf("partition %s offset %d", short(r.Partition), r.From)
		}
		if r.Topic != "" && (i == 0 || largest[i-1].Topic != r.Topic) {
			item = fmt.Sprintf("topic %q %s", short(r.Topic), item)
		}
		items = append(items, item)
	}
	return listOf(items, t.group.AllRanges, "more range", "more ranges")
}

func (t teller) batches() string {
	var items []string
	for _, batch := range t.Batches[:min(told, len(t.Batches))] {
		item := fmt.Sprintf("%q repeats %q", short(batch.ID), short(batch.Repeats))
		if batch.ID == batch.Repeats {
			item = fmt.Sprintf("%q is there again", short(batch.ID))
		}
		items = append(items, item)
	}
	return t.batchColumn + " " + listOf(items, t.group.AllBatches, "more batch", "more batches")
}

func listOf(items []string, all int64, one, many string) string {
	if more := all - int64(len(items)); more > 0 {
		items = append(items, words.Count(more, one, many))
	}
	return words.List(items, len(items))
}

func short(value string) string {
	if letters := []rune(value); len(letters) > longestName {
		return string(letters[:longestName]) + "…"
	}
	return value
}

func tellSeveral(parts []audit.Pattern, all int64) string {
	var items []string
	for _, part := range parts {
		items = append(items, fmt.Sprintf("%s (%s)", meanings[part.Kind].seen, words.Percent(part.Copies, all)))
	}
	return "Patterns in the rows, not proof, of which no one fits all the copies: " + words.List(items, len(items)) + "."
}
