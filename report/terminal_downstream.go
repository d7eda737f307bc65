package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/tally"
	"github.com/unreplay/unreplay/internal/ui/words"
)

const (
	// screenDependents is how many are named in one sentence, and screenReasons how many reasons are given.
	screenDependents = 4
	screenReasons    = 4
	// screenCommandLines is the most lines of commands. They are shown whole or not at all, as one may undo another's harm.
	screenCommandLines = 8
)

// downstream says what reads a table that has rows to remove, and what to run for that afterwards.
func (s screen) downstream(t audit.Table) {
	// The last sentence of what was not seen holds for every table.
	hasNews := len(t.Downstream) > 0 || len(t.DownstreamUnseen) > 1
	if !hasNews || (!tally.Has(t.Findings, "copies") && !tally.Has(t.Findings, "conflicts")) {
		return
	}
	s.Gap()
	if len(t.Downstream) > 0 {
		s.Say("Read by", readersSentence(t.Downstream))
	}
	s.downstreamCommands(t.Downstream)
	s.downstreamReasons("Tell", withAction(t.Downstream, "tell"))
	s.Say("Unseen", strings.Join(t.DownstreamUnseen, " "))
}

func withAction(dependents []audit.Dependent, action string) []audit.Dependent {
	return slices.DeleteFunc(slices.Clone(dependents), func(d audit.Dependent) bool { return d.Action != action })
}

func readersSentence(dependents []audit.Dependent) string {
	var sentences []string
	for _, action := range [][2]string{{"refresh", "To refresh"}, {"rebuild", "To rebuild"}, {"none", "Right once the table is"}} {
		if some := withAction(dependents, action[0]); len(some) > 0 {
			sentences = append(sentences, fmt.Sprintf("%s: %s.", action[1], namesOf(some, screenDependents)))
		}
	}
	return strings.Join(slices.Insert(sentences, 0, words.Count(len(dependents), "dependent", "dependents")+"."), " ")
}

func (s screen) downstreamCommands(dependents []audit.Dependent) {
	var commands []string
	for _, d := range dependents {
		if d.Command != "" && !slices.Contains(commands, d.Command) {
			commands = append(commands, d.Command)
		}
	}
	lines := strings.Split(strings.Join(commands, "\n"), "\n")
	rebuilt := withAction(dependents, "rebuild")
	switch {
	case len(commands) == 0:
		return
	case len(lines) > screenCommandLines || len(reasonsOf(rebuilt)) > screenReasons:
		s.Say("Then", "After the repair, run the commands that --format markdown gives, in their order.")
		return
	}
	s.downstreamReasons("Mind", rebuilt)
	if len(rebuilt) > 0 {
		s.Say("Then", "After the repair, run in this order, with dbt in its project's folder:")
	} else {
		s.Say("Then", "After the repair, run in this order:")
	}
	for _, line := range lines {
		// An indent inside a statement could change a string that spans lines.
		if len(lines) == len(commands) {
			line = labelled("", line)
		}
		s.Line(line)
	}
}

func reasonsOf(dependents []audit.Dependent) (reasons []string) {
	for _, d := range dependents {
		if d.Reason != "" && !slices.Contains(reasons, d.Reason) {
			reasons = append(reasons, d.Reason)
		}
	}
	return reasons
}

// downstreamReasons gives each reason once, after those that it is for.
func (s screen) downstreamReasons(label string, dependents []audit.Dependent) {
	reasons := reasonsOf(dependents)
	for _, reason := range reasons[:min(len(reasons), screenReasons)] {
		alike := slices.DeleteFunc(slices.Clone(dependents), func(d audit.Dependent) bool { return d.Reason != reason })
		s.Say(label, namesOf(alike, screenDependents)+": "+reason)
	}
	if len(reasons) > screenReasons {
		s.Say("", "The rest are in --format markdown.")
	}
}
