package alerts

import (
	"strings"

	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (r Result) screen(s *layout.Screen) {
	s.Say("Alerts", r.headline())
	s.Grid(r.rulesGrid())
	if r.Replay != nil {
		r.Replay.show(s)
	}
	sayAll(s, "Warning", r.Warnings(Table))
	s.Gap()
	advice, commands := r.nextStep()
	s.Say("Next", advice)
	for _, args := range commands {
		s.Command("", args)
	}
	if r.Replay == nil {
		s.Say("", howToReplay)
	}
}

// Aside is what a policy format has no room for: its warnings, and the replay if that is wanted. It may be empty.
func (r Result) Aside(format Format, withReplay bool) string {
	var s layout.Screen
	if withReplay && r.Replay != nil {
		r.Replay.show(&s)
	}
	sayAll(&s, "Warning", r.Warnings(format))
	if s.Height() == 0 {
		return ""
	}
	return s.Render(layout.Style{})
}

func (r *Replay) show(s *layout.Screen) {
	sayAll(s, "Replay", append([]string{r.headline()}, r.verdicts()...))
	firings, _ := r.firingsGrid()
	s.Grid(firings)
	sayAll(s, "Outcome", r.catches())
	sayAll(s, "Note", r.remarks())
	sayAll(s, "History", r.problems())
}

// sayAll adds lines under one label, after a gap.
func sayAll(s *layout.Screen, label string, lines []string) {
	if len(lines) > 0 {
		s.Gap()
		s.Say(label, lines[0])
		s.SayEach("", lines[1:])
	}
}

func (r Result) page(p *layout.Page) {
	p.Heading(1, "Alerts")
	p.Paragraph("", r.headline())
	p.Grid(r.rulesGrid())
	for _, warning := range r.Warnings(Markdown) {
		p.Paragraph("Warning:", warning)
	}
	if replay := r.Replay; replay != nil {
		p.Heading(2, "Replay")
		p.Paragraph("", replay.headline())
		p.List(replay.verdicts())
		firings, _ := replay.firingsGrid()
		p.Grid(firings)
		p.List(replay.catches())
		p.Paragraph("", strings.Join(replay.remarks(), " "))
		for _, problem := range replay.problems() {
			p.Paragraph("History:", problem)
		}
	}
	p.Heading(2, "Next")
	advice, commands := r.nextStep()
	p.Paragraph("", advice)
	var script string
	for _, args := range commands {
		script += words.Command(args...) + "\n"
	}
	p.Command(script)
	if r.Replay == nil {
		p.Paragraph("", howToReplay)
	}
}
