package layout

import (
	"errors"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/chart"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Page describes a document once, for markdown and for HTML. Everything that it is given comes out as text, never as markup.
type Page struct {
	blocks []block
	// unexplained are the terms that the page has yet to use.
	unexplained []term
	// holdsCharts is set if charts go inside the document, and err if one could not be drawn.
	holdsCharts bool
	err         error
}

// block is a part of a page, which spells itself in each format.
type block interface {
	markdown() string
	html() string
}

type (
	heading struct {
		level int
		text  string
	}
	opening struct {
		mood Mood
		text string
	}
	paragraph   struct{ lead, text string }
	list        []string
	facts       []Fact
	definitions []term
	checklist   []checkItem
	checkItem   struct {
		done   bool
		blocks []block
	}
	// figure has a file beside the document, or else its own SVG.
	figure struct{ description, file, svg string }
	code   struct{ language, text string }
	folded struct {
		summary string
		code    code
	}
)

// add follows a block with the meaning of each term that its prose is the first to use.
func (p *Page) add(b block, prose ...string) {
	p.blocks = append(p.blocks, b)
	if used := p.firstUses(strings.Join(prose, "\n")); len(used) > 0 {
		p.blocks = append(p.blocks, used)
	}
}

// Heading adds a heading, where level 1 is the title.
func (p *Page) Heading(level int, text string) { p.add(heading{level, text}) }

// Mood colours an opening in HTML. Its words say the same without it.
type Mood string

// The moods.
const (
	Bad      Mood = "bad"
	Doubtful Mood = "doubtful"
	Good     Mood = "good"
)

// Opening adds the sentences for a reader who will read nothing else.
func (p *Page) Opening(mood Mood, sentences ...string) {
	p.add(opening{mood, strings.Join(sentences, " ")}, sentences...)
}

// Paragraph starts with lead in bold, if there is one.
func (p *Page) Paragraph(lead, text string) {
	if lead != "" || text != "" {
		p.add(paragraph{lead, text}, lead, text)
	}
}

// Fact is an answer, and the name that a reader looks it up by.
type Fact struct{ Name, Text string }

// Facts adds those that have a text.
func (p *Page) Facts(all ...Fact) {
	var known facts
	var prose []string
	for _, fact := range all {
		if fact.Text != "" {
			known = append(known, fact)
			prose = append(prose, fact.Name, fact.Text)
		}
	}
	if len(known) > 0 {
		p.add(known, prose...)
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
		p.add(list(items), items...)
	}
}

// Command adds a command that is spelled for a shell, unless it is empty.
func (p *Page) Command(command string) { p.Code("sh", command) }

// Proofs lists the claims of a repair, and whether each holds.
func (p *Page) Proofs(proofs []dedupe.Proof) {
	g := TextGrid("Proof", "Holds")
	for _, proof := range proofs {
		holds := map[bool]string{true: "yes", false: "NO"}[proof.Passed]
		g.Add(words.Capital(proof.Claim), holds)
	}
	p.Grid(g)
}

// Step is something to do, with the shell command or the SQL that does it if there is one.
type Step struct {
	Lead, Text, Command, SQL string
	Done                     bool
}

// Checklist gives each step a box, which is ticked if it is done.
func (p *Page) Checklist(steps []Step) {
	var items checklist
	for _, step := range steps {
		var item Page
		item.Paragraph(step.Lead, step.Text)
		item.Command(step.Command)
		if strings.Contains(strings.TrimSpace(step.SQL), "\n") {
			item.Folded("The SQL", "sql", step.SQL)
		} else {
			item.Code("sql", step.SQL)
		}
		if used := p.firstUses(step.Lead + "\n" + step.Text); len(used) > 0 {
			item.add(used)
		}
		items = append(items, checkItem{step.Done, item.blocks})
	}
	if len(items) > 0 {
		p.add(items)
	}
}

// Chart shows a table's chart with a remark, which may be empty, and reports whether there is one.
// HTML holds it. Markdown links to the file that beside names, and has none if beside is nil.
func (p *Page) Chart(t audit.Table, remark string, beside func(audit.Table) (file, description string)) bool {
	var f figure
	if !p.holdsCharts {
		if beside != nil {
			f.file, f.description = beside(t)
		}
	} else if drawn := chart.Of(t); drawn != nil {
		svg, err := drawn.Inline()
		f.svg, f.description, p.err = svg, drawn.Description(), errors.Join(p.err, err)
	}
	if f.file == "" && f.svg == "" {
		return false
	}
	f.description = strings.TrimSpace(f.description + " " + remark)
	p.add(f, f.description)
	return true
}

// logCommand starts a line that a CI runner would obey, were the document printed to its log.
var logCommand = regexp.MustCompile(`\n[\s\p{Z}]*::`)

func newCode(language, text string) code {
	lines := mapCells(strings.Split(strings.TrimRight(text, "\n"), "\n"), words.Plain)
	return code{language, logCommand.ReplaceAllStringFunc(strings.Join(lines, "\n"), words.Plain)}
}

// Code adds text whose lines and spaces matter, unless it is empty.
func (p *Page) Code(language, text string) {
	if text != "" {
		p.add(newCode(language, text))
	}
}

// Folded is code that stays closed until it is clicked.
func (p *Page) Folded(summary, language, text string) {
	if text != "" {
		p.add(folded{summary, newCode(language, text)})
	}
}

// Grid adds a table, unless it has no rows.
func (p *Page) Grid(g Grid) {
	if len(g.Rows) > 0 {
		p.add(g, slices.Concat(g.Header, slices.Concat(g.Rows...))...)
	}
}
