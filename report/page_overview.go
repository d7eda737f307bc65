package report

import (
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/tally"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// overview opens a report on several tables with their tally, and then a line for each.
func overview(p *layout.Page, all []*story) {
	p.Heading(1, "Report on "+words.Count(len(all), "audit", "audits"))
	p.Opening(worstMood(all), tallySentences(all)...)
	g := layout.TextGrid("Table", "Status", "Owner", "Rows", "Copies", "What the audit found")
	g.Numeric[3], g.Numeric[4] = true, true
	for _, s := range all {
		audited := wasChecked(s.Table)
		rows := numberOrDash(s.Totals.Rows, audited)
		copies := numberOrDash(s.Totals.Copies, audited && countedCopies(s.Table))
		found := headline(s.Table)
		if len(s.errorsOfSums("is")) > 0 {
			found = s.whatIsOff() + " " + found
		}
		g.Add(s.Name, s.status(), s.owner(), rows, copies, found)
	}
	p.Grid(withoutEmptyColumns(g))
}

// tallySentences count each table once, by its latest audit.
func tallySentences(all []*story) []string {
	var tables []audit.Table
	var repaired int
	for i, s := range all {
		isSameTable := func(other *story) bool { return other.Origin == s.Origin && other.Name == s.Name }
		isLater := func(other *story) bool { return isSameTable(other) && other.at.After(s.at) }
		isAsLate := func(other *story) bool { return isSameTable(other) && other.at.Equal(s.at) }
		if slices.ContainsFunc(all, isLater) || slices.ContainsFunc(all[:i], isAsLate) {
			continue
		}
		tables = append(tables, withoutTraffic(s.Table))
		repaired += min(1, len(s.applied()))
	}
	sentences := []string{tally.Summary(tables)}
	if len(tables) < len(all) {
		sentences = append(sentences, "A table that was audited more than once counts by its latest audit.")
	}
	if repaired > 0 {
		sentences = append(sentences, "A repair has since been applied to "+words.Count(repaired, "table", "tables")+".")
	}
	return sentences
}

func worstMood(all []*story) layout.Mood {
	for _, mood := range []layout.Mood{layout.Bad, layout.Doubtful} {
		if slices.ContainsFunc(all, func(s *story) bool { return s.mood() == mood }) {
			return mood
		}
	}
	return layout.Good
}
