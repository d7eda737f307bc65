package pipeline

import (
	"io"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
	"github.com/unreplay/unreplay/report"
)

// Write writes the result as JSON, as markdown, or else for a terminal.
func (r Result) Write(w io.Writer, format report.Format, style layout.Style) error {
	return layout.Write(w, string(format), style, r, r.screen, r.page)
}

// screen answers first: what is wrong and how to mend it. Then come the settings and the boundaries.
func (r Result) screen(s *layout.Screen) {
	s.Say(r.verdict(), r.title()+": "+r.headline())
	s.Gap()
	for i, f := range r.Findings {
		s.Say(strings.ToUpper(string(f.Severity)), f.Message)
		// Findings with one fix share it.
		if i+1 == len(r.Findings) || r.Findings[i+1].NextStep != f.NextStep {
			s.Say("Fix", f.Advice)
			s.Command("", f.Args)
			s.Gap()
		}
	}
	for _, setting := range r.settings() {
		s.Say(setting.label, setting.text)
	}
	s.Gap()
	for i, b := range r.Boundaries {
		s.Line(boundaryNames[i].title + ": " + words.Spaced(b.Guarantee) + basisOf(b.Basis))
		s.Say("", b.Detail)
	}
	s.Gap()
	s.SayEach("Skipped", r.skips())
	s.SayEach("Note", r.notes())
}

func (r Result) page(p *layout.Page) {
	p.Heading(1, "Pipeline audit: "+r.title())
	p.Paragraph(r.verdict()+":", r.headline()+" Project "+r.Project+", read at "+clock(r.GeneratedAt)+".")
	if len(r.Findings) > 0 {
		p.Heading(2, "Findings")
	}
	for _, f := range r.Findings {
		p.Paragraph(words.Capital(string(f.Severity))+" ("+f.Code+").", f.Message)
		p.Paragraph("", f.Advice)
		p.Command(f.Command)
	}
	var settings []string
	for _, setting := range r.settings() {
		settings = append(settings, setting.label+": "+setting.text)
	}
	list := func(heading string, items []string) {
		if len(items) > 0 {
			p.Heading(2, heading)
			p.List(items)
		}
	}
	list("Settings", settings)
	grid := layout.TextGrid("Boundary", "Guarantee", "Why")
	for i, b := range r.Boundaries {
		grid.Add(boundaryNames[i].title, words.Spaced(b.Guarantee)+basisOf(b.Basis), b.Detail)
	}
	p.Heading(2, "Guarantees")
	p.Grid(grid)
	list("Skipped", r.skips())
	list("Notes", r.notes())
}
