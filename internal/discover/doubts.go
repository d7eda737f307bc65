package discover

import (
	"fmt"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/discover/loader"
)

// A repair is advised only where no other reading of the rows fits. This file lists the other readings.

// doubt is a reading on which rows that look like copies are separate events.
type doubt struct {
	sentence string
	// isFirm is set if it stands even where the copies fill a few days, as those of a replay do.
	isFirm bool
}

const noTimeInCommon = "They have no time in common, so they could be separate events or snapshots that are alike."

// loaderName matches the names that only a loader would use. A batch may be a factory's, and a load a truck's.
var loaderName = regexp.MustCompile(`(?i)^_|etl|elt|dwh?_|dag|ingest|import|extract|sync|job|file|delivery_attempt`)

// doubtsAbout is for rows that differ only in what a loader might write.
func (s *search) doubtsAbout(t *trial, c conflicts) (doubts []doubt) {
	isInsideEvent := len(t.key) == 1 && strings.Contains(t.key[0], ".")
	if t.namesEvent || isInsideEvent || s.loaders.IdentifiesMessage(t.key) {
		return nil
	}
	add := func(holds, isFirm bool, sentence string) {
		if holds {
			doubts = append(doubts, doubt{sentence, isFirm})
		}
	}
	isSecondLoad := c.isLoadedAgain()
	newTimes := where(c.written, func(name string) bool { return s.profiles[name].shape == moment })
	byKnownLoader := !slices.ContainsFunc(c.written, func(name string) bool { return s.loaders.Writer(name) == "" })
	isSourceKey := byKnownLoader && (len(t.key) > 1 || slices.Contains(s.ownIDs(), t.key[0]))
	if len(newTimes) > 0 && c.keptTime() == "" && !isSourceKey && !isSecondLoad {
		add(true, !c.cameInOneBurst(newTimes[0]), noTimeInCommon)
	}
	isUpdateTime := func(name string) bool { return loader.IsUpdateName(name) && s.loaders.Writer(name) == "" }
	add(slices.ContainsFunc(c.written, isUpdateTime) && !isSecondLoad && (len(c.mixed) > 0 || len(c.alike) < fewestRows), false,
		"They could be updates that changed nothing.")
	add(2*c.totals.DuplicatedKeys > c.totals.DistinctKeys && s.restsOnGuess(c.written), false,
		"Most rows are there again under another number, which could be a part's or a tenant's as well as a load's.")
	add(c.counter != "", false, fmt.Sprintf("%s counts them, as it would count attempts or instalments.", c.counter))
	if marks := c.scatteredMarks(); len(marks) > 0 && !isSecondLoad {
		add(true, false, fmt.Sprintf("They are spread over many values of %s, so they could be parts of one whole.", marks[0]))
	}
	const writtenTogether = "written together, so they could be equal parts of one whole, such as two tickets of one order."
	switch {
	case isSecondLoad || c.cameAsBlock():
	case c.cameInOneLoad():
		add(true, false, "They were "+writtenTogether)
	default:
		add(5*c.countTogether() >= len(c.alike), true, "Some of them were "+writtenTogether)
	}
	return doubts
}

// restsOnGuess reports columns of which one is taken for a load's by its values alone, with no time or name to bear that out.
func (s *search) restsOnGuess(written []string) bool {
	marks := where(written, func(name string) bool { return s.origin(name) != rowID })
	return len(marks) > 0 && !slices.ContainsFunc(marks, func(name string) bool {
		return s.origin(name) != loadMark || loadName.MatchString(name) || writerName.MatchString(name)
	})
}

// cameInOneBurst reports a time that shows the later of the alike rows to have landed together, as in a replay.
// One that is named for the event, or is a bare date, shows nothing: renewals and snapshots come together too.
func (c conflicts) cameInOneBurst(name string) bool {
	longest := 6 * time.Hour
	switch {
	case c.profiles[name].isDate:
		return false
	case c.role(name).MayDiffer() || loaderName.MatchString(name):
		longest = 4 * 24 * time.Hour
	case loader.IsTimeName(name):
		return false
	}
	return secondsSpanned(c.alike, name) <= longest.Seconds()
}

// scatteredMarks returns the columns in which the alike rows differ, if only their values or a vague name make them a load's,
// and the rows have many of those values. A load that is run again brings many rows under one.
func (c conflicts) scatteredMarks() []string {
	marks := where(c.written, func(name string) bool { return c.origin(name) != rowID })
	showsLoad := func(name string) bool {
		isFew := 5*countDistinct(slices.Concat(c.alike...), name) <= len(c.alike)
		isNamed := c.loaders.Writer(name) != "" || loaderName.MatchString(name) || writerName.MatchString(name)
		isOffset := 2*c.profiles[name].distinct > len(c.records)
		return isFew || isNamed || isOffset || c.profiles[name].shape == moment
	}
	if c.ranAgain || c.cameAsBlock() || c.coverStretch(c.alike) || slices.ContainsFunc(marks, showsLoad) {
		return nil
	}
	return marks
}

// mayReturn reports that equal rows lie mostly among the few keys that change, as they do where a row returns to an earlier state.
func (c conflicts) mayReturn(next string) bool {
	content := distinct(c.content(), c.ownTime())
	returning := 0
	for _, group := range c.mixed {
		if countDistinct(group, content...) < len(group) {
			returning++
		}
	}
	n := c.totals
	repeatedKeys := float64(n.DuplicatedKeys) - c.keysLike(len(c.mixed)-returning)
	isOrdered := c.role(next) == loader.Position || c.profiles[next].shape == moment || c.numbersRows(c.mixed, next)
	return !isOrdered && returning > 0 && float64(returning)/float64(len(c.mixed)) >= 4*repeatedKeys/float64(n.DistinctKeys)
}
