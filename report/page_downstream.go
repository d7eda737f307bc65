package report

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file tells of what a repair cannot reach: whatever has already read the surplus rows.

var dependentKinds = map[string]string{"model": "dbt model", "snapshot": "dbt snapshot", "exposure": "dbt exposure"}

var dependentNeeds = map[string]string{
	"none":    "Nothing: it is right once the table is",
	"refresh": "A refresh",
	"rebuild": "A rebuild",
	"tell":    "Word to whoever looks after it",
}

// readers is the audit that saw the most of what reads the table, as only one may have been given dbt's graph.
func (s *story) readers() audit.Table {
	return slices.MaxFunc(s.audits(), func(a, b audit.Table) int {
		return cmp.Or(cmp.Compare(len(a.Downstream), len(b.Downstream)), cmp.Compare(len(a.DownstreamUnseen), len(b.DownstreamUnseen)))
	})
}

func (c chapter) downstream() {
	seen := c.readers()
	if len(seen.Downstream)+len(seen.DownstreamUnseen) == 0 {
		return
	}
	c.section("What reads this table")
	g := layout.TextGrid("Name", "Kind", "What it needs", "Why")
	for _, d := range seen.Downstream {
		g.Add(d.Name, cmp.Or(dependentKinds[d.Kind], words.Spaced(d.Kind)), cmp.Or(dependentNeeds[d.Action], d.Action), d.Reason)
	}
	c.Grid(withoutEmptyColumns(g))
	if len(seen.DownstreamUnseen) > 0 {
		c.Paragraph("What could not be seen:", "")
		c.List(seen.DownstreamUnseen)
	}
}

// downstreamSummary counts the known readers that the repair does not put right. It is empty if none is known.
func (s *story) downstreamSummary() string {
	all := s.readers().Downstream
	if len(all) == 0 {
		return ""
	}
	needy := slices.DeleteFunc(slices.Clone(all), func(d audit.Dependent) bool { return d.Action == "none" })
	known := words.Count(len(all), "known reader", "known readers")
	if len(needy) == 0 {
		return known + ", with nothing to do once the table is right."
	}
	return fmt.Sprintf("%s, with work to do for %s.", known, namesOf(needy, 4))
}

func (c chapter) downstreamSteps() []layout.Step {
	hadSurplus := c.isIncident() || len(c.applied()) > 0
	if !hadSurplus && len(c.openFindings()) == 0 {
		return nil
	}
	var steps []layout.Step
	for _, plan := range c.applied() {
		if plan.OnFiles() {
			steps = append(steps, layout.Step{Lead: "Switch readers to the cleaned file.",
				Text: "It is " + plan.CleanedFile + ". The source still holds every row."})
		}
	}
	rebuilds := dependentSteps(c.readers().Downstream)
	if hadSurplus {
		rebuilds = append(rebuilds, c.rerunStep())
	}
	if c.hasOpen("missing_rows") {
		rebuilds = append(rebuilds, c.rerunAfterLoading())
	}
	// A rebuild that runs too early only reads the wrong rows again.
	if copies, _ := c.rowsLeft(); len(rebuilds) > 0 && (len(c.applied()) == 0 || copies > 0 || c.hasOpen("copies")) {
		rebuilds[0].Text = strings.TrimSpace("Do this once the table is right. " + rebuilds[0].Text)
	}
	return append(steps, rebuilds...)
}

// dependentSteps keeps the audit's order, and gives each command once, for all that share it.
func dependentSteps(all []audit.Dependent) (steps []layout.Step) {
	for i, d := range all {
		sharesCommand := func(other audit.Dependent) bool { return d.Command != "" && other.Command == d.Command }
		if d.Action == "none" || slices.ContainsFunc(all[:i], func(e audit.Dependent) bool { return e.Action != "none" && sharesCommand(e) }) {
			continue
		}
		group := []audit.Dependent{d}
		for _, later := range all[i+1:] {
			if sharesCommand(later) {
				group = append(group, later)
			}
		}
		step := layout.Step{Text: reasonsFor(group)}
		switch d.Action {
		case "refresh":
			step.Lead, step.SQL = "Refresh "+namesOf(group, 4)+".", d.Command
		case "tell":
			step.Lead = "Tell whoever looks after " + d.Name + "."
		default:
			step.Lead, step.Command = "Rebuild "+namesOf(group, 4)+".", d.Command
			if d.Kind == "model" && d.Command != "" {
				step.Text = strings.TrimSpace(step.Text + " Run it in the dbt project's folder:")
			}
		}
		steps = append(steps, step)
	}
	return steps
}

func namesOf(group []audit.Dependent, limit int) string {
	names := make([]string, len(group))
	for i, d := range group {
		names[i] = d.Name
	}
	return words.List(names, limit)
}

// reasonsFor gives each reason once, with all whom it is about, as it may say when the command must not be run.
func reasonsFor(group []audit.Dependent) string {
	if len(group) == 1 {
		return group[0].Reason
	}
	var sentences []string
	for _, d := range group {
		alike := slices.DeleteFunc(slices.Clone(group), func(other audit.Dependent) bool { return other.Reason != d.Reason })
		if d.Reason != "" && alike[0] == d {
			sentences = append(sentences, namesOf(alike, len(alike))+": "+d.Reason)
		}
	}
	return strings.Join(sentences, " ")
}

// rerunStep is for the readers that no catalog lists.
func (s *story) rerunStep() layout.Step {
	dates := datesOf(copyDays(s.Table))
	for _, plan := range s.plans {
		for _, day := range plan.Removal.Days {
			dates = append(dates, day.Date)
		}
	}
	slices.Sort(dates)
	lead := "Rerun the downstream jobs"
	if len(s.readers().Downstream) > 0 {
		lead = "Rerun any other downstream jobs"
	}
	if len(dates) > 0 {
		lead += " for " + dayRuns(slices.Compact(dates), 8)
	}
	return layout.Step{Lead: lead + ".", Text: "Whatever stored a result from the extra rows still counts them."}
}
