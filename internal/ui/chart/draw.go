package chart

import (
	"fmt"
	"image/color"
	"slices"

	"gonum.org/v1/plot/vg"

	"github.com/unreplay/unreplay/audit"
)

// The layout, in points from the top left.
const (
	margin      = 14
	plotLeft    = 70
	headerLine  = 15
	titleSpace  = 24
	rowsHeight  = 160
	panelHeight = 64
	footerSpace = 30
)

// size is what differs between a chart for a page and one for a phone.
type size struct {
	width, headerSpace float64
	// mostTicks is how many labels fit along the time axis.
	mostTicks int
}

var (
	wide = size{width: 660, headerSpace: 68, mostTicks: 12}
	// The subtitle and the legend may each take a second line.
	narrow = size{width: 340, headerSpace: 68 + 2*headerLine, mostTicks: 6}
)

func (s size) plotRight() float64 { return s.width - 22 }

// The colours differ in lightness too, for readers who cannot tell their hues apart.
var (
	paper         = color.NRGBA{0xff, 0xff, 0xff, 0xff}
	ink           = color.NRGBA{0x1f, 0x23, 0x28, 0xff}
	faintInk      = color.NRGBA{0x59, 0x63, 0x6e, 0xff}
	gridColour    = color.NRGBA{0xd1, 0xd9, 0xe0, 0xff}
	rowsColour    = color.NRGBA{0x7f, 0xb0, 0xdc, 0xff}
	partialColour = color.NRGBA{0xc9, 0xde, 0xf1, 0xff}
	copiesColour  = color.NRGBA{0xd5, 0x5e, 0x00, 0xff}
	historyColour = color.NRGBA{0x0b, 0x53, 0x94, 0xff}
	historyFill   = color.NRGBA{0xb4, 0xd1, 0xec, 0xff}
	incidentShade = color.NRGBA{0xfd, 0xe9, 0xd0, 0xff}
	stallShade    = color.NRGBA{0xe9, 0xdf, 0xf7, 0xff}
	seekColour    = color.NRGBA{0x82, 0x50, 0xdf, 0xff}
	unknownShade  = color.NRGBA{0xe0, 0xe2, 0xe5, 0xff}
)

// drawing is a chart on its way to a canvas.
type drawing struct {
	*Chart
	*canvas
	// bottom is where the last panel ended.
	bottom  float64
	hasGaps bool
}

// panel maps values to heights, from 0 at its bottom.
type panel struct{ top, bottom, most float64 }

// The conversions keep a processor from fusing the arithmetic, so that every machine writes the same file.
func (p panel) y(value float64) float64 { return p.bottom - float64(value/p.most*(p.bottom-p.top)) }

func (c *Chart) x(at int64) float64 {
	axis := c.axis()
	return plotLeft + float64(float64(at-axis.start)/float64(axis.end-axis.start)*(c.plotRight()-plotLeft))
}

func (c *Chart) height() float64 {
	return c.headerSpace + float64(titleSpace+rowsHeight+len(c.series)*(titleSpace+panelHeight)+footerSpace)
}

func (c *Chart) draw(on *canvas) {
	d := drawing{Chart: c, canvas: on, bottom: c.headerSpace}
	d.fill(paper, d.box(0, 0, c.width, c.height()))
	d.rows()
	for _, s := range c.series {
		d.history(s)
	}
	for _, t := range c.timeTicks() {
		d.text((d.x(t.start)+d.x(t.end))/2, d.bottom+16, centred, smallText, faintInk, t.label)
	}
	d.header()
}

func (d *drawing) header() {
	d.text(margin, 24, fromLeft, titleText, ink, d.fitted(d.table.Name, titleText, d.width-2*margin))
	subtitle := fmt.Sprintf("%s (%s)", d.period(), d.zone)
	perBar := fmt.Sprintf("Each bar is the most unusual of %d days.", d.daysPerBar)
	y := 57.0
	if d.daysPerBar > 1 && d.size == narrow {
		d.text(margin, 40+headerLine, fromLeft, smallText, faintInk, perBar)
		y += headerLine
	} else if d.daysPerBar > 1 {
		subtitle += ". " + perBar
	}
	d.text(margin, 40, fromLeft, smallText, faintInk, subtitle)
	d.legend(y)
}

// legend centres its first line on y.
func (d *drawing) legend(y float64) {
	rows := "Rows"
	if d.hasBar(hasCopies) {
		rows = "Originals"
	}
	x := float64(margin)
	for _, entry := range []struct {
		label         string
		colour        color.NRGBA
		shown, isLine bool
	}{
		{rows, rowsColour, true, false},
		{"Copies", copiesColour, d.hasBar(hasCopies), false},
		{"Partial day", partialColour, d.hasBar(isPartial), false},
		{"Baseline", ink, d.hasBar(hasBaseline), true},
		{"Incident", incidentShade, len(d.incidents) > 0, false},
		{"Stall, no copies", stallShade, len(d.stalls) > 0, false},
		{"Seek", seekColour, len(d.seeks) > 0, true},
		{"No data", unknownShade, d.hasGaps, false},
	} {
		if !entry.shown {
			continue
		}
		if x+16+d.measure(entry.label, smallText) > d.width-margin {
			x, y = margin, y+headerLine
		}
		if entry.isLine {
			d.stroke(entry.colour, 1.5, d.line(x, y, x+12, y))
		} else {
			d.fill(entry.colour, d.box(x, y-5, x+12, y+5))
		}
		d.text(x+16, y+3.5, fromLeft, smallText, ink, entry.label)
		x += 30 + d.measure(entry.label, smallText)
	}
}

