package sqlgen

import (
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/words"
)

// Script is statements that must take effect together or not at all.
type Script struct {
	Steps   []Step
	dialect Dialect
}

// Step is one statement.
type Step struct {
	// Purpose is empty if the step only continues the one before.
	Purpose string
	SQL     string
	// Setup marks lasting DDL, which not every engine allows inside a transaction.
	Setup bool
	// Check is set if the step asserts one.
	Check *Check
}

func newScript(dialect Dialect, name string, data scriptData) Script {
	script := Script{dialect: dialect}
	for _, text := range strings.Split(render(dialect, name, data), stepMark)[1:] {
		head, body, _ := strings.Cut(text, "\n")
		kind, title, _ := strings.Cut(head, " ")
		step := Step{Purpose: title, SQL: strings.TrimSpace(body), Setup: kind == markSetup}
		if kind == markCheck {
			step.Check = new(checkNamed(title))
			step.SQL = dialect.Assert(step.SQL, step.Check.message())
			if step.Purpose = "Prove that " + step.Check.Claim; step.Check.Refusal != "" {
				step.Purpose = "Check that " + step.Check.Claim
			}
		}
		script.Steps = append(script.Steps, step)
	}
	return script
}

// Text spells the script for a person to read or run, under some lines of comment.
func (s Script) Text(comments ...string) string {
	plain := make([]string, len(comments))
	for i, comment := range comments {
		plain[i] = words.Plain(comment)
	}
	return render(s.dialect, "script", struct {
		Comments []string
		Steps    []Step
		Undated  int
	}{plain, s.Steps, int(Undated)})
}

// Explain turns an engine's error into a refusal that wraps the Check, if a check caused it.
func (s Script) Explain(err error) error {
	for _, step := range s.Steps {
		if step.Check != nil && strings.Contains(err.Error(), "Error: "+step.Check.message()) {
			return fault.As(fault.Refused, *step.Check)
		}
	}
	return err
}
