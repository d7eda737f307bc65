package trend

import (
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
	"github.com/unreplay/unreplay/report"
)

// What is shown of a table is bounded, and is the latest. The JSON has it all.
const (
	shownFindings = 20
	shownDays     = 45
	barWidth      = 24
	barLegend     = "█ still in the table  ░ since removed"
)

func (trend Trend) summary() string {
	var withOpen, open, resolved int
	for _, t := range trend.Tables {
		withOpen += min(1, t.open())
		open += t.open()
		resolved += len(t.Findings) - t.open()
	}
	return fmt.Sprintf("%s in %s of %s, and %s resolved. Times are in UTC.", words.Count(open, "open finding", "open findings"),
		words.Number(withOpen), words.Count(len(trend.Tables), "table", "tables"), words.Number(resolved))
}

func (trend Trend) overview() layout.Grid {
	g := layout.NumberGrid("Table", "Open", "Resolved", "Copies found", "Copies left", "Last checked")
	for _, t := range trend.Tables {
		g.Add(t.Name, words.Number(t.open()), words.Number(len(t.Findings)-t.open()),
			words.Number(t.copies().Copies), words.Number(t.copies().CopiesLeft), minute(t.CheckedAt))
	}
	return g
}

func minute(t time.Time) string { return words.Minute(t.UTC()) }

func (t Table) shownFindings() []Finding { return t.Findings[:min(len(t.Findings), shownFindings)] }

// leftOut says what the bounds hide, if anything.
func (t Table) leftOut() (sentences []string) {
	if more := len(t.Findings) - shownFindings; more > 0 {
		sentences = append(sentences, words.Count(more, "earlier finding is", "earlier findings are")+" in --format json.")
	}
	if more := len(t.Days) - shownDays; more > 0 {
		sentences = append(sentences, words.Count(more, "earlier day is", "earlier days are")+" in --format json.")
	}
	return sentences
}

func (f Finding) label() string {
	switch {
	case f.State == audit.StateResolved:
		return "RESOLVED"
	case f.Accepted:
		return "ACCEPTED"
	}
	return strings.ToUpper(string(f.Severity))
}

func (t Table) copiesChart() layout.Grid {
	g := layout.NumberGrid("Day", "Copies found", "Copies left", "Copies by day")
	g.Numeric[3] = false
	days := t.Days[max(0, len(t.Days)-shownDays):]
	most := int64(1)
	for _, day := range days {
		most = max(most, day.Copies)
	}
	cells := func(n int64) int { return int(max(0, n*barWidth+most-1) / most) }
	for _, day := range days {
		left := cells(min(day.Copies, day.CopiesLeft))
		g.Add(day.Date.String(), words.Number(day.Copies), words.Number(day.CopiesLeft),
			strings.Repeat("█", left)+strings.Repeat("░", cells(day.Copies)-left))
	}
	return g
}

func (trend Trend) onScreen(s *layout.Screen) {
	s.Say("Ledger", trend.summary())
	s.Grid(trend.overview())
	for _, t := range trend.Tables {
		if len(t.Findings) == 0 {
			continue
		}
		s.Gap()
		s.Say("Table", t.Name)
		if t.Owner != "" {
			s.Say("Owner", t.Owner)
		}
		for _, f := range t.shownFindings() {
			until := "and still open"
			if f.State == audit.StateResolved {
				until = "and resolved " + minute(f.ResolvedAt)
			}
			s.Say(f.label(), fmt.Sprintf("%s, first seen %s %s: %s", f.Code, minute(f.FirstSeen), until, f.Message))
		}
		if len(t.Days) > 0 {
			s.Grid(t.copiesChart())
			s.Line(barLegend)
		}
		s.SayEach("Note", t.leftOut())
	}
}

func (trend Trend) mood() layout.Mood {
	mood := layout.Good
	for _, t := range trend.Tables {
		for _, f := range t.Findings[:t.open()] {
			if f.Severity == audit.SeverityError && !f.Accepted {
				return layout.Bad
			}
			mood = layout.Doubtful
		}
	}
	return mood
}

// extraRows says how far rows were overstated and when, if they ever were. Copies with no time are on no day, and are left out.
func (trend Trend) extraRows() []string {
	var found, left int64
	var dates []audit.Date
	for _, t := range trend.Tables {
		found += t.copies().Copies
		left += t.copies().CopiesLeft
		for _, day := range t.Days {
			dates = append(dates, day.Date)
		}
	}
	if found == 0 {
		return nil
	}
	first, last := slices.Min(dates), slices.Max(dates)
	return []string{fmt.Sprintf("Audits found %s from events that were stored more than once, dated %s, with %s left when last checked.",
		words.Count(found, "extra row", "extra rows"), audit.Range{From: &first, To: &last}, words.Number(left))}
}

func (trend Trend) onPage(p *layout.Page, options report.Options) {
	p.ExplainTerms()
	p.Heading(1, "Findings over time")
	p.Opening(trend.mood(), append(trend.extraRows(), trend.summary())...)
	if slices.ContainsFunc(trend.Tables, func(t Table) bool { return len(t.Findings) > t.open() }) {
		p.Paragraph("", "Resolved means only that a later audit no longer found it. "+
			"The audits do not show whether what was built from the table has been corrected, or the cause fixed.")
	}
	p.Grid(trend.overview())
	for _, t := range trend.Tables {
		if len(t.Findings) == 0 {
			continue
		}
		p.Heading(2, t.Name)
		if t.Owner != "" {
			p.Paragraph("Owner.", t.Owner)
		}
		g := layout.TextGrid("Finding", "Status", "First seen", "Resolved", "When last seen")
		for _, f := range t.shownFindings() {
			status, resolved := strings.ToLower(f.label()), "still open"
			if f.State == audit.StateResolved {
				resolved = minute(f.ResolvedAt)
			}
			if f.State == audit.StateResolved && f.Code == "copies" {
				status = "copies removed"
			}
			g.Add(f.Code, status, minute(f.FirstSeen), resolved, f.Message)
		}
		p.Grid(g)
		if len(t.Days) > 0 {
			t.drawCopies(p, options)
		}
		p.List(t.leftOut())
	}
}

func (t Table) drawCopies(p *layout.Page, options report.Options) {
	g := t.copiesChart()
	if !p.Chart(t.charted, "It shows the copies that were found, removed or not.", options.Chart) {
		p.Grid(g)
		p.Paragraph("", barLegend)
		return
	}
	// The chart takes the place of the bars.
	figures := layout.NumberGrid(g.Header[:3]...)
	for _, row := range g.Rows {
		figures.Add(row[:3]...)
	}
	p.Grid(figures)
}
