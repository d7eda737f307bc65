package report

import (
	"cmp"
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/layout"
	"github.com/unreplay/unreplay/internal/words"
)

func (s *story) copyDays() []audit.Day {
	return slices.DeleteFunc(slices.Clone(s.Days), func(day audit.Day) bool { return day.Copies == 0 })
}

// overcount is how far copies raise the days' count of rows.
func overcount(days []audit.Day) string {
	var rows, copies int64
	for _, day := range days {
		rows, copies = rows+day.Rows, copies+day.Copies
	}
	// Where days follow a load time, a day can hold nothing but copies.
	if rows == copies {
		return words.Rows(copies)
	}
	return words.Percent(float64(copies), float64(rows-copies))
}

// dayRuns spells ascending days as runs. Past limit runs it gives their ends, which leaves no day out.
func dayRuns(days []audit.Date, limit int) string {
	var runs []string
	for start, i := 0, 0; i < len(days); i++ {
		if i == len(days)-1 || days[i+1] != days[i]+1 {
			runs, start = append(runs, audit.Range{From: &days[start], To: &days[i]}.String()), i+1
		}
	}
	if len(runs) > limit {
		return fmt.Sprintf("%s between %s and %s", words.Days(len(days)), days[0], days[len(days)-1])
	}
	return words.List(runs, limit)
}

func datesOf(days []audit.Day) []audit.Date {
	dates := make([]audit.Date, len(days))
	for i, day := range days {
		dates[i] = day.Date
	}
	return dates
}

func (c chapter) impact() {
	n := c.Totals
	g := layout.Grid{Header: []string{"What", "How much"}, Numeric: make([]bool, 2)}
	add := func(name, value string) { g.Rows = append(g.Rows, []string{name, value}) }
	share := func(name string, rows int64) {
		if rows > 0 {
			add(name, fmt.Sprintf("%s (%s of the rows)", words.Number(rows), words.Percent(float64(rows), float64(n.Rows))))
		}
	}
	add("Rows audited", words.Number(n.Rows))
	if share("Copies", n.Copies); n.Copies > 0 {
		add("Rows without the copies", words.Number(n.Rows-n.Copies))
	}
	if days := c.copyDays(); len(days) > 0 {
		add("Days with copies", fmt.Sprintf("%s of %s (%s)", words.Number(int64(len(days))), words.Number(int64(len(c.Days))), dayRuns(datesOf(days), 4)))
		add("Overcount on those days", overcount(days))
		if worst := slices.MaxFunc(days, func(a, b audit.Day) int { return cmp.Compare(a.Copies, b.Copies) }); len(days) > 1 {
			add("Worst day", fmt.Sprintf("%s, with %s in %s", worst.Date, words.Copies(worst.Copies), words.Rows(worst.Rows)))
		}
	}
	if n.ConflictingKeys > 0 {
		add("Keys with more than one payload", words.Number(n.ConflictingKeys))
		share("Their extra payloads", n.SurplusRows-n.Copies)
	}
	if unusual := slices.DeleteFunc(slices.Clone(c.Days), func(day audit.Day) bool {
		return day.Volume != audit.VolumeLow && (day.Volume != audit.VolumeHigh || day.ExplainedBy == audit.ByCopies)
	}); len(unusual) > 0 {
		add("Unusual days that copies do not explain", dayRuns(datesOf(unusual), 4))
	}
	share("Rows with no key, not checked", n.KeylessRows)
	share("Rows with no readable time", n.UndatedRows)
	for _, name := range measureNames(c.Table) {
		add("Sum of "+name, fmt.Sprintf("%s as stored, %s corrected", c.Measures[name].Stored, c.Measures[name].Corrected))
	}
	if len(g.Rows) > 1 {
		c.section("Impact")
		c.Grid(g)
	}
	c.Grid(sampleGrid(c.Table))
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
	const barColumn = 4
	g := dayGrid(c.Table, days)
	g.Header[barColumn], g.Numeric[barColumn] = "Of expected", true
	for i, day := range days {
		if g.Rows[i][barColumn] = "-"; day.Expected != nil && *day.Expected > 0 {
			g.Rows[i][barColumn] = fmt.Sprintf("%.0f%%", 100*float64(day.Rows)/float64(*day.Expected))
		}
	}
	if c.Baseline == "" {
		g = firstColumns(g, 3)
	}
	if c.Grid(g); leftOut > 0 {
		c.Paragraph("", fmt.Sprintf("Another %s stood out less. The audit's JSON lists every day.", words.Days(leftOut)))
	}
	if c.Baseline != "" {
		c.Paragraph("Baseline.", c.Baseline)
	}
	return charted
}

// withStalledDays makes the days of a stall with no copies matter as an incident's do, as the chart shows them.
func (s *story) withStalledDays() audit.Table {
	t, zone := s.Table, zoneOf(s.Table)
	for _, stall := range t.Stalls {
		t.Incidents = append(slices.Clip(t.Incidents), audit.Incident{From: audit.DateOf(stall.From.In(zone)), To: audit.DateOf(stall.To.In(zone))})
	}
	return t
}

func firstColumns(g layout.Grid, n int) layout.Grid {
	narrow := layout.Grid{Header: g.Header[:n], Numeric: g.Numeric[:n]}
	for _, row := range g.Rows {
		narrow.Rows = append(narrow.Rows, row[:n])
	}
	return narrow
}
