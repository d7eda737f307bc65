package report

import (
	"encoding/json"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words what the terminal and the markdown both say of measures, breakdowns, lateness and views.

func measureNames(t audit.Table) []string { return slices.Sorted(maps.Keys(t.Measures)) }

// parseSum reads a sum, with its number of decimals. One that is absent is 0, and so is one with an
// exponent, which no audit writes and which could ask for any amount of memory.
func parseSum(n json.Number) (*big.Rat, int) {
	_, fraction, _ := strings.Cut(n.String(), ".")
	if value, ok := new(big.Rat).SetString(strings.ReplaceAll(strings.ToLower(n.String()), "e", "?")); ok {
		return value, len(fraction)
	}
	return new(big.Rat), 0
}

// amounts spells a measure's two sums with the same number of decimals, and gives their difference.
func amounts(m audit.Measure) (stored, corrected string, excess *big.Rat, spell func(*big.Rat) string) {
	a, digitsA := parseSum(m.Stored)
	b, digitsB := parseSum(m.Corrected)
	spell = func(r *big.Rat) string { return words.Decimal(r.FloatString(max(digitsA, digitsB))) }
	return spell(a), spell(b), new(big.Rat).Sub(a, b), spell
}

// wayOf says in which direction a sum is off, given an excess that is not 0.
func wayOf(excess *big.Rat) string {
	if excess.Sign() < 0 {
		return "understated"
	}
	return "overstated"
}

// measureSentences says by how much each sum is off.
func measureSentences(t audit.Table) []string {
	var sentences []string
	for _, name := range measureNames(t) {
		stored, corrected, excess, spell := amounts(t.Measures[name])
		if excess.Sign() == 0 {
			sentences = append(sentences, fmt.Sprintf("The sum of %s is %s, and needs no correction.", name, stored))
			continue
		}
		way := wayOf(excess)
		sentences = append(sentences, fmt.Sprintf("As stored, %s was %s by %s: it sums to %s, and should be %s.",
			name, way, spell(excess.Abs(excess)), stored, corrected))
	}
	if len(sentences) > 0 && t.Totals.ConflictingKeys > 0 {
		sentences = append(sentences, "Each payload of a conflicting key counts, so the true sum may be less.")
	}
	if len(sentences) > 0 && lacksRows(t) {
		sentences = append(sentences, "No sum has the rows that never arrived.")
	}
	return sentences
}

// measureGrid lists the latest days on which a sum is off, and how many more there are.
func measureGrid(t audit.Table, name string, limit int) (g layout.Grid, leftOut int) {
	g = layout.NumberGrid("Sum of "+name, "Stored", "Corrected", "Too much by")
	for _, day := range t.Days {
		if stored, corrected, excess, spell := amounts(day.Measures[name]); excess.Sign() != 0 {
			g.Add(dayName(day.Date), stored, corrected, spell(excess))
		}
	}
	leftOut = max(0, len(g.Rows)-limit)
	g.Rows = g.Rows[leftOut:]
	return g, leftOut
}

func breakdownGrid(t audit.Table, limit int) layout.Grid {
	b := t.Breakdown
	g := layout.NumberGrid("By "+b.Column, "Rows", "Copies", "Of all copies")
	add := func(name string, s audit.Share) {
		g.Add(name, words.Number(s.Rows), words.Number(s.Copies), words.Percent(s.Copies, t.Totals.Copies))
	}
	others := b.Others
	for i, share := range b.Values {
		switch {
		case i >= limit:
			others.Rows += share.Rows
			others.Copies += share.Copies
		case share.Value == nil || *share.Value == "":
			add("(empty)", share)
		default:
			add(*share.Value, share)
		}
	}
	if others.Rows > 0 {
		add("(all others)", others)
	}
	return g
}

func latenessSummary(t audit.Table) string {
	late := t.Lateness
	text := fmt.Sprintf("Half of the rows first arrived within %s of their time, 99%% within %s, and the latest after %s.",
		words.Seconds(late.MedianSeconds), words.Seconds(late.P99Seconds), words.Seconds(late.WorstSeconds))
	if late.MedianSeconds == 0 && late.WorstSeconds == 0 {
		text = "No row first arrived after its own time."
	}
	if late.MedianSeconds < -60 {
		text = fmt.Sprintf("Most rows arrived %s or more before their own time. Check the zones of %s and %s.",
			words.Seconds(-late.MedianSeconds), t.TimeColumn, t.ArrivalColumn)
	}
	if untimed := t.Totals.Rows - t.Totals.Copies - late.Rows - late.RecalledRows; untimed > 0 {
		text += " That leaves out " + words.Rows(untimed) + " with no time or no arrival."
	}
	if late.DroppedRows != nil && *late.DroppedRows == 0 {
		text += " Allowing " + words.Seconds(late.AllowedSeconds) + " would drop none."
	}
	var days []string
	var rows int64
	for _, day := range slices.Backward(t.Days) {
		if day.LateRows > 0 {
			days = append(days, day.Date.String())
			rows += day.LateRows
		}
	}
	if rows > 0 {
		text += fmt.Sprintf(" %s day was over, so rebuild what was computed from %s.",
			words.Count(rows, "row came after its", "rows came after their"), words.List(days, 6))
	}
	return text
}

func viewPurpose(t audit.Table) string {
	if t.DiffColumn != "" {
		return "Read a change stream through a view of its current state:"
	}
	return "Earlier revisions are not copies, and stay. Read the latest through a view:"
}

func (s screen) insights(t audit.Table) {
	for _, name := range measureNames(t) {
		g, leftOut := measureGrid(t, name, screenDays)
		s.Grid(g)
		if leftOut > 0 {
			s.Line(fmt.Sprintf("(%s more in --format json)", words.Number(leftOut)))
		}
	}
	if t.Breakdown != nil {
		s.Grid(breakdownGrid(t, screenDays))
		if t.Breakdown.Dominant != "" {
			s.Gap()
			s.Say("Skew", t.Breakdown.Dominant)
		}
	}
	if t.Lateness != nil {
		s.Gap()
		s.Say("Late", latenessSummary(t))
	}
	if t.ViewSQL != "" {
		s.Gap()
		s.Say("View", viewPurpose(t))
		s.Lines(t.ViewSQL)
	}
}

func (c chapter) insights() {
	t := c.Table
	c.files()
	c.commits()
	if len(t.Measures) > 0 {
		c.section("Sums")
		c.List(measureSentences(t))
	}
	for _, name := range measureNames(t) {
		g, leftOut := measureGrid(t, name, pageDays)
		c.Grid(g)
		if leftOut > 0 {
			c.Paragraph("", fmt.Sprintf("The JSON has %s more.", words.Days(leftOut)))
		}
	}
	if t.Breakdown != nil {
		c.section("By " + t.Breakdown.Column)
		c.Paragraph("", t.Breakdown.Dominant)
		c.Grid(breakdownGrid(t, pageDays))
	}
	if t.Lateness != nil {
		c.section("Late data")
		c.Paragraph("", latenessSummary(t))
	}
	if t.ViewSQL != "" {
		c.section("How to read this table")
		c.Paragraph("", viewPurpose(t))
		c.Folded("The view's SQL", "sql", t.ViewSQL)
	}
}
