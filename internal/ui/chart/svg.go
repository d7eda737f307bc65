package chart

import (
	"fmt"
	"html"
	"image/color"
	"io"
	"math"
	"strings"

	"codeberg.org/go-fonts/liberation/liberationsansregular"
	"golang.org/x/image/font/opentype"
	"gonum.org/v1/plot/font"
	"gonum.org/v1/plot/vg"
	"gonum.org/v1/plot/vg/vgsvg"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file draws on gonum/plot's canvas and not through its root package, which would
// load twelve fonts and the PDF and bitmap writers each time that the program starts.

// prologue starts every chart, and tells it from a file that is somebody else's.
const prologue = "<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n" +
	"<!-- Drawn by unreplay, which replaces it when its report is written again. -->\n"

// IsOurs reports whether a file is a chart that this program wrote.
func IsOurs(file io.Reader) bool {
	start, err := io.ReadAll(io.LimitReader(file, 2*int64(len(prologue))))
	// Git may have changed its line ends.
	return err == nil && strings.HasPrefix(strings.ReplaceAll(string(start), "\r", ""), prologue)
}

// The font is not embedded. Arial and Helvetica have its widths, so the layout holds where it is not installed.
const fonts = "Liberation Sans,Arial,Helvetica,sans-serif"

// SVG draws the chart as a file. The same table always gives the same bytes.
func (c *Chart) SVG() ([]byte, error) {
	body, err := c.shapes()
	if err != nil {
		return nil, err
	}
	body = strings.ReplaceAll(body, `"font-family:Liberation Sans;`, `"font-family:`+fonts+";")
	const root = `<svg role="img" width="%[1]gpt" height="%[2]gpt" viewBox="0 0 %[1]g %[2]g" xmlns="http://www.w3.org/2000/svg">`
	return []byte(prologue + fmt.Sprintf(root, c.width, c.height()) + "\n<title>" + c.title() + "</title>" + body), nil
}

func (c *Chart) title() string { return html.EscapeString(legible(c.Description())) }

// shapes draws all that follows the opening tag.
func (c *Chart) shapes() (string, error) {
	typeface, err := opentype.Parse(liberationsansregular.TTF)
	if err != nil {
		return "", fmt.Errorf("cannot read the chart's font: %w", err)
	}
	on := &canvas{svg: vgsvg.New(vg.Length(c.width), vg.Length(c.height())), typeface: typeface, top: c.height()}
	c.draw(on)
	var out strings.Builder
	if _, err := on.svg.WriteTo(&out); err != nil {
		return "", err
	}
	_, document, _ := strings.Cut(out.String(), "<svg ")
	_, body, _ := strings.Cut(document, ">")
	return body, nil
}

// legible leaves only characters that XML allows.
func legible(text string) string {
	return strings.NewReplacer("\uFFFE", "\uFFFD", "\uFFFF", "\uFFFD").Replace(words.Plain(text))
}

// canvas measures from the top, where gonum/plot measures from the bottom.
type canvas struct {
	svg      *vgsvg.Canvas
	typeface *opentype.Font
	top      float64
}

// The sizes of text, and the share of its width that lies left of where it is put.
const (
	titleText, smallText         = 14, 10
	fromLeft, centred, fromRight = 0, 0.5, 1
)

func (c *canvas) point(x, y float64) vg.Point {
	round := func(v float64) vg.Length { return vg.Length(math.Round(v*10) / 10) }
	return vg.Point{X: round(x), Y: round(c.top - y)}
}

// line joins points that are given as x, y, x, y and so on.
func (c *canvas) line(xy ...float64) (path vg.Path) {
	path.Move(c.point(xy[0], xy[1]))
	for i := 2; i < len(xy); i += 2 {
		if to := c.point(xy[i], xy[i+1]); to != path[len(path)-1].Pos {
			path.Line(to)
		}
	}
	return path
}

func (c *canvas) box(left, top, right, bottom float64) vg.Path {
	return c.line(left, top, right, top, right, bottom, left, bottom)
}

func (c *canvas) fill(colour color.NRGBA, path vg.Path) {
	if len(path) > 0 {
		c.svg.SetColor(colour)
		c.svg.Fill(path)
	}
}

func (c *canvas) stroke(colour color.NRGBA, thickness float64, path vg.Path) {
	c.svg.SetColor(colour)
	c.svg.SetLineWidth(vg.Length(thickness))
	c.svg.Stroke(path)
}

func (c *canvas) face(size vg.Length) font.Face {
	return font.Face{Font: font.Font{Typeface: "Liberation", Variant: "Sans", Size: size}, Face: c.typeface}
}

func (c *canvas) measure(text string, size vg.Length) float64 {
	face := c.face(size)
	return face.Width(text).Points()
}

func (c *canvas) text(x, y, align float64, size vg.Length, colour color.NRGBA, text string) {
	c.svg.SetColor(colour)
	c.svg.FillString(c.face(size), c.point(x-align*c.measure(text, size), y), text)
}

// fitted makes a user's text legible, and drops its start until it fits, as the end of a path tells the most.
func (c *canvas) fitted(text string, size vg.Length, room float64) string {
	const mostRunes = 120
	runes := []rune(legible(text))
	for cut := max(0, len(runes)-mostRunes); ; cut++ {
		text = string(runes[cut:])
		if cut > 0 {
			text = "…" + text
		}
		if c.measure(text, size) <= room {
			return text
		}
	}
}
