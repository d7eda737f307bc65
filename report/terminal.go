package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// What a terminal shows is bounded, so that the answer stays in view however long the table's history.
const (
	screenDays      = 12
	screenIncidents = 3
	screenHoles     = 8
)

// keepInView adds a view that says what to run next where it belongs, if all of that fits a small terminal.
// If not, the view leaves that out, and the closing lines, which stay on the screen, say it.
func (s screen) keepInView(view func(s screen, withNext bool), closing func()) {
	whole := screen{new(layout.Screen)}
	view(whole, true)
	s.Gap()
	if whole.Fits() {
		s.Append(whole.Screen)
		return
	}
	view(s, false)
	s.Gap()
	closing()
}

// audit answers first: is it bad, how many rows, which days, why, and what to run next.
func (s screen) audit(t audit.Table) {
	s.keepInView(func(s screen, withNext bool) {
		s.SayEach("RESOLVED", resolvedSentences(t))
		s.table(t, leadIf(withNext))
	}, func() { s.closing(t) })
}

// firstStep says how a table's view gives the step that its gravest finding calls for.
type firstStep int

const (
	// asNext is for the one step that a screen calls Next, and asDo for those of its other tables.
	asNext firstStep = iota
	asDo
	inClosing
)

func leadIf(withNext bool) firstStep {
	if withNext {
		return asNext
	}
	return inClosing
}

func (s screen) step(f audit.Finding, how firstStep) {
	switch how {
	case asNext:
		s.nextStep("Next", f)
	case asDo:
		s.nextStep("Do", f)
	case inClosing:
	}
}

// table is all that a terminal shows of one table.
func (s screen) table(t audit.Table, how firstStep) {
	s.Gap()
	s.headline(t)
	if !wasChecked(t) {
		s.findings(t, t.Findings)
		s.SayEach("Evidence", evidenceOf(t))
		return
	}
	note, t := trafficNote(t), withoutTraffic(t)
	if leadsWithCopies(t) {
		s.why(t)
	}
	s.SayEach("Sum", measureSentences(t))
	if len(t.Findings) > 0 {
		s.step(t.Findings[0], how)
		s.findings(t, t.Findings[1:])
	}
	if note != "" {
		s.Say("Note", note)
	}
	s.days(t)
	s.holes(t)
	s.incidents(t, largest(t.Incidents, screenIncidents))
	if t.Totals.DuplicatedKeys > 0 {
		s.Grid(totalsGrid(t))
	}
	s.Grid(sampleGrid(t))
	s.files(t)
	s.commits(t)
	s.insights(t)
	s.downstream(t)
	s.footnotes(t)
}

// closing is what stays on the screen: the verdict, the cause and one next step.
func (s screen) closing(t audit.Table) {
	s.headline(t)
	t = withoutTraffic(t)
	if !wasChecked(t) || len(t.Findings) == 0 {
		return
	}
	if leadsWithCopies(t) {
		s.why(t)
	}
	var others []string
	for _, f := range t.Findings[1:] {
		others = append(others, fmt.Sprintf("%s (%s)", f.Code, strings.ToLower(labelOf(f))))
	}
	if len(others) > 0 {
		s.Say("Also", "See above for "+words.List(others, len(others))+".")
	}
	s.nextStep("Next", t.Findings[0])
}

// leadsWithCopies is false if the copies are a later finding, as accepted ones are. Their cause then goes with them.
func leadsWithCopies(t audit.Table) bool {
	return slices.IndexFunc(t.Findings, func(f audit.Finding) bool { return f.Code == "copies" }) <= 0
}

func (s screen) why(t audit.Table) {
	if incidents := largest(t.Incidents, 1); len(incidents) > 0 && len(incidents[0].Cause.Evidence) > 0 {
		s.Say("Why", words.Capital(causeTitle(incidents[0].Cause))+". "+incidents[0].Cause.Evidence[0])
	}
	s.pattern("", t)
}

func (s screen) pattern(label string, t audit.Table) {
	if incidents := largest(t.Incidents, 1); len(incidents) > 0 && incidents[0].Pattern != nil {
		s.Say(label, incidents[0].Pattern.Sentence)
	}
}

func (s screen) headline(t audit.Table) {
	text := headline(t)
	if findings := withoutTraffic(t).Findings; wasChecked(t) && len(findings) > 0 {
		text = withState(findings[0], t)
	}
	s.Say(verdict(t), t.Name+": "+text)
}

func (s screen) findings(t audit.Table, findings []audit.Finding) {
	for _, finding := range findings {
		s.Gap()
		s.Say(labelOf(finding), withState(finding, t))
		s.nextStep("", finding)
		if finding.Code == "copies" {
			s.why(t)
		}
	}
}

func (s screen) nextStep(label string, f audit.Finding) {
	s.Say(label, f.Advice)
	s.command("", f)
}

// command shows another program's command, which has no arguments to fold at, as it was written.
func (s screen) command(label string, f audit.Finding) {
	s.Command(label, f.Args)
	if len(f.Args) == 0 && f.Command != "" {
		s.Line(labelled(label, f.Command))
	}
}

func (s screen) days(t audit.Table) {
	days, leftOut := daysThatMatter(t, screenDays)
	if len(days) == 0 {
		return
	}
	longest := int64(1)
	for _, day := range days {
		longest = max(longest, day.Rows, expectedRows(day))
	}
	s.Grid(dayGrid(t, days, "", func(day audit.Day) string { return bar(day, longest) }))
	legend := barLegend
	if isOnlyOfMissing(t) {
		legend = ""
	}
	if leftOut > 0 {
		legend += fmt.Sprintf("    (%s more in --format json)", words.Number(leftOut))
	} else if quiet := len(t.Days) - len(days); quiet > 0 {
		legend += fmt.Sprintf("    (%s not shown)", words.Count(quiet, "other day", "other days"))
	}
	if legend != "" {
		s.Line(strings.TrimSpace(legend))
	}
}

// incidents gives the evidence that the first lines left out.
func (s screen) incidents(t audit.Table, shown []audit.Incident) {
	s.Gap()
	said := map[string]bool{}
	for i, incident := range shown {
		s.Say("Incident", incidentTitle(incident)+".")
		for j, sentence := range incident.Cause.Evidence {
			if !said[sentence] && i+j > 0 {
				s.Say("", sentence)
			}
			said[sentence] = true
		}
		for j, sentence := range patternSentences(incident) {
			if i+j > 0 {
				s.Say("", sentence)
			}
		}
		if drawn := timeline(t, incident); drawn != "" {
			s.Gap()
			s.Lines(drawn)
			s.Gap()
		}
	}
	if more := len(t.Incidents) - len(shown); more > 0 {
		s.Say("", words.Count(more, "smaller incident is", "smaller incidents are")+" in --format json.")
	}
}

func (s screen) footnotes(t audit.Table) {
	s.Gap()
	s.Say("Checked", scopeOf(t))
	s.SayEach("Evidence", evidenceOf(t))
	if t.Owner != "" {
		s.Say("Owner", t.Owner)
	}
	if t.Baseline != "" {
		s.Say("Baseline", t.Baseline)
	}
	for _, skip := range t.Skipped {
		// With no incident there is nothing to explain, and with one, the first lines have said this.
		if skip.Check != "cause" || (t.TimeColumn == "" && t.Totals.Copies > 0) {
			s.Say("Skipped", words.Capital(words.Spaced(skip.Check))+": "+skip.Reason+".")
		}
	}
	s.SayEach("Note", t.Notes)
	s.Bill(t.BytesBilled)
}
