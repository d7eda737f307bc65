package missing

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/discover/loader"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/kafka"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// namedRanges is how many ranges a sentence names.
const namedRanges = 3

func spellNumbers(n int64) string { return words.Count(n, "number", "numbers") }

func (c *sequenceCheck) gapsFinding(holes int64) audit.Finding {
	missing := c.found.Missing
	finding := audit.Finding{Code: "sequence_gaps", Severity: audit.SeverityWarning, Count: missing.Rows, Days: datedDays(c.found.Lacking)}
	finding.Message = fmt.Sprintf("%s skips %s, in %s: %s. A hole need not be a loss: ",
		missing.SequenceColumn, spellNumbers(missing.Rows), words.Count(holes, "hole", "holes"), c.spellRanges(missing.Ranges, holes))
	if loader.IsOffsetName(missing.SequenceColumn) {
		topic := c.topicNamed()
		if !kafka.IsTopicName(topic) {
			topic = kafka.AnyTopic
		}
		finding.Message += "Kafka's transaction markers, aborted records and compaction leave holes too, as do rows that were removed as copies."
		finding.Advice = "Replay nothing yet. Ask the broker which of these offsets hold a record, with its address filled in:"
		finding.Args = slices.Concat(c.Command, []string{"--against", kafka.Address{Brokers: []string{kafka.AnyBroker}, Topic: topic}.String()})
		return finding
	}
	finding.Message += "a rolled-back insert or a deleted row leaves one, as do Kafka's transaction markers, aborted records and compaction."
	finding.Advice = "Look these numbers up in the system that issued them. For Kafka's offsets, --against kafka://HOST:9092/TOPIC does that."
	return c.withList(finding)
}

// withList ends a finding's advice with where to find every number.
func (c *sequenceCheck) withList(finding audit.Finding) audit.Finding {
	if c.ListPath != "" {
		finding.Advice += " They are all listed in " + c.ListPath + "."
		return finding
	}
	finding.Advice += " To list them all:"
	finding.Args = slices.Concat(c.Command, []string{"--missing-file", safefile.FreeName("missing.csv")})
	return finding
}

// spellRanges names the largest of some ranges, of which there are so many in all. Numbers have no commas, so that they can be pasted.
func (c *sequenceCheck) spellRanges(ranges []audit.MissingRange, all int64) string {
	largest := slices.SortedStableFunc(slices.Values(ranges), largestFirst)
	var parts []string
	for _, r := range largest[:min(len(largest), namedRanges)] {
		parts = append(parts, c.spellRange(r))
	}
	if all == 1 {
		return parts[0] + c.spellTimes(largest[0])
	}
	if rest := all - int64(len(parts)); rest > 0 {
		parts = append(parts, "and "+words.Number(rest)+" more")
	}
	return strings.Join(parts, "; ")
}

func largestFirst(a, b audit.MissingRange) int { return cmp.Compare(b.To-b.From, a.To-a.From) }

func (c *sequenceCheck) spellRange(r audit.MissingRange) string {
	text := fmt.Sprint(r.From)
	if r.To > r.From {
		text += fmt.Sprint(" to ", r.To)
	}
	var values []string
	for _, name := range c.found.Missing.SequenceBy {
		if !loader.IsTopicName(name) || c.topicNamed() == "" {
			values = append(values, fmt.Sprintf("%s %.60s", name[strings.LastIndex(name, ".")+1:], r.By[name]))
		}
	}
	if len(values) > 0 {
		text += " in " + strings.Join(values, ", ")
	}
	return text
}

func (c *sequenceCheck) spellTimes(r audit.MissingRange) string {
	if r.TimeBefore.IsZero() || r.TimeAfter.IsZero() {
		return ""
	}
	before, after := words.Minute(r.TimeBefore.In(c.Now.Location())), words.Minute(r.TimeAfter.In(c.Now.Location()))
	if before == after {
		return " (at " + before + ")"
	}
	return " (between rows of " + before + " and " + after + ")"
}

// noteUncheckedRows names what the verdict does not cover.
func (c *sequenceCheck) noteUncheckedRows() {
	s, rule := c.survey, c.table.Source.Rule
	add := func(finding audit.Finding) {
		finding.Severity = audit.SeverityWarning
		c.found.Findings = append(c.found.Findings, finding)
	}
	if s.unnumbered > 0 {
		add(audit.Finding{Code: "unnumbered_rows", Count: s.unnumbered,
			Message: fmt.Sprintf("%s %s%s. Such a row has no place in the sequence, so it may be one that seems to be missing.",
				words.Count(s.unnumbered, "row lacks", "rows lack"), c.whatNumbersRow(), c.suchAsUnreadable()),
			Advice: "Find out what writes these rows before you replay anything, as a replay would write them again."})
	}
	if files, sentence := c.table.unreadFiles(); files > 0 {
		finding := unreadFinding()
		finding.Count, finding.Message = files, sentence
		add(finding)
	}
	if rule.TimeColumn == "" {
		c.found.Notes = append(c.found.Notes, c.table.noteNoTime("--time-column"))
	}
	if s.inRange == 0 && len(c.Days) > 0 {
		c.found.Unsettled = c.Days
		add(audit.Finding{Code: "no_rows", Message: "There are no rows to check.", Advice: "Check the source and the range."})
	}
	if s.undated > 0 && !c.Days.Contains(sqlgen.Undated) {
		reason := fmt.Sprintf("%s no time, and a hole between two such rows is in no range; --all includes it",
			words.Count(s.undated, "row has", "rows have"))
		c.found.Skipped = append(c.found.Skipped, audit.Skip{Check: "missing", Reason: reason})
	}
	if rule.Where != "" && c.found.Missing.Rows > 0 {
		c.note("A row that --where leaves out counts as missing, so the condition should keep or drop whole counters.")
	}
}

func (c *sequenceCheck) whatNumbersRow() string {
	text := "a whole number in " + c.sql.Column.Name
	if by := c.found.Missing.SequenceBy; len(by) > 0 {
		text += " with a value in " + words.List(by, len(by))
	}
	return text
}

func (c *sequenceCheck) suchAsUnreadable() string {
	if c.survey.unreadable == "" {
		return ""
	}
	return fmt.Sprintf(" (one holds %.40q)", c.survey.unreadable)
}
