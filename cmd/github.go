package cmd

import (
	"bytes"
	"errors"
	"fmt"
	"os"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/config/tolerance"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/tally"
	"github.com/unreplay/unreplay/internal/ui/words"
	"github.com/unreplay/unreplay/report"
)

// largestSummary is the most that GitHub shows of a step's summary. It drops one that is larger.
const largestSummary = 1 << 20

// tellGitHub annotates the run and adds to the step's summary, if this is one. The runner reads
// its commands from standard error too, which leaves standard output to the result.
func (a *app) tellGitHub(result audit.Result) {
	if os.Getenv("GITHUB_ACTIONS") != "true" {
		return
	}
	// GitHub shows only the first ten of each level, so the tally goes before those of the gravest.
	if level := gravestLevel(result.Tables); len(result.Tables) > 1 && level != "" {
		a.annotate(level, "unreplay", tally.Summary(result.Tables))
	}
	for _, table := range result.Tables {
		for _, n := range annotationsOf(table) {
			a.annotate(n.level, table.Name+": "+n.title, n.message)
		}
	}
	if path := os.Getenv("GITHUB_STEP_SUMMARY"); path != "" {
		if err := appendSummary(path, result); err != nil {
			a.annotate("warning", "No step summary", fault.Writing(path, err).Error())
		}
	}
}

type annotation struct{ level, title, message string }

func annotationsOf(table audit.Table) (all []annotation) {
	if table.Status == audit.StatusFailed {
		all = append(all, annotation{"error", "not audited", table.Error})
	}
	if table.Status == audit.StatusUnchecked {
		all = append(all, annotation{"notice", "not checked", table.Skipped[0].Reason})
	}
	for _, finding := range table.Findings {
		level := "warning"
		if finding.Accepted {
			level = "notice"
		} else if tolerance.Fails(finding, table.FailOn) {
			level = "error"
		}
		all = append(all, annotation{level, finding.Code, finding.Message + " " + finding.NextStep})
	}
	for _, finding := range table.Resolved {
		all = append(all, annotation{"notice", finding.Code + " resolved", "When last seen: " + finding.Message})
	}
	return all
}

// gravestLevel is empty if there is nothing to annotate.
func gravestLevel(tables []audit.Table) string {
	levels := []string{"", "notice", "warning", "error"}
	gravest := 0
	for _, table := range tables {
		for _, n := range annotationsOf(table) {
			gravest = max(gravest, slices.Index(levels, n.level))
		}
	}
	return levels[gravest]
}

func (a *app) annotate(level, title, message string) {
	escape := func(text string) string { return strings.ReplaceAll(words.Plain(text), "%", "%25") }
	fmt.Fprintf(a.stderr, "::%s title=%s::%s\n", level, strings.NewReplacer(":", "%3A", ",", "%2C").Replace(escape(title)), escape(message))
}

func appendSummary(path string, result audit.Result) error {
	var text bytes.Buffer
	if err := report.Write(&text, result, nil, report.Options{Format: report.Markdown}); err != nil {
		return err
	}
	summary := text.String()
	if room := largestSummary * 9 / 10; len(summary) > room {
		summary = summary[:max(0, strings.LastIndex(summary[:room], "\n#"))] + "\nThe rest is too long to show here. Keep it with --save.\n"
	}
	file, err := os.OpenFile(path, os.O_WRONLY|os.O_APPEND|os.O_CREATE, 0o666)
	if err != nil {
		return err
	}
	_, err = file.WriteString(summary + "\n")
	return errors.Join(err, file.Close())
}
