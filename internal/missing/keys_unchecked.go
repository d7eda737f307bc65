package missing

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// addUnchecked names the rows that could not be compared. Those of the other source are listed as skipped too,
// since the table's own audit may have a finding of the same code.
func (c *comparison) addUnchecked(found *Found) {
	// count returns how many rows of a side a finding is about, and a sentence on them.
	add := func(finding audit.Finding, count func(*keySide) (int64, string)) {
		for _, side := range c.sides() {
			rows, sentence := count(side)
			if rows == 0 {
				continue
			}
			finding.Count += rows
			finding.Message = sentences(finding.Message, sentence)
			if side == c.theirs {
				found.Skipped = append(found.Skipped, audit.Skip{Check: "missing", Reason: strings.TrimSuffix(sentence, ".")})
			}
		}
		if finding.Count > 0 {
			found.Findings = append(found.Findings, finding)
		}
	}
	add(audit.Finding{Code: "no_key", Severity: audit.SeverityError,
		Advice: "Name the columns that identify an event with --key and --against-key."}, (*keySide).allKeyless)
	add(audit.Finding{Code: "keyless_rows", Severity: audit.SeverityWarning,
		Advice: "Find the writer that leaves the key empty."}, (*keySide).someKeyless)
	add(audit.Finding{Code: "undated_rows", Severity: audit.SeverityWarning,
		Advice: "Compare the whole of both:", Args: onEveryDay(c.Command)}, (*keySide).undatedRows)
	add(unreadFinding(), (*keySide).unreadFiles)
	if c.theirs.dueKeys == 0 || len(c.theirs.unread()) > 0 {
		found.Unsettled = c.Days
	}
	if len(c.Days) > 0 && c.theirs.dueKeys == 0 && (c.theirs.keyless == 0 || c.theirs.tooNew > 0) {
		found.Findings = append(found.Findings, c.noRowsFinding())
	}
}

func (s *keySide) allKeyless() (int64, string) {
	if s.keyless < s.allRows {
		return 0, ""
	}
	return s.keyless, fmt.Sprintf("The key %s is empty in all %s, so none of them could be compared.", s.keyName(), words.Rows(s.keyless))
}

func (s *keySide) someKeyless() (int64, string) {
	if s.keyless == s.allRows {
		return 0, ""
	}
	return s.keyless, fmt.Sprintf("%s no %s, and could not be compared.", words.Count(s.keyless, "row has", "rows have"), s.keyName())
}

func (s *keySide) undatedRows() (int64, string) {
	return s.undatedOutside, fmt.Sprintf("%s an empty or unreadable %s in %s. Such a row may belong in the range, and was not checked.",
		words.Count(s.undatedOutside, "row has", "rows have"), s.Source.Rule.TimeColumn, s.Name)
}

// noRowsFinding keeps a comparison with nothing from passing for a clean one.
func (c *comparison) noRowsFinding() audit.Finding {
	finding := audit.Finding{Code: "no_rows", Severity: audit.SeverityWarning,
		Message: "There are no rows in " + c.within(c.theirs) + ", so nothing could be found missing.",
		Advice:  "Check that --against and --against-table name the right table."}
	switch {
	case c.theirs.tooNew > 0:
		finding.Message = "Every row of " + c.within(c.theirs) + " is newer than --grace, so nothing could be found missing yet."
		finding.Advice = "Check again later. If their times lie in the future, check --tz and --time-format."
	case !c.Days.Contains(sqlgen.Undated):
		finding.Advice = "Check that it is the right table and time column, or compare the whole of both:"
		finding.Args = onEveryDay(c.Command)
	}
	return finding
}

// onEveryDay returns a command with no range, not even a default one.
func onEveryDay(command []string) []string {
	command = slices.Clone(command)
	for _, flag := range []string{"--from", "--to"} {
		if at := slices.Index(command, flag); at >= 0 {
			command = slices.Delete(command, at, at+2)
		}
	}
	return append(command, "--all")
}

// keyNotes say what was compared, and how.
func (c *comparison) keyNotes() []string {
	notes := []string{fmt.Sprintf("Compared %s of %s with %s of %s.",
		words.Count(c.ours.dueKeys, "key", "keys"), c.ours.Name, words.Number(c.theirs.dueKeys), c.theirs.Name)}
	for _, side := range c.sides() {
		undated := side.rows[sqlgen.Undated]
		switch {
		case side.Source.Rule.TimeColumn == "":
			notes = append(notes, side.noteNoTime(c.timeFlag(side)))
		case undated > 0:
			notes = append(notes, fmt.Sprintf("%s an empty or unreadable %s in %s. Such rows are compared, on no day and with no --grace.",
				words.Count(undated, "row has", "rows have"), side.Source.Rule.TimeColumn, side.Name))
		}
		if side.tooNew > 0 {
			notes = append(notes, fmt.Sprintf("%s of %s may be later than %s, and so still on the way (--grace). Such rows are not looked for.",
				words.Rows(side.tooNew), side.Name, words.Minute(c.Now.Add(-c.Grace))))
		}
	}
	others := c.theirs.Source.KeyParts()
	for i, part := range c.ours.Source.KeyParts() {
		other := others[i]
		switch {
		case part.IsComparedAsTime(other):
			notes = append(notes, fmt.Sprintf("The key's %s was compared as a time, to the microsecond. One with no zone was taken to be in %s.",
				part.Name, c.Now.Location()))
		case !part.IsSpelledLike(other) && (hasOwnText(part) || hasOwnText(other)):
			notes = append(notes, fmt.Sprintf("The key's %s is %s in %s and %s in %s. They were compared as text, "+
				"which may differ for one value.", part.Name, part.Type, c.ours.Name, other.Type, c.theirs.Name))
		}
	}
	return notes
}

// hasOwnText reports a type that each engine writes in its own way, such as bytes or a struct.
func hasOwnText(part sqlgen.KeyPart) bool { return part.Kind == sqlgen.KindOther && !part.IsUUID() }

func (c *comparison) timeFlag(side *keySide) string {
	if side == c.theirs {
		return "--against-time-column"
	}
	return "--time-column"
}
