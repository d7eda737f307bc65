package report

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// daysThatMatter picks at most limit days, in order: those of incidents, those that lack rows and unusual ones, the
// gravest first, with their neighbours while there is room. If there are none, it is the last week.
func daysThatMatter(t audit.Table, limit int) (shown []audit.Day, leftOut int) {
	weights := make([]float64, len(t.Days))
	for _, incident := range t.Incidents {
		first := sort.Search(len(t.Days), func(i int) bool { return t.Days[i].Date >= incident.From })
		for i := first; i < len(t.Days) && t.Days[i].Date <= incident.To && incident.Cause.Kind != audit.CauseChronic; i++ {
			weights[i] = 3 + float64(t.Days[i].Copies) // Above any day that is only unusual, which weighs 1 to 2.
		}
	}
	var picked []int
	for i, day := range t.Days {
		if missing := missingOn(day); missing > 0 {
			weights[i] = max(weights[i], 3+float64(missing))
		}
		if weights[i] == 0 && day.Expected != nil && (day.Volume == audit.VolumeHigh || day.Volume == audit.VolumeLow) {
			rows, expected := float64(day.Rows), float64(*day.Expected)
			weights[i] = 2 - min(rows, expected)/max(rows, expected, 1)
		}
		if weights[i] > 0 {
			picked = append(picked, i)
		}
	}
	if len(picked) == 0 {
		return t.Days[max(0, len(t.Days)-7):], 0
	}
	slices.SortFunc(picked, func(a, b int) int { return cmp.Or(cmp.Compare(weights[b], weights[a]), cmp.Compare(b, a)) })
	leftOut = max(0, len(picked)-limit)
	picked = picked[:len(picked)-leftOut]
	for _, i := range picked {
		for _, neighbour := range []int{i - 1, i + 1} {
			if len(picked) < limit && neighbour >= 0 && neighbour < len(t.Days) && !slices.Contains(picked, neighbour) {
				picked = append(picked, neighbour)
			}
		}
	}
	slices.Sort(picked)
	for _, i := range picked {
		shown = append(shown, t.Days[i])
	}
	return shown, leftOut
}

// dayGrid lays out days, with a column that sets each against its expected rows in the view's own way.
func dayGrid(t audit.Table, days []audit.Day, comparison string, compare func(audit.Day) string) layout.Grid {
	g := layout.TextGrid("Day", "Rows", "Copies", "Missing", "Expected", comparison, "Volume")
	g.Numeric = []bool{false, true, true, true, true, comparison != "", false}
	for _, day := range days {
		volume := string(day.Volume)
		if day.ExplainedBy != "" {
			volume += ": " + string(day.ExplainedBy)
		}
		g.Add(dayName(day.Date), words.Number(day.Rows), numberOrDash(day.Copies, len(t.Key) > 0), words.Number(missingOn(day)),
			numberOrDash(expectedRows(day), day.Expected != nil), compare(day), volume)
	}
	switch {
	case t.Missing == nil:
		return withoutColumns(g, "Missing")
	case isOnlyOfMissing(t):
		return withoutColumns(g, "Copies", "Expected", comparison, "Volume")
	}
	return g
}

func withoutColumns(g layout.Grid, names ...string) layout.Grid {
	return withoutColumnsWhere(g, func(i int) bool { return slices.Contains(names, g.Header[i]) })
}

func withoutEmptyColumns(g layout.Grid) layout.Grid {
	return withoutColumnsWhere(g, func(i int) bool {
		return !slices.ContainsFunc(g.Rows, func(row []string) bool { return row[i] != "" })
	})
}

// withoutColumnsWhere goes from the right, so that a column keeps its number until it has been judged.
func withoutColumnsWhere(g layout.Grid, isUnwanted func(column int) bool) layout.Grid {
	for i := len(g.Header) - 1; i >= 0; i-- {
		if !isUnwanted(i) {
			continue
		}
		g.Header = slices.Delete(g.Header, i, i+1)
		g.Numeric = slices.Delete(g.Numeric, i, i+1)
		for r, row := range g.Rows {
			g.Rows[r] = slices.Delete(row, i, i+1)
		}
	}
	return g
}

// expectedRows is 0 where there is no baseline.
func expectedRows(day audit.Day) int64 { return *cmp.Or(day.Expected, new(int64)) }

const barLegend = "█ rows  ░ copies  │ expected"

// bar draws the originals, then the copies, with a mark at the expected rows.
func bar(day audit.Day, longest int64) string {
	const width = 18
	cells := func(n int64) int {
		return int(max(min(1, float64(n)), min(width, 0.5+width*float64(n)/float64(longest)), 0))
	}
	length := cells(day.Rows)
	copies := min(length, cells(day.Copies))
	drawn := []rune(strings.Repeat("█", length-copies) + strings.Repeat("░", copies) + strings.Repeat(" ", width-length))
	if day.Expected != nil {
		drawn = slices.Insert(drawn, cells(*day.Expected), '│')
	}
	return strings.TrimRight(string(drawn), " ")
}

func dayName(d audit.Date) string { return d.Start(time.UTC).Format("2006-01-02 Mon") }

func copyDays(t audit.Table) []audit.Day {
	return slices.DeleteFunc(slices.Clone(t.Days), func(day audit.Day) bool { return day.Copies == 0 })
}

// dayRuns spells ascending days as runs. Past limit runs it gives their ends, which leaves no day out.
func dayRuns(days []audit.Date, limit int) string {
	var runs []string
	start := 0
	for i, day := range days {
		if i == len(days)-1 || days[i+1] != day+1 {
			runs = append(runs, audit.Range{From: &days[start], To: &day}.String())
			start = i + 1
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

// onNoDay is what the days leave of the counts.
func onNoDay(t audit.Table) audit.Day {
	rest := audit.Day{Rows: t.Totals.Rows, Copies: t.Totals.Copies}
	var missing int64
	for _, day := range t.Days {
		rest.Rows -= day.Rows
		rest.Copies -= day.Copies
		missing += missingOn(day)
	}
	if t.Missing != nil {
		rest.Missing = new(t.Missing.Rows - missing)
	}
	return rest
}
