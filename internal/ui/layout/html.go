package layout

import (
	_ "embed"
	"fmt"
	"html"
	"regexp"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file spells a page's blocks in HTML. All text passes through asText.

//go:embed page.css
var styleSheet string

// The policy has a browser refuse any script and any request, whatever the page holds.
const htmlFrame = `<!DOCTYPE html>
<html lang="en">
<head>
<meta charset="utf-8">
<meta http-equiv="Content-Security-Policy" content="default-src 'none'; style-src 'unsafe-inline'">
<meta name="viewport" content="width=device-width, initial-scale=1">
<meta name="color-scheme" content="light dark">
<title>%s</title>
<style>
%s</style>
</head>
<body>
<div class="page" role="main">
%s</div>
</body>
</html>
`

func htmlDocument(blocks []block) string {
	title := "unreplay"
	if len(blocks) > 0 {
		if h, ok := blocks[0].(heading); ok {
			title = h.text
		}
	}
	return fmt.Sprintf(htmlFrame, asText(title), styleSheet, htmlOf(blocks))
}

func htmlOf(blocks []block) string {
	var out strings.Builder
	for _, b := range blocks {
		out.WriteString(b.html() + "\n")
	}
	return out.String()
}

func asText(text string) string { return html.EscapeString(words.Plain(text)) }

var dateOrFlag = regexp.MustCompile(`\b\d{4}-\d\d-\d\d\b|--[a-z][a-z-]{1,24}`)

// asProse is asText for the inside of an element, where it keeps a line from breaking at the hyphens of a date or a flag.
func asProse(text string) string {
	return dateOrFlag.ReplaceAllString(asText(text), `<span class="whole">$0</span>`)
}

func (h heading) html() string { return fmt.Sprintf("<h%d>%s</h%[1]d>", h.level, asText(h.text)) }

func (o opening) html() string {
	return fmt.Sprintf(`<p class="opening %s">%s</p>`, o.mood, asProse(o.text))
}

func (p paragraph) html() string { return "<p>" + leadAndText(p.lead, p.text) + "</p>" }

func leadAndText(lead, text string) string {
	if lead == "" {
		return asProse(text)
	}
	return strings.TrimSpace("<strong>" + asProse(lead) + "</strong> " + asProse(text))
}

func (l list) html() string {
	return "<ul>\n<li>" + strings.Join(mapCells(l, asProse), "</li>\n<li>") + "</li>\n</ul>"
}

func (f facts) html() string {
	out := `<table class="facts">` + "\n"
	for _, fact := range f {
		out += fmt.Sprintf("<tr><th scope=\"row\">%s</th><td>%s</td></tr>\n", asText(fact.Name), asProse(fact.Text))
	}
	return out + "</table>"
}

func (d definitions) html() string {
	var each []string
	for _, t := range d {
		each = append(each, leadAndText(t.name+":", t.meaning))
	}
	return `<p class="terms">` + strings.Join(each, "<br>\n") + "</p>"
}

// The boxes are characters, as mail drops a form's.
func (c checklist) html() string {
	out := `<table class="checklist" role="presentation">` + "\n"
	for _, item := range c {
		box := `<td class="box"><span role="img" aria-label="To do">☐</span></td>`
		if item.done {
			box = `<td class="box done"><span role="img" aria-label="Done">✓</span></td>`
		}
		out += "<tr>" + box + "<td>\n" + htmlOf(item.blocks) + "</td></tr>\n"
	}
	return out + "</table>"
}

// The caption stays where mail drops the drawing.
func (f figure) html() string {
	return `<div class="figure">` + "\n" + f.svg + `<p class="caption">` + asProse(f.description) + "</p>\n</div>"
}

func (c code) html() string {
	return fmt.Sprintf(`<pre class="%s"><code>%s</code></pre>`, c.language, html.EscapeString(c.text))
}

func (f folded) html() string {
	return "<details><summary>" + asText(f.summary) + "</summary>\n" + f.code.html() + "\n</details>"
}

const (
	// longCell is the bytes from which a cell is prose, and may wrap.
	longCell = 28
	// phoneWidth is about how many characters of a grid fit across a phone.
	phoneWidth = 47
)

// fitsPhone is false for a grid that is better shown there as a card for each row.
func (g Grid) fitsPhone() bool {
	width, hasProse := 0, false
	for column := range g.Header {
		longestWord := 0
		for _, row := range append([][]string{g.Header}, g.Rows...) {
			hasProse = hasProse || len(row[column]) > longCell
			for _, word := range strings.Fields(row[column]) {
				longestWord = max(longestWord, len(word))
			}
		}
		width += longestWord
	}
	return len(g.Header) <= 2 || (!hasProse && width <= phoneWidth)
}

func (g Grid) html() string {
	var out strings.Builder
	class := "grid"
	if !g.fitsPhone() {
		class = "grid cards"
	}
	fmt.Fprintf(&out, "<div class=\"scroll\"><table class=\"%s\">\n<thead><tr>", class)
	for i, name := range g.Header {
		fmt.Fprintf(&out, `<th scope="col" class="%s">%s</th>`, g.cellClass(i, ""), asText(name))
	}
	out.WriteString("</tr></thead>\n<tbody>\n")
	for _, row := range g.Rows {
		out.WriteString("<tr>")
		for i, cell := range row {
			fmt.Fprintf(&out, `<td class="%s" data-name="%s">%s</td>`, g.cellClass(i, cell), asText(g.Header[i]), asProse(cell))
		}
		out.WriteString("</tr>\n")
	}
	return out.String() + "</tbody>\n</table></div>"
}

func (g Grid) cellClass(column int, cell string) string {
	switch {
	case g.Numeric[column]:
		return "number"
	case len(cell) > longCell:
		return "prose"
	}
	return "short"
}
