package missing

import (
	"errors"
	"slices"

	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// ErrNotCounter marks a column that is named like an offset, and whose values are not those of one.
var ErrNotCounter = errors.New("its values do not count records")

// GuessSequence finds a partition and an offset among a table's columns and paths.
func GuessSequence(names []string) (Sequence, bool) {
	found := loader.FindTraces(names)
	sequence := Sequence{Column: found.Offset, By: []string{found.Partition}, IsGuess: !loader.IsKafkaName(found.Offset)}
	// A topic that is named in another manner may be an article's, and would cut each partition into pieces.
	if _, topics := loader.BesideOffset(found.Offset); found.Topic != "" && words.Match(found.Topic, topics) >= 0 {
		sequence.By = slices.Insert(sequence.By, 0, found.Topic)
	}
	return sequence, found.Offset != ""
}

// repeatsLikeLabel reports values such as those of a UTC offset: no numbers, negative ones, or a few that very many rows share.
func (s sequenceSurvey) repeatsLikeLabel() bool {
	return s.Numbers == 0 || s.Least < 0 || s.numbered > 10*s.Numbers
}

// stridesLikePages reports values such as those of a page's or a byte's offset, most of which are far from the next.
func (c *sequenceCheck) stridesLikePages(holes int64) bool {
	steps := min(c.survey.Numbers, c.survey.inRange) - c.survey.Counters
	return holes > 0 && 3*holes > steps && c.found.Missing.Rows/holes >= 3
}
