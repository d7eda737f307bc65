package notify

import (
	"cmp"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// These are in bytes, and keep a message within the 4,000 characters that Slack and Google Chat show whole.
const (
	longestMessage = 3500
	longestLine    = 300
	longestCommand = 1000
)

// isNews is true of every finding of a run with no ledger, as nothing says that it has been told.
func isNews(f audit.Finding) bool { return !f.Accepted && f.State != audit.StateOpen }

func newsOf(t audit.Table) []audit.Finding {
	return slices.DeleteFunc(slices.Clone(t.Findings), func(f audit.Finding) bool { return !isNews(f) })
}

func hasNews(t audit.Table) bool {
	return t.Status == audit.StatusFailed || len(t.Resolved) > 0 || slices.ContainsFunc(t.Findings, isNews)
}

// message is a tally, and then a block for each table with news, the gravest first. Only the blocks hold users' text, as a
// chat shows a block of code as it is.
func message(tables []audit.Table) string {
	text := "unreplay: " + tally(tables)
	tables = slices.DeleteFunc(slices.Clone(tables), func(t audit.Table) bool { return !hasNews(t) })
	slices.SortStableFunc(tables, func(a, b audit.Table) int {
		return cmp.Or(cmp.Compare(gravity(b), gravity(a)), cmp.Compare(b.Totals.Copies, a.Totals.Copies))
	})
	for i, t := range tables {
		block := "\n```\n" + strings.Join(linesOf(t), "\n") + "\n```"
		if i > 0 && len(text)+len(block) > longestMessage {
			return text + "\nThe run's output has the news of " + words.Count(len(tables)-i, "more table.", "more tables.")
		}
		text += block
	}
	return text
}

func gravity(t audit.Table) int {
	news := newsOf(t)
	isError := len(news) > 0 && news[0].Severity == audit.SeverityError
	return -slices.Index([]bool{isError, t.Status == audit.StatusFailed, len(news) > 0, true}, true)
}

func tally(tables []audit.Table) string {
	counts := map[audit.State]int{}
	failed := 0
	for _, t := range tables {
		for _, f := range t.Findings {
			if !f.Accepted {
				counts[cmp.Or(f.State, audit.StateNew)]++
			}
		}
		counts[audit.StateResolved] += len(t.Resolved)
		if t.Status == audit.StatusFailed {
			failed++
		}
	}
	var parts []string
	if failed > 0 {
		parts = append(parts, words.Count(failed, "table", "tables")+" could not be audited")
	}
	for _, state := range []audit.State{audit.StateNew, audit.StateGrown, audit.StateResolved, audit.StateOpen} {
		if counts[state] > 0 {
			parts = append(parts, words.Count(counts[state], string(state)+" finding", string(state)+" findings"))
		}
	}
	return words.List(parts, len(parts)) + "."
}

func linesOf(t audit.Table) []string {
	const mostFindings = 3
	lines := []string{asText(t.Name)}
	add := func(label, text string) { lines = append(lines, label+": "+asText(text)) }
	if t.Owner != "" {
		add("Owner", t.Owner)
	}
	if t.Status == audit.StatusFailed {
		add("Failed", t.Error)
	}
	news := newsOf(t)
	for _, f := range news[:min(len(news), mostFindings)] {
		add(words.Capital(fmt.Sprintf("%s %s, %s", cmp.Or(f.State, audit.StateNew), f.Severity, f.Code)), f.Message)
		if f.Code == "copies" && len(t.Incidents) > 0 {
			add("Cause", causeOf(t.Incidents))
		}
	}
	for _, f := range t.Resolved[:min(len(t.Resolved), mostFindings)] {
		add("Resolved, "+asText(f.Code)+". When last seen", f.Message)
	}
	if more := max(0, len(news)-mostFindings) + max(0, len(t.Resolved)-mostFindings); more > 0 {
		lines = append(lines, fmt.Sprintf("The run's output has %d more.", more))
	}
	if len(news) > 0 {
		add("Next", words.Advice(news[0].NextStep, news[0].Command))
		lines = append(lines, asCommand(cmp.Or(news[0].Command, t.Command))...)
	}
	return lines
}

// causeOf tells of the latest incident, which is the likeliest to be the news.
func causeOf(incidents []audit.Incident) string {
	incident := incidents[len(incidents)-1]
	if incident.Cause.Kind == audit.CauseChronic && len(incidents) > 1 {
		incident = incidents[len(incidents)-2]
	}
	cause := incident.Cause
	text := string(cause.Kind)
	if cause.Match == audit.MatchNone && incident.Pattern != nil {
		return text + ". " + incident.Pattern.Sentence
	}
	if cause.Match != audit.MatchNone {
		text += fmt.Sprintf(" (%s match)", cause.Match)
	}
	return strings.Join(append([]string{text}, cause.Evidence[:min(1, len(cause.Evidence))]...), ". ")
}

var (
	// entities are how Slack is told that these characters are not markup. It shows them as they were.
	entities = strings.NewReplacer("&", "&amp;", "<", "&lt;", ">", "&gt;")
	// toEveryone pages a whole channel in some chats, with no markup around it.
	toEveryone = regexp.MustCompile(`(?i)@(channel|here|everyone|all)\b`)
)

// asText keeps a user's text on its line and inside its block, and keeps it from calling anyone.
func asText(text string) string {
	text = words.Plain(text)
	if len(text) > longestLine {
		text = strings.ToValidUTF8(text[:longestLine], "") + "…"
	}
	text = toEveryone.ReplaceAllString(text, "@\u200b$1")
	return entities.Replace(strings.ReplaceAll(text, "`", "'"))
}

// asCommand never changes a command, as people run it unread. One that cannot be shown as it is stays in the run's output.
func asCommand(command string) []string {
	switch {
	case command == "":
		return nil
	case len(command) > longestCommand || strings.Contains(command, "``") || toEveryone.MatchString(command):
		return []string{"The command is in the run's output."}
	}
	return []string{entities.Replace(command)}
}
