package report

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// upgradeFromText fills in Advice and Args, which a saved audit lacks. Another program may also have written or changed
// the text fields alone, so they decide wherever the two disagree.
func upgradeFromText(t audit.Table) audit.Table {
	if t.Command != words.Command(t.Args...) {
		t.Args = splitCommand(t.Command)
	}
	t.Findings = slices.Clone(t.Findings)
	for i, f := range t.Findings {
		if nextStep, command := words.NextStep(f.Advice, f.Args); nextStep != f.NextStep || command != f.Command {
			t.Findings[i].Advice = words.Advice(f.NextStep, f.Command)
			t.Findings[i].Args = splitCommand(f.Command)
		}
	}
	return t
}

var shellWord = regexp.MustCompile(`(?:'[^']*'|\\'|[^\s'])+`)

// splitCommand undoes words.Command. It returns nil for a command that was spelled in any other way.
func splitCommand(command string) []string {
	args := shellWord.FindAllString(command, -1)
	for i, word := range args {
		_, quoted, isQuoted := strings.Cut(strings.TrimSuffix(word, "'"), "'")
		if strings.HasPrefix(word, "$'") {
			args[i], _ = strconv.Unquote(`"` + strings.ReplaceAll(quoted, `"`, `\"`) + `"`) // A failure shows below.
		} else if isQuoted {
			args[i] = strings.ReplaceAll(quoted, `'\''`, "'")
		}
	}
	if words.Command(args...) != command {
		return nil
	}
	return args
}
