package missing

import (
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words what every check says of the rows that a side has, and that it could not see.

func unreadFinding() audit.Finding {
	return audit.Finding{Code: "unread_files", Severity: audit.SeverityWarning,
		Advice: "Convert them to the kind of the other files. To leave them out, name the others with a quoted pattern."}
}

func (s Side) unread() []string {
	if files, ok := s.Reader.(engine.Incomplete); ok {
		return files.Unread()
	}
	return nil
}

// unreadFiles counts the files that were not read, and names them in a sentence.
func (s Side) unreadFiles() (int64, string) {
	paths := s.unread()
	return int64(len(paths)), fmt.Sprintf("In %s, %s not read, so any rows there were not checked: %s.",
		s.Name, words.Count(len(paths), "file was", "files were"), words.List(paths, 3))
}

// mayHaveThem warns that what seems lost may be among the table's unseen rows, of which some have no key or no offset.
// It is empty if every row was seen.
func (s Side) mayHaveThem(nameless int64, name string) string {
	var places []string
	if len(s.unread()) > 0 {
		places = append(places, "in a file that was not read")
	}
	if nameless > 0 {
		places = append(places, fmt.Sprintf("in the %s with no %s", words.Rows(nameless), name))
	}
	if s.Source.Rule.Where != "" {
		places = append(places, "in rows that --where leaves out")
	}
	if len(places) == 0 {
		return ""
	}
	return "The table may have some of them after all, " + strings.Join(places, " or ") + ". Rule that out before you load any."
}

// noteNoTime says what a check does without a time column, and names the flag that would give it one.
func (s Side) noteNoTime(flag string) string {
	return fmt.Sprintf("No time column is named for %s, so all its rows were checked, on no day and with no --grace. "+
		"If it has one, name it with %s.", s.Name, flag)
}