// panel draws all that lies behind the data. Time that known does not cover is greyed, so that it cannot pass for zero.
func (d *drawing) panel(title string, height float64, ticks []float64, known []level) panel {
	p := panel{top: d.bottom + titleSpace, bottom: d.bottom + titleSpace + height, most: ticks[len(ticks)-1]}
	d.bottom = p.bottom
	d.text(plotLeft, p.top-6, fromLeft, smallText, ink, title)
	d.shade(p, incidentShade, d.incidents, 2)
	d.shade(p, stallShade, d.stalls, 2)
	unknown := gaps(known, d.axis())
	d.hasGaps = d.hasGaps || len(unknown) > 0
	d.shade(p, unknownShade, unknown, 0)

	var grid, axis vg.Path
	for _, value := range ticks {
		grid = append(grid, d.line(plotLeft, p.y(value), d.plotRight(), p.y(value))...)
		d.text(plotLeft-6, p.y(value)+3.5, fromRight, smallText, faintInk, valueLabel(value))
	}
	d.stroke(gridColour, 0.5, grid)
	for _, t := range d.timeTicks() {
		axis = append(axis, d.line(d.x(t.start), p.bottom, d.x(t.start), p.bottom+4)...)
	}
	d.stroke(faintInk, 0.5, append(axis, d.line(plotLeft, p.bottom, d.plotRight(), p.bottom)...))
	return p
}

// shade fills spans from the top of a panel to its bottom, none narrower than least.
func (d *drawing) shade(p panel, colour color.NRGBA, spans []span, least float64) {
	var path vg.Path
	for _, s := range spans {
		left, right := d.x(s.start), d.x(s.end)
		grow := max(0, least-(right-left)) / 2
		path = append(path, d.box(left-grow, p.top, right+grow, p.bottom)...)
	}
	d.fill(colour, path)
}

func (d *drawing) rows() {
	var stored, expected []level
	for _, b := range d.bars {
		stored = append(stored, level{b.span, float64(b.day.Rows)})
		if b.day.Expected != nil {
			expected = append(expected, level{b.span, float64(*b.day.Expected)})
		}
	}
	p := d.panel("Rows a day", rowsHeight, valueTicks(highest(slices.Concat(stored, expected)), 5), stored)
	var whole, partial, copies vg.Path
	for _, b := range d.bars {
		left, right := d.x(b.start), d.x(b.end)
		// A wide gap would read as hours with no rows.
		inset := min((right-left)/10, 4)
		originals := p.y(float64(b.day.Rows - b.day.Copies))
		if box := d.box(left+inset, originals, right-inset, p.bottom); b.day.Volume == audit.VolumePartial {
			partial = append(partial, box...)
		} else {
			whole = append(whole, box...)
		}
		if b.day.Copies > 0 {
			copies = append(copies, d.box(left+inset, p.y(float64(b.day.Rows)), right-inset, originals)...)
		}
	}
	d.fill(rowsColour, whole)
	d.fill(partialColour, partial)
	d.fill(copiesColour, copies)
	thickness := 1.5
	if len(d.bars) > 60 {
		thickness = 0.6 // A heavier line would hide the bars.
	}
	for _, run := range unbroken(expected) {
		d.stroke(ink, thickness, d.line(d.steps(p, run)...))
	}
	d.shade(p, seekColour, d.seeks, 1.5)
}

func (d *drawing) history(s series) {
	p := d.panel(s.title, panelHeight, valueTicks(highest(s.levels), 3), s.levels)
	for _, run := range unbroken(s.levels) {
		steps := d.steps(p, run)
		d.fill(historyFill, d.line(append(steps, d.x(run[len(run)-1].end), p.bottom, d.x(run[0].start), p.bottom)...))
		d.stroke(historyColour, 1.5, d.line(steps...))
	}
	d.shade(p, seekColour, d.seeks, 1.5)
}

// steps returns the corners of a run of levels. A reading holds until the next, so nothing is interpolated.
func (d *drawing) steps(p panel, run []level) (xy []float64) {
	for _, l := range run {
		xy = append(xy, d.x(l.start), p.y(l.value), d.x(l.end), p.y(l.value))
	}
	// A lone reading still leaves a mark.
	xy[len(xy)-2] = max(xy[len(xy)-2], xy[0]+1)
	return xy
}
