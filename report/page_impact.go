package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/tally"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// overcount is how far copies raise the days' count of rows.
func overcount(days []audit.Day) string {
	var rows, copies int64
	for _, day := range days {
		rows += day.Rows
		copies += day.Copies
	}
	// Where days follow a load time, a day can hold nothing but copies.
	if rows == copies {
		return words.Rows(copies)
	}
	return words.Percent(copies, rows-copies)
}

func (c chapter) impact() {
	n := c.Totals
	g := layout.TextGrid("What", "How much")
	share := func(name string, rows int64) {
		if rows > 0 {
			g.Add(name, fmt.Sprintf("%s (%s of the rows)", words.Number(rows), words.Percent(rows, n.Rows)))
		}
	}
	for _, name := range measureNames(c.Table) {
		stored, corrected, _, _ := amounts(c.Measures[name])
		g.Add("Total of "+name, fmt.Sprintf("%s as stored, %s corrected", stored, corrected))
	}
	g.Add("Rows audited", words.Number(n.Rows))
	share("Copies", n.Copies)
	if n.Copies > 0 {
		g.Add("Rows without the copies", words.Number(n.Rows-n.Copies))
	}
	if days := copyDays(c.Table); len(days) > 0 {
		g.Add("Days with copies", fmt.Sprintf("%s of %s (%s)", words.Number(len(days)), words.Number(len(c.Days)), dayRuns(datesOf(days), 4)))
		g.Add("Overcount on those days", overcount(days))
		if len(days) > 1 {
			worst := slices.MaxFunc(days, func(a, b audit.Day) int { return cmp.Compare(a.Copies, b.Copies) })
			g.Add("Worst day", fmt.Sprintf("%s, with %s in %s", worst.Date, words.Copies(worst.Copies), words.Rows(worst.Rows)))
		}
	}
	if n.ConflictingKeys > 0 {
		g.Add("Keys with more than one payload", words.Number(n.ConflictingKeys))
		share("Their extra payloads", n.SurplusRows-n.Copies)
	}
	c.addMissing(&g)
	unusual := slices.DeleteFunc(slices.Clone(c.Days), func(day audit.Day) bool {
		return day.Volume != audit.VolumeLow && (day.Volume != audit.VolumeHigh || day.ExplainedBy == audit.ByCopies)
	})
	if len(unusual) > 0 {
		g.Add("Unusual days that copies do not explain", dayRuns(datesOf(unusual), 4))
	}
	share("Rows with no key, not checked", n.KeylessRows)
	share("Rows with no readable time", n.UndatedRows)
	if len(g.Rows) > 1 {
		c.section("Impact")
		c.Paragraph("", c.copiesMessage())
		c.Grid(g)
	}
	c.Grid(sampleGrid(c.Table))
}

// copiesMessage is an incident's finding in the audit's own words, which may add why it is no longer accepted.
func (s *story) copiesMessage() string {
	finding, found := tally.Find(s.Findings, "copies")
	if !found || !s.isIncident() {
		return ""
	}
	return "The audit found " + finding.Message
}

// days sets the days that matter against the baseline, and reports whether it showed a chart.
func (c chapter) days() (charted bool) {
	days, leftOut := daysThatMatter(c.withStalledDays(), pageDays)
	if len(days) == 0 {
		return false
	}
	c.section("Rows a day")
	charted = c.chart()
	// The terminal's bars need a font of one width, so a figure takes their column.
	g := dayGrid(c.Table, days, "Of expected", func(day audit.Day) string {
		if expectedRows(day) <= 0 {
			return "-"
		}
		return fmt.Sprintf("%.0f%%", 100*float64(day.Rows)/float64(*day.Expected))
	})
	if c.Baseline == "" {
		g = withoutColumns(g, "Expected", "Of expected", "Volume")
	}
	c.Grid(g)
	if leftOut > 0 {
		c.Paragraph("", fmt.Sprintf("Another %s stood out less. The audit's JSON lists every day.", words.Days(leftOut)))
	}
	if c.Baseline != "" {
		c.Paragraph("Expected rows.", c.Baseline)
	}
	return charted
}

// withStalledDays makes the days of a stall with no copies matter as an incident's do, as the chart shows them.
func (s *story) withStalledDays() audit.Table {
	t := s.Table
	for _, stall := range t.Stalls {
		t.Incidents = append(slices.Clip(t.Incidents), audit.Incident{From: s.dateOf(stall.From), To: s.dateOf(stall.To)})
	}
	return t
}
