package layout

import (
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file spells a page's blocks in GitHub's markdown.

func markdownOf(blocks []block) string {
	spelled := make([]string, len(blocks))
	for i, b := range blocks {
		spelled[i] = b.markdown()
	}
	return strings.Join(spelled, "\n\n")
}

func (h heading) markdown() string { return strings.Repeat("#", h.level) + " " + escape(h.text) }

func (o opening) markdown() string { return escapeLine(o.text) }

func (p paragraph) markdown() string {
	if p.lead == "" {
		return escapeLine(p.text)
	}
	return strings.TrimSpace("**" + escape(strings.TrimSpace(p.lead)) + "** " + escape(p.text))
}

func (l list) markdown() string { return "- " + strings.Join(mapCells(l, escapeLine), "\n- ") }

func (f facts) markdown() string {
	var lines []string
	for _, fact := range f {
		lines = append(lines, "- "+paragraph{fact.Name + ":", fact.Text}.markdown())
	}
	return strings.Join(lines, "\n")
}

func (d definitions) markdown() string {
	var each []string
	for _, t := range d {
		each = append(each, paragraph{t.name + ":", t.meaning}.markdown())
	}
	return "> " + strings.Join(each, " ")
}

func (c checklist) markdown() string {
	var items []string
	for _, item := range c {
		box := "- [ ] "
		if item.done {
			box = "- [x] "
		}
		text := strings.ReplaceAll(markdownOf(item.blocks), "\n", "\n  ")
		items = append(items, box+strings.ReplaceAll(text, "\n  \n", "\n\n"))
	}
	return strings.Join(items, "\n\n")
}

func (f figure) markdown() string {
	// A path segment may keep a colon or an ampersand, which here would make a scheme or an entity.
	address := strings.ReplaceAll(url.QueryEscape(f.file), "+", "%20")
	return "![" + escape(f.description) + "](" + address + ")"
}

// The fence has more backticks than the text holds in a row.
func (c code) markdown() string {
	fence := "```"
	for strings.Contains(c.text, fence) {
		fence += "`"
	}
	return fence + c.language + "\n" + c.text + "\n" + fence
}

func (f folded) markdown() string {
	return "<details><summary>" + html.EscapeString(words.Plain(f.summary)) + "</summary>\n\n" + f.code.markdown() + "\n\n</details>"
}

func (g Grid) markdown() string {
	rule := slices.Repeat([]string{"---"}, len(g.Header))
	for i, numeric := range g.Numeric {
		if numeric {
			rule[i] = "--:"
		}
	}
	line := func(cells []string) string { return "| " + strings.Join(cells, " | ") + " |" }
	lines := []string{line(mapCells(g.Header, escape)), line(rule)}
	for _, row := range g.Rows {
		lines = append(lines, line(mapCells(row, escape)))
	}
	return strings.Join(lines, "\n")
}

// escape disarms inline markup. An underscore inside a word is not markup, and is left alone.
func escape(text string) string {
	runes := []rune(words.Plain(text))
	inWord := func(i int) bool {
		return i >= 0 && i < len(runes) && (unicode.IsLetter(runes[i]) || unicode.IsDigit(runes[i]))
	}
	var out strings.Builder
	for i, r := range runes {
		if strings.ContainsRune("\\`*[]>|#~&$", r) || (r == '_' && (!inWord(i-1) || !inWord(i+1))) {
			out.WriteByte('\\')
		}
		out.WriteRune(r)
	}
	return bareAddress.ReplaceAllString(strings.ReplaceAll(out.String(), "<", "&lt;"), `$1$3\$2$4`)
}

// bareAddress finds what would become a link with no markup at all.
var bareAddress = regexp.MustCompile(`(?i)(https?|ftp)(://)|(www)(\.)`)

// escapeLine also disarms what would start a list, a rule, a code block or a CI runner's command at the start of a line.
func escapeLine(text string) string {
	text = escape(strings.TrimSpace(text))
	rest := strings.TrimLeft(text, "0123456789")
	number := text[:len(text)-len(rest)]
	startsBlock := number == "" && strings.IndexAny(rest, "-+=:") == 0
	startsNumberedList := number != "" && (strings.HasPrefix(rest+" ", ". ") || strings.HasPrefix(rest+" ", ") "))
	if startsBlock || startsNumberedList {
		return number + `\` + rest
	}
	return text
}
