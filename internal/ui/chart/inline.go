package chart

import (
	"fmt"
	"image/color"
	"regexp"
	"strings"
)

// inTheDark pairs each colour with the one that takes its place on a dark page.
var inTheDark = [][2]color.NRGBA{
	{paper, {0x0d, 0x11, 0x17, 0xff}},
	{ink, {0xe6, 0xed, 0xf3, 0xff}},
	{faintInk, {0x9e, 0xa7, 0xb3, 0xff}},
	{gridColour, {0x3d, 0x44, 0x4d, 0xff}},
	{rowsColour, {0x3b, 0x74, 0xab, 0xff}},
	{partialColour, {0x26, 0x44, 0x62, 0xff}},
	{copiesColour, {0xff, 0x9a, 0x47, 0xff}},
	{historyColour, {0x79, 0xc0, 0xff, 0xff}},
	{historyFill, {0x23, 0x47, 0x6b, 0xff}},
	{incidentShade, {0x3d, 0x2a, 0x14, 0xff}},
	{stallShade, {0x33, 0x27, 0x4d, 0xff}},
	{seekColour, {0xbc, 0x8c, 0xff, 0xff}},
	{unknownShade, {0x2b, 0x2f, 0x36, 0xff}},
}

func hex(c color.NRGBA) string { return fmt.Sprintf("%02X%02X%02X", c.R, c.G, c.B) }

// styleAttribute cannot match in a user's text, whose quotes are escaped.
var styleAttribute = regexp.MustCompile(`style="[^"]*"`)

// Inline draws the chart for an HTML page, in colours that follow its reader's scheme.
// It gives an element of the class wide, and a hidden one of the class narrow for the page to show on a phone.
func (c *Chart) Inline() (string, error) {
	var variables string
	// Mail clips a long message, so the font is named once.
	restyle := []string{"font-family:Liberation Sans;font-variant:normal;font-weight:normal;font-style:normal;", ""}
	for i, pair := range inTheDark {
		variables += fmt.Sprintf(" --c%d: #%s;", i, hex(pair[1]))
		restyle = append(restyle, "#"+hex(pair[0]), fmt.Sprintf("var(--c%d,#%s)", i, hex(pair[0])))
	}
	replacer := strings.NewReplacer(restyle...)
	out := "<style>@media screen and (prefers-color-scheme: dark) { .chart {" + variables + " } }</style>\n"
	for _, version := range []struct {
		size       size
		attributes string
	}{{wide, `class="chart wide"`}, {narrow, `class="chart narrow" style="display:none"`}} {
		sized := *c
		sized.size = version.size
		body, err := sized.shapes()
		if err != nil {
			return "", err
		}
		out += fmt.Sprintf("<svg %s role=\"img\" viewBox=\"0 0 %g %g\" font-family=\"%s\">\n<title>%s</title>%s",
			version.attributes, sized.width, sized.height(), fonts, c.title(), styleAttribute.ReplaceAllStringFunc(body, replacer.Replace))
	}
	return out, nil
}
