package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen/sqltext"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// longestLaidOut keeps the white space of a very wide table's script from taking it past an engine's limit on a job.
const longestLaidOut = 1_000_000

// ForReview is Text for a person: the same tokens in short lines, with the steps numbered and explained, under a guide to them.
func (s Script) ForReview(comments ...string) string {
	syntax := sqltext.Syntax{Google: s.dialect.Quote("") == "``", BlockQuote: s.dollarQuote()}
	numbers := s.stepNumbers()
	numbered := s
	numbered.Steps = slices.Clone(s.Steps)
	for i, step := range s.Steps {
		if step.Purpose != "" {
			numbered.Steps[i].Purpose = fmt.Sprintf("Step %d. %s.%s", numbers[i], step.Purpose, step.note)
		}
	}
	if text := syntax.LayOut(numbered.Text(slices.Concat(comments, s.guide(syntax, numbers))...)); len(text) <= longestLaidOut {
		return text
	}
	return s.Text(comments...)
}

// stepNumbers counts the steps as the text has them, which on some engines puts the setup first.
// A step with no purpose has the number of the one that it continues.
func (s Script) stepNumbers() []int {
	marked := s
	marked.Steps = make([]Step, len(s.Steps))
	var titled []int
	mark := func(i int) string { return fmt.Sprint(stepMark, i, ".") }
	for i, step := range s.Steps {
		marked.Steps[i] = Step{Purpose: mark(i), Setup: step.Setup}
		if step.Purpose != "" {
			titled = append(titled, i)
		}
	}
	text := marked.Text()
	slices.SortFunc(titled, func(a, b int) int { return strings.Index(text, mark(a)) - strings.Index(text, mark(b)) })
	numbers := make([]int, len(s.Steps))
	for i := range s.Steps {
		numbers[i] = cmp.Or(slices.Index(titled, i)+1, numbers[max(0, i-1)])
	}
	return numbers
}

// guide says where the rows are chosen and deleted, and by what rule.
func (s Script) guide(syntax sqltext.Syntax, numbers []int) []string {
	var lines []string
	for i, step := range s.Steps {
		tokens := syntax.Words(step.SQL)
		switch {
		case step.Check != nil:
		case slices.Contains(tokens, "ROW_NUMBER"):
			lines = append(lines, fmt.Sprintf("  Step %d chooses the rows, with ROW_NUMBER.", numbers[i]))
		case slices.Contains(tokens, "LAG"):
			lines = append(lines, fmt.Sprintf("  Step %d chooses the rows, with LAG.", numbers[i]))
		case slices.Contains(tokens, "DELETE"):
			lines = append(lines, fmt.Sprintf("  Step %d has the DELETE.", numbers[i]))
		}
	}
	if len(lines) == 0 {
		return nil
	}
	return slices.Concat([]string{"", "Where to look first:"}, lines, []string{""}, s.rule)
}

// describeRule puts into words what the SQL spells with hashes and day numbers.
func describeRule(ranking selection) []string {
	if ranking.Source == nil || len(ranking.Rule.Key) == 0 {
		return nil
	}
	const mostNamed = 8
	columns := "The key is " + strings.Join(ranking.Rule.Key, " + ") + "."
	if delivery := ranking.Rule.DeliveryColumns; len(delivery) > 0 {
		columns += " The payload leaves out " + words.List(delivery, mostNamed) + "."
	}
	lines := []string{columns}
	var spans []string
	for _, span := range ranking.scope.Read.Days {
		spans = append(spans, span.describe()...)
	}
	if len(spans) > 0 && !ranking.scope.Read.Days.isAll() {
		lines = append(lines, "It ranks only the rows of "+words.List(spans, mostNamed)+".")
	}
	return lines
}

// describe gives the days' dates, and the numbers that the SQL has for them.
func (s Span) describe() (parts []string) {
	if s.From == Undated {
		parts, s.From = []string{"no date"}, FirstDay
	}
	days := audit.Range{From: &s.From, To: &s.To}
	switch {
	case s.From == s.To:
		parts = append(parts, fmt.Sprintf("%s (day %d)", s.From, int(s.From)))
	case s.From < s.To:
		parts = append(parts, fmt.Sprintf("%s (days %d to %d)", days, int(s.From), int(s.To)))
	}
	return parts
}
