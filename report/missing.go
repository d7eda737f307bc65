package report

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/tally"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words what every view says of the rows that never arrived.

// isOnlyOfMissing reports the result of audit missing, which has counted no copies.
func isOnlyOfMissing(t audit.Table) bool {
	return t.Missing != nil && t.Missing.Alone
}

// countedCopies reports a table whose count of copies means something.
func countedCopies(t audit.Table) bool { return len(t.Key) > 0 && !isOnlyOfMissing(t) }

// missingOn is 0 where missing rows were not looked for.
func missingOn(day audit.Day) int64 {
	if day.Missing == nil {
		return 0
	}
	return *day.Missing
}

func lacksRows(t audit.Table) bool { return t.Missing != nil && t.Missing.Rows > 0 }

// missingOf goes by the finding, which a ledger keeps for a table that was not compared. Holes that may be no loss do not count.
func missingOf(t audit.Table) int64 {
	finding, _ := tally.Find(t.Findings, "missing_rows")
	return finding.Count
}

func missingDays(t audit.Table) []audit.Day {
	return slices.DeleteFunc(slices.Clone(t.Days), func(day audit.Day) bool { return missingOn(day) == 0 })
}

// otherSource names what the table was compared with.
func otherSource(m *audit.Missing) string {
	if m.AgainstTable != "" {
		return m.AgainstTable + " of " + m.Against
	}
	return m.Against
}

// nothingMissing is what a check that passed has shown.
func nothingMissing(m *audit.Missing) string {
	if m.Against == "" {
		return "no hole in " + m.SequenceColumn
	}
	return "none missing against " + otherSource(m)
}

// missingScope is a clause that says how missing rows were looked for. It is empty if they were not.
func missingScope(m *audit.Missing) (text string) {
	if m == nil {
		return ""
	}
	if m.SequenceColumn != "" {
		text += ", for holes in " + m.SequenceColumn
	}
	if len(m.SequenceBy) > 0 {
		text += " within each " + strings.Join(m.SequenceBy, " + ")
	}
	if m.Against != "" {
		text += ", against " + otherSource(m)
	}
	return text
}

// holeGrid lists a counter's first holes, and says how many of those in the JSON it leaves out.
func holeGrid(t audit.Table, limit int) (g layout.Grid, more string) {
	if t.Missing == nil {
		return g, ""
	}
	m := t.Missing
	g = layout.TextGrid(strings.Join(m.SequenceBy, ", "), "From", "To", "Count", "Row before", "Row after", "State")
	g.Numeric[1], g.Numeric[2], g.Numeric[3] = true, true, true
	minute := func(at time.Time) string {
		if at.IsZero() {
			return ""
		}
		return words.Minute(at.In(zoneOf(t)))
	}
	for _, hole := range m.Ranges[:min(limit, len(m.Ranges))] {
		var by []string
		for _, column := range m.SequenceBy {
			by = append(by, hole.By[column])
		}
		g.Add(strings.Join(by, ", "), strconv.FormatInt(hole.From, 10), strconv.FormatInt(hole.To, 10), words.Number(hole.To-hole.From+1),
			minute(hole.TimeBefore), minute(hole.TimeAfter), words.Spaced(hole.State))
	}
	if leftOut := len(m.Ranges) - limit; leftOut > 0 {
		more = fmt.Sprintf("%s in --format json, and --missing-file lists them all.", words.Count(leftOut, "more range is", "more ranges are"))
	}
	return withoutEmptyColumns(g), more
}

func (s screen) holes(t audit.Table) {
	g, more := holeGrid(t, screenHoles)
	s.Grid(g)
	if more != "" {
		s.Line(more)
	}
}

func (c chapter) holes() {
	g, more := holeGrid(c.Table, pageHoles)
	if len(g.Rows) > 0 {
		c.section("Holes in " + c.Missing.SequenceColumn)
		c.Grid(g)
		c.Paragraph("", more)
	}
}

// whatIsMissing ends the first sentence of a report on a table that lacks rows.
func (s *story) whatIsMissing() string {
	if tally.Has(s.Findings, "missing_rows") {
		return fmt.Sprintf("%s never arrived", words.Count(s.Missing.Rows, "event", "events"))
	}
	return fmt.Sprintf("up to %s may never have arrived", words.Count(s.Missing.Rows, "event", "events"))
}

// howIncomplete is the first sentence for a table that lacks rows and has none too many.
func (s *story) howIncomplete() string {
	if tally.Has(s.Findings, "missing_rows") {
		return fmt.Sprintf("Counts and totals look too low, because %s in %s could not be found in this table.",
			words.Count(s.Missing.Rows, "event", "events"), otherSource(s.Missing))
	}
	return fmt.Sprintf("Counts and totals may be too low, because the numbering of the rows has holes, so %s.", s.whatIsMissing())
}

func (s *story) whenMissing() string {
	days := missingDays(s.Table)
	undated := missingOn(onNoDay(s.Table))
	switch {
	case s.TimeColumn == "":
		return "No time column was named, so it is not known which days they affect."
	case len(days) == 0:
		return "They have no time, so it is not known which days they affect."
	case undated > 0:
		return fmt.Sprintf("They belong to %s (%s), apart from %s with no time.", dayRuns(datesOf(days), 2), s.TZ, words.Number(undated))
	case !s.RequestedRange.IsWhole():
		return fmt.Sprintf("They belong to %s (%s); only %s was checked.", dayRuns(datesOf(days), 2), s.TZ, daysOf(s.Table, s.RequestedRange))
	}
	return fmt.Sprintf("They belong to %s (%s).", dayRuns(datesOf(days), 2), s.TZ)
}

func (s *story) standingOfMissing() string {
	if s.hasOpen("missing_rows") {
		return fmt.Sprintf("They were still missing on %s, and the actions below say what to do about that.", s.dateOf(s.at))
	}
	return "Such holes can be harmless, so the source has to say whether anything was lost."
}

// rerunAfterLoading is for what was built while the rows were missing.
func (s *story) rerunAfterLoading() layout.Step {
	lead := "Rerun the downstream jobs."
	if days := missingDays(s.Table); len(days) > 0 {
		lead = "Rerun the downstream jobs for " + dayRuns(datesOf(days), 4) + "."
	}
	return layout.Step{Lead: lead, Text: "Whatever stored a result without the missing rows may not pick them up by itself."}
}

// addMissing adds to a report's impact.
func (s *story) addMissing(g *layout.Grid) {
	if lacksRows(s.Table) {
		name := "Missing rows"
		if !tally.Has(s.Findings, "missing_rows") {
			name = "Numbers skipped, which may be no loss"
		}
		g.Add(name, words.Number(s.Missing.Rows))
	}
	if days := missingDays(s.Table); len(days) > 0 {
		g.Add("Days that lack them", fmt.Sprintf("%s of %s (%s)", words.Number(len(days)), words.Number(len(s.Days)), dayRuns(datesOf(days), 4)))
	}
	if s.Missing != nil && s.Missing.ExtraRows > 0 {
		g.Add("Keys that only this table has", words.Number(s.Missing.ExtraRows))
	}
}
