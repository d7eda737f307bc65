package sqlgen

import (
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Script is statements that must take effect together or not at all.
type Script struct {
	Steps []Step
	// Quarantine is the table that the script fills or empties, and Ranked a query for the most that a step can read of
	// that or of the script's scratch tables. They let an engine price steps whose tables do not exist yet.
	Quarantine, Ranked string
	// Rows is how many rows it moves.
	Rows int64
	// Action and Entry are what it writes to the log, if anything.
	Action dedupe.Action
	Entry  Entry
	// Announce, if set, must succeed before the script is sent as a job that could outlive this process.
	Announce func(dedupe.Job) error
	dialect  Dialect
	// rule is sentences for a reviewer.
	rule []string
}

// Step is one statement.
type Step struct {
	// Purpose is empty if the step only continues the one before.
	Purpose string
	SQL     string
	// Setup marks what not every engine allows inside a transaction: lasting DDL, a look at the catalog, or writing a file.
	Setup bool
	// ListsStatements marks a query that gives the statements to run. Only a Stepwise engine has such steps.
	ListsStatements bool
	// Check is set if the step asserts one, and Condition is then what must be true.
	Check     *Check
	Condition string
	// Confinement, if set, says the same as Condition.
	Confinement *Confinement
	// note is the comments that open the step in its template, each after a line end. Only a reviewer gets them.
	note string
}

func newScript(dialect Dialect, name string, data scriptData) Script {
	script := Script{dialect: dialect, Rows: data.Rows, Quarantine: data.Quarantine.From, Ranked: Render(dialect, "ranked_rows", data.Ranking)}
	script.rule = describeRule(data.Ranking)
	script.Action, script.Entry = dedupe.Action(name), data.entry
	checkCount := 0
	for _, text := range strings.Split(Render(dialect, name, data), stepMark)[1:] {
		head, body, _ := strings.Cut(text, "\n")
		kind, title, _ := strings.Cut(head, " ")
		body = strings.ReplaceAll(body, checkCountMark, strconv.Itoa(checkCount))
		step := Step{Purpose: title, SQL: strings.TrimSpace(body), Setup: kind == markSetup, ListsStatements: kind == markEach}
		for strings.HasPrefix(step.SQL, "--") {
			line, rest, _ := strings.Cut(step.SQL, "\n")
			step.note, step.SQL = step.note+"\n"+line, strings.TrimSpace(rest)
		}
		if kind == markCheck {
			checkCount++
			step.Check = new(checkNamed(title))
			step.Setup = title == checkTableUnchanged
			step.Condition = step.SQL
			step.SQL = dialect.Assert(step.SQL, step.Check.message())
			if title == CheckRepeatsWithinDays && !data.Table.HasPartitions() {
				step.Confinement = &Confinement{data.Table.Source, data.Table.scope.Read.Days, data.Ranking.scope.Read.Days}
			}
			step.Purpose = "Prove that " + step.Check.Claim
			if step.Check.Refusal != "" {
				step.Purpose = "Check that " + step.Check.Claim
			}
		}
		script.Steps = append(script.Steps, step)
	}
	return script
}

// Text spells the script as one job, under some lines of comment.
func (s Script) Text(comments ...string) string {
	plain := make([]string, len(comments))
	for i, comment := range comments {
		plain[i] = words.Plain(comment)
	}
	// Lasting DDL that ends a script must wait for the commit, and any other must come before the transaction.
	end := len(s.Steps)
	for end > 0 && s.Steps[end-1].Setup {
		end--
	}
	var before, inside []Step
	for _, step := range s.Steps[:end] {
		if step.Setup {
			before = append(before, step)
		} else {
			inside = append(inside, step)
		}
	}
	return Render(s.dialect, "script", struct {
		Comments []string
		// Body is Before and Inside, in their own order.
		Steps, Body, Before, Inside, After []Step
		Undated                            int
		DollarQuote                        string
	}{plain, s.Steps, s.Steps[:end], before, inside, s.Steps[end:], int(Undated), s.dollarQuote()})
}

// dollarQuote is a quote for a block of the steps, which none of their names or values can close.
func (s Script) dollarQuote() string {
	tag := "$unreplay"
	for slices.ContainsFunc(s.Steps, func(step Step) bool { return strings.Contains(step.SQL, tag) }) {
		tag += "_"
	}
	return tag + "$"
}

// Procedural is the step as PL/pgSQL has it, where a query whose result is not wanted starts with PERFORM.
func (s Step) Procedural() string {
	if query, isQuery := strings.CutPrefix(s.SQL, "SELECT "); isQuery {
		return "PERFORM " + query
	}
	return s.SQL
}

// CreatesTables reports whether the script makes its quarantine, which then may not exist before it runs.
func (s Script) CreatesTables() bool {
	return slices.ContainsFunc(s.Steps, func(step Step) bool { return step.Setup && strings.HasPrefix(step.SQL, "CREATE") })
}

// Statements is a script of the statements given.
func Statements(dialect Dialect, statements ...string) Script {
	script := Script{dialect: dialect}
	for _, statement := range statements {
		script.Steps = append(script.Steps, Step{SQL: statement})
	}
	return script
}

// Explain turns an engine's error into a refusal that wraps the Check, if a check caused it.
func (s Script) Explain(err error) error {
	for _, step := range s.Steps {
		// After a quote, the message is only being quoted as part of a statement that failed otherwise.
		if text := err.Error(); step.Check != nil && strings.Contains(text, step.Check.message()) &&
			!strings.Contains(text, "'"+step.Check.message()) {
			return fault.As(fault.Refused, *step.Check)
		}
	}
	return err
}
