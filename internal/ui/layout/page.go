package layout

import (
	"fmt"
	"html"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"unicode"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Page builds a markdown document. Everything that it is given comes out as text, never as markup.
type Page struct{ blocks []string }

// Heading adds a heading, where level 1 is the title.
func (p *Page) Heading(level int, text string) {
	p.blocks = append(p.blocks, strings.Repeat("#", level)+" "+escape(text))
}

// Paragraph starts with lead in bold, if there is one.
func (p *Page) Paragraph(lead, text string) {
	if lead != "" {
		p.blocks = append(p.blocks, strings.TrimSpace("**"+escape(strings.TrimSpace(lead))+"** "+escape(text)))
	} else if text != "" {
		p.blocks = append(p.blocks, escapeLine(text))
	}
}

// Bill says what a run cost, unless bytes is nil.
func (p *Page) Bill(bytes *int64) {
	if bytes != nil {
		p.Paragraph("Billed.", words.Bill(*bytes)+".")
	}
}

// List adds a bullet for each item.
func (p *Page) List(items []string) {
	if len(items) > 0 {
		p.blocks = append(p.blocks, "- "+strings.Join(mapCells(items, escapeLine), "\n- "))
	}
}

// Command adds a command that is spelled for a shell, unless it is empty.
func (p *Page) Command(command string) {
	if command != "" {
		p.Code("sh", command)
	}
}

// Proofs lists the claims of a repair, and whether each holds.
func (p *Page) Proofs(proofs []dedupe.Proof) {
	g := TextGrid("Proof", "Holds")
	for _, proof := range proofs {
		holds := map[bool]string{true: "yes", false: "NO"}[proof.Passed]
		g.Add(words.Capital(proof.Claim), holds)
	}
	p.Grid(g)
}

// Step is something to do, with the command that does it if there is one.
type Step struct{ Lead, Text, Command string }

// Steps adds a numbered list.
func (p *Page) Steps(steps []Step) {
	for i, step := range steps {
		var item Page
		item.Paragraph(step.Lead, step.Text)
		item.Command(step.Command)
		marker := fmt.Sprintf("%d. ", i+1)
		indent := "\n" + strings.Repeat(" ", len(marker))
		p.blocks = append(p.blocks, marker+strings.ReplaceAll(strings.Join(item.blocks, "\n"), "\n", indent))
	}
}

// Image shows a file that lies beside the document.
func (p *Page) Image(description, file string) {
	// A path segment may keep a colon or an ampersand, which here would make a scheme or an entity.
	address := strings.ReplaceAll(url.QueryEscape(file), "+", "%20")
	p.blocks = append(p.blocks, "!["+escape(description)+"]("+address+")")
}

// logCommand starts a line that a CI runner would obey, were the document printed to its log.
var logCommand = regexp.MustCompile(`\n[\s\p{Z}]*::`)

// Code fences text with more backticks than it holds in a row.
func (p *Page) Code(language, text string) {
	fence := "```"
	for strings.Contains(text, fence) {
		fence += "`"
	}
	lines := mapCells(strings.Split(strings.TrimRight(text, "\n"), "\n"), words.Plain)
	body := logCommand.ReplaceAllStringFunc(strings.Join(lines, "\n"), words.Plain)
	p.blocks = append(p.blocks, fence+language+"\n"+body+"\n"+fence)
}

// Folded is code that stays closed until it is clicked.
func (p *Page) Folded(summary, language, text string) {
	p.blocks = append(p.blocks, "<details><summary>"+html.EscapeString(words.Plain(summary))+"</summary>")
	p.Code(language, text)
	p.blocks = append(p.blocks, "</details>")
}

// Grid adds a table, unless it has no rows.
func (p *Page) Grid(g Grid) {
	if len(g.Rows) == 0 {
		return
	}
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
	p.blocks = append(p.blocks, strings.Join(lines, "\n"))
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
