package alerts

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/history"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file holds what the terminal and markdown views both say.

// mostListed bounds the firings shown for a rule, and the episodes. JSON has them all.
const mostListed = 5

func (r Result) headline() string {
	var watched []string
	if name := r.pipeline.Subscription; name != "" {
		watched = append(watched, "subscription "+name)
	}
	for _, name := range r.pipeline.Jobs {
		watched = append(watched, "job "+name)
	}
	if len(watched) == 0 {
		return "These alerts catch a pipeline that has stalled or been rewound."
	}
	return "For " + words.List(watched, 4) + "."
}

func (r Result) rulesGrid() layout.Grid {
	g := layout.TextGrid("Alert", "Fires on", "Severity")
	for _, rule := range r.rules {
		g.Add(rule.id, rule.title(), rule.severity)
	}
	return g
}

func (r *Replay) headline() string {
	if r.From.IsZero() {
		return "The history has no readings, so no alert could be replayed."
	}
	return fmt.Sprintf("From %s to %s %s.", words.Minute(r.From), words.Minute(r.To), r.From.Location())
}

// verdicts has a sentence for each rule.
func (r *Replay) verdicts() (lines []string) {
	if r.From.IsZero() {
		return nil
	}
	for _, o := range r.Rules {
		lines = append(lines, o.ID+" "+o.verdict())
	}
	return lines
}

func (o outcome) verdict() string {
	switch {
	case o.Status == notReplayed:
		return "could not be replayed: " + o.Reason + "."
	case len(o.Firings) == 0:
		return "would never have fired."
	}
	first := words.Minute(o.Firings[0].FiredAt)
	switch {
	case len(o.Firings) > 1:
		alarms := words.Count(o.FalseAlarms, "false alarm", "false alarms")
		return fmt.Sprintf("would have fired %s times from %s, with %s.", words.Number(len(o.Firings)), first, alarms)
	case o.FalseAlarms > 0:
		return "would have fired at " + first + ", a false alarm."
	}
	return "would have fired at " + first + ", with no false alarm."
}

// firingsGrid lists firings in order. Of a rule that has too many it keeps the real ones first, and counts the rest.
func (r *Replay) firingsGrid() (g layout.Grid, omitted int) {
	g = layout.TextGrid("Fired at", "Alert", "Lasted", "Verdict")
	type entry struct {
		id string
		firing
	}
	var entries []entry
	for _, o := range r.Rules {
		genuine := slices.DeleteFunc(slices.Clone(o.Firings), func(f firing) bool { return f.FalseAlarm })
		alarms := slices.DeleteFunc(slices.Clone(o.Firings), func(f firing) bool { return !f.FalseAlarm })
		for _, f := range append(genuine, alarms...)[:min(mostListed, len(o.Firings))] {
			entries = append(entries, entry{o.ID, f})
		}
		omitted += max(0, len(o.Firings)-mostListed)
	}
	slices.SortStableFunc(entries, func(a, b entry) int { return a.FiredAt.Compare(b.FiredAt) })
	for _, e := range entries {
		lasted := words.Duration(e.Until.Sub(e.FiredAt))
		if e.Open {
			lasted += " so far"
		}
		verdict := "real"
		if e.FalseAlarm {
			verdict = "false alarm"
		}
		g.Add(words.Minute(e.FiredAt), e.id, lasted, verdict)
	}
	return g, omitted
}

// catches says how soon each episode would have been noticed. Those that were missed come first.
func (r *Replay) catches() []string {
	var missed, caught []string
	for _, e := range r.Episodes {
		switch what := fmt.Sprintf("The %s at %s", e.Kind, words.Minute(e.From)); {
		case e.CaughtBy == "":
			missed = append(missed, what+" would have been missed.")
		case e.CaughtAt.Before(e.From):
			caught = append(caught, fmt.Sprintf("%s began with %s already firing.", what, e.CaughtBy))
		default:
			caught = append(caught, what+" would have been caught after "+words.Duration(e.CaughtAt.Sub(e.From))+", by "+e.CaughtBy+".")
		}
	}
	lines := slices.Concat(missed, caught)
	if len(lines) > mostListed {
		return append(lines[:mostListed], fmt.Sprintf("Of %s stalls and seeks in all, %s would have been missed.",
			words.Number(len(lines)), words.Number(len(missed))))
	}
	return lines
}

// remarks are what a reader needs to weigh the replay.
func (r *Replay) remarks() (lines []string) {
	g, omitted := r.firingsGrid()
	if omitted > 0 {
		lines = append(lines, fmt.Sprintf("--format json lists %s.", words.Count(omitted, "more firing", "more firings")))
	}
	if len(g.Rows) > 0 {
		lines = append(lines, falseAlarm)
	}
	return append(lines, r.Notes...)
}

func (r *Replay) problems() (lines []string) {
	for _, problem := range r.Problems {
		lines = append(lines, problem.Message+" "+problem.Advice)
	}
	return lines
}

const howToReplay = "To see when each would have fired, " +
	"add --history FILE, --prometheus URL, or --replay for the last 6 weeks in Google Cloud."

// nextStep says how to write the alerts, with a command for each format that has enough to write them.
func (r Result) nextStep() (advice string, commands [][]string) {
	files := map[Format]string{Gcloud: "alerts.sh", Terraform: "alerts.tf", Prometheus: "alerts.yml"}
	for _, format := range []Format{Gcloud, Terraform, Prometheus} {
		if len(r.writable(format)) > 0 {
			args := slices.Concat([]string{"unreplay", "alerts"}, r.Flags, r.flagsFor(format))
			commands = append(commands, append(args, "--format", string(format), "--output", files[format]))
		}
	}
	switch len(commands) {
	case 0:
		return "To write them, give --subscription NAME, --job NAME, --project PROJECT and --notification-channel ID, " +
			"with --format gcloud, terraform or prometheus. " +
			"Outside Google Cloud, give --prometheus-query METRIC=QUERY in place of the names.", nil
	case 1:
		return "Write the alerts for Prometheus:", commands
	}
	return "Write the alerts as a script for gcloud, for Terraform or for Prometheus:", commands
}

// flagsFor are the flags that only some formats use.
func (s *Set) flagsFor(format Format) (args []string) {
	if format.isGoogle() {
		for _, channel := range s.channels {
			args = append(args, "--notification-channel", strings.TrimPrefix(channel, "projects/"+s.pipeline.Project+"/notificationChannels/"))
		}
		return args
	}
	for _, metric := range history.Metrics() {
		if query := s.queries[metric]; query != "" {
			args = append(args, "--prometheus-query", string(metric)+"="+query)
		}
	}
	return args
}
