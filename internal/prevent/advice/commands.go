package advice

import (
	"regexp"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file makes the follow-up commands from an audit's arguments, so that they name the same pipeline.

var bigQueryProject = regexp.MustCompile(`^bq://([\w.:-]+)[.:][^.:]+\.[^.]+$`)

// splitFlags separates the named flags from the other arguments. Each of the names must be one that takes a value.
func splitFlags(args []string, names ...string) (named, others []string) {
	for i := 0; i < len(args); i++ {
		if slices.Contains(names, args[i]) && i+1 < len(args) {
			named = append(named, args[i], args[i+1])
			i++
		} else {
			others = append(others, args[i])
		}
	}
	return named, others
}

func flagsOf(t audit.Table, names ...string) []string {
	named, _ := splitFlags(t.Args, names...)
	return named
}

// pipelineFlags name the subscription and the job with their project. There are none if the audit was told neither.
func pipelineFlags(t audit.Table) []string {
	flags := flagsOf(t, "--subscription", "--job")
	if len(flags) == 0 {
		return nil
	}
	flags = append(flags, flagsOf(t, "--project", "--region", "--endpoint")...)
	if match := bigQueryProject.FindStringSubmatch(t.Source); match != nil && !namesProject(flags) {
		flags = append(flags, "--project", match[1])
	}
	return flags
}

// namesProject reports whether the flags have --project, or a subscription's full name.
func namesProject(flags []string) bool {
	subscription, _ := splitFlags(flags, "--subscription")
	return slices.Contains(flags, "--project") || (len(subscription) > 0 && strings.HasPrefix(subscription[1], "projects/"))
}

func pipelineCommand(t audit.Table) string {
	flags := pipelineFlags(t)
	if len(flags) == 0 {
		flags = []string{"--subscription", "SUBSCRIPTION", "--job", "JOB"}
	}
	if !namesProject(flags) {
		flags = append(flags, "--project", "PROJECT")
	}
	return "unreplay audit pipeline " + words.Command(flags...)
}

func alertsCommand(t audit.Table) string {
	flags := append(pipelineFlags(t), flagsOf(t, "--history", "--prometheus", "--consumer-group", "--prometheus-query", "--tz")...)
	if len(flags) == len(flagsOf(t, "--tz")) {
		flags = append(flags, "--subscription", "SUBSCRIPTION", "--job", "JOB", "--project", "PROJECT")
	}
	return "unreplay alerts " + words.Command(flags...)
}

// dailyCommand looks back a month, as a replay lands on old days. A saved history would go stale, so it is left out.
func dailyCommand(t audit.Table) string {
	_, args := splitFlags(t.Args, "--from", "--to", "--history")
	args = slices.DeleteFunc(args, func(arg string) bool { return arg == "--all" })
	if !namesProject(pipelineFlags(t)) && len(flagsOf(t, "--prometheus")) == 0 {
		// With no project, the names only picked among what the files held.
		_, args = splitFlags(args, "--subscription", "--job", "--region")
	}
	if len(flagsOf(t, "--prometheus")) == 0 {
		_, args = splitFlags(args, "--consumer-group")
	}
	if t.TimeColumn != "" {
		args = append(args, "--last", "30d")
	}
	return words.Command(args...)
}
