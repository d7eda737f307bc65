// Package chart draws a table's rows a day above its pipeline's history, on one time axis, as SVG.
package chart

import (
	"fmt"
	"math"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	// An audit keeps 3 days of history around an incident. With none, two weeks show the usual rhythm.
	marginWithHistory = 3
	marginWithout     = 14
	// mostBars keeps a bar wide enough to see, and the file small.
	mostBars = 200
)

// Chart is what there is to draw of one table.
type Chart struct {
	size
	table audit.Table
	zone  *time.Location
	// from and to are the days on the axis, both included.
	from, to audit.Date
	// A bar stands for daysPerBar days.
	bars       []bar
	daysPerBar audit.Date
	// incidents, stalls and seeks are marked across every panel.
	incidents, stalls, seeks []span
	series                   []series
}

// span is a stretch of time in Unix seconds, as a time.Duration cannot hold the centuries that a stray date makes.
type span struct{ start, end int64 }

type bar struct {
	span
	day audit.Day
}

// Of returns the chart of a table, or nil if it has no days.
func Of(t audit.Table) *Chart {
	// An audit of missing rows alone has neither copies nor a baseline to draw.
	if len(t.Days) == 0 || (t.Missing != nil && t.Missing.Alone) {
		return nil
	}
	c := &Chart{size: wide, table: t, zone: time.UTC}
	if zone, err := time.LoadLocation(t.TZ); err == nil {
		c.zone = zone
	}
	episodes := slices.Clone(t.Stalls)
	for _, stall := range t.Stalls {
		c.stalls = append(c.stalls, span{stall.From.Unix(), stall.To.Unix()})
	}
	var focus []audit.Date
	for _, incident := range t.Incidents {
		if incident.Cause.Kind != audit.CauseChronic {
			c.incidents = append(c.incidents, c.days(incident.From, incident.To))
			focus = append(focus, incident.From, incident.To)
			episodes = append(episodes, incident.Cause.Episodes...)
		}
	}
	for _, e := range episodes {
		for _, at := range []time.Time{e.From, e.To, e.Drained} {
			if !at.IsZero() {
				focus = append(focus, audit.DateOf(at.In(c.zone)))
			}
		}
		if e.Kind == audit.CauseSeek {
			c.seeks = append(c.seeks, span{e.From.Unix(), e.From.Unix()})
		}
	}
	c.frame(focus)
	c.pickBars()
	c.series = historySeries(t.History, c.axis())
	return c
}

func (c *Chart) days(from, to audit.Date) span {
	return span{from.Start(c.zone).Unix(), (to + 1).Start(c.zone).Unix()}
}

func (c *Chart) axis() span { return c.days(c.from, c.to) }

// frame puts the focus on the axis with some days around it, or else every day.
func (c *Chart) frame(focus []audit.Date) {
	days := c.table.Days
	c.from, c.to = days[0].Date, days[len(days)-1].Date
	if len(focus) == 0 {
		c.to = max(c.from, c.to)
		return
	}
	margin := audit.Date(marginWithout)
	if len(c.table.History) > 0 {
		margin = marginWithHistory
	}
	first, last := slices.Min(focus), slices.Max(focus)
	c.from = min(first, max(c.from, first-margin))
	c.to = max(last, min(c.to, last+margin))
}

// pickBars shows a long range by the most unusual of each few days, as a mean would flatten an incident.
func (c *Chart) pickBars() {
	c.daysPerBar = (c.to-c.from)/mostBars + 1
	for _, day := range c.table.Days {
		if day.Date < c.from || day.Date > c.to {
			continue
		}
		first := day.Date - (day.Date-c.from)%c.daysPerBar
		next := bar{c.days(first, min(c.to, first+c.daysPerBar-1)), day}
		if last := len(c.bars) - 1; last < 0 || c.bars[last].span != next.span {
			c.bars = append(c.bars, next)
		} else if oddness(day) > oddness(c.bars[last].day) {
			c.bars[last] = next
		}
	}
}

// oddness is how many of a day's rows are copies, or are more or fewer than expected.
func oddness(day audit.Day) float64 {
	switch {
	case day.Volume == audit.VolumePartial:
		return float64(day.Copies)
	case day.Expected == nil:
		// With nothing to compare, the fuller day wins, but never over one with copies.
		return float64(day.Copies) + 1 - 1/float64(1+day.Rows)
	}
	return float64(day.Copies) + math.Abs(float64(day.Rows-day.Copies-*day.Expected))
}

func (c *Chart) period() string { return audit.Range{From: &c.from, To: &c.to}.String() }

func (c *Chart) hasBar(wanted func(audit.Day) bool) bool {
	return slices.ContainsFunc(c.bars, func(b bar) bool { return wanted(b.day) })
}

func hasCopies(day audit.Day) bool   { return day.Copies > 0 }
func hasBaseline(day audit.Day) bool { return day.Expected != nil }
func isPartial(day audit.Day) bool   { return day.Volume == audit.VolumePartial }

// Description says what the chart shows, for a reader who cannot see it.
func (c *Chart) Description() string {
	text := fmt.Sprintf("Chart of rows a day in %s, %s", c.table.Name, c.period())
	if c.hasBar(hasBaseline) {
		text += ", against the baseline"
	}
	var below []string
	for _, s := range c.series {
		below = append(below, s.name)
	}
	if len(below) > 0 {
		text += ", above " + words.List(below, len(below))
	}
	var shaded []string
	for _, i := range c.table.Incidents {
		if i.Cause.Kind != audit.CauseChronic {
			shaded = append(shaded, fmt.Sprintf("%s on %s", words.Copies(i.Copies), audit.Range{From: &i.From, To: &i.To}))
		}
	}
	if n := len(c.stalls); n > 0 {
		shaded = append(shaded, words.Count(n, "stall", "stalls")+" with no copies")
	}
	if len(shaded) > 0 {
		text += ". Shaded: " + words.List(shaded, 3)
	}
	return text + "."
}
