package report

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words which commits brought the copies.

const screenCommits = 3

func (s screen) commits(t audit.Table) {
	var why string
	if incidents := largest(t.Incidents, 1); len(incidents) > 0 && len(incidents[0].Cause.Evidence) > 0 {
		why = incidents[0].Cause.Evidence[0]
	}
	// The closing lines have that one.
	told := slices.DeleteFunc(commitSentences(t, screenCommits), func(sentence string) bool { return sentence == why })
	if len(told) > 0 {
		s.Gap()
		s.SayEach("Commit", told)
	}
}

func (c chapter) commits() {
	if len(c.Commits) > 0 {
		c.section("Commits")
		c.List(commitSentences(c.Table, pageDays))
	}
}

// commitSentences tell the commits with the most copies, and add up the rest.
func commitSentences(t audit.Table, limit int) (told []string) {
	rest := t.Totals.Copies
	for _, commit := range t.Commits[:min(limit, len(t.Commits))] {
		told = append(told, commit.Sentence)
		rest -= commit.Copies
	}
	if len(t.Commits) > limit {
		told = append(told, "The files of other commits hold "+words.Copies(rest)+".")
	}
	return told
}
