package config

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Draft is a first configuration.
type Draft struct {
	// Source, if set, is that of every table. Defaults are the other settings that they share.
	Source         string
	Defaults       []Setting
	PasswordAdvice string
	Tables         []DraftTable
}

// DraftTable is a table and the rule that was inferred for it.
type DraftTable struct {
	Name, Source string
	// Settings are the flags to write, besides the rule.
	Settings []Setting
	// Audit has the rule and its evidence.
	Audit audit.Table
	// Trial says what an audit made of the rule.
	Trial string
	// LeftOut, if set, says why the table is written as a comment.
	LeftOut string
}

// Summary says the rule in a sentence.
func (t DraftTable) Summary() string {
	rule := t.Audit.Rule
	text := "The key is " + strings.Join(rule.Key, " + ")
	if convention.IsWholeRow(rule.Key) {
		text = "No column looks like an event's id, so whole rows are compared"
	}
	if rule.TimeColumn != "" {
		text += ", and the time is " + rule.TimeColumn
	}
	if len(rule.DeliveryColumns) > 0 {
		text += ". Copies may differ in " + words.List(rule.DeliveryColumns, 8)
	}
	return text + "."
}

// drafter writes lines, each after an indent.
type drafter struct {
	strings.Builder
	indent string
}

func (w *drafter) line(text string) { w.WriteString(w.indent + text + "\n") }

func (w *drafter) comment(text string) {
	line := "#"
	for word := range strings.FieldsSeq(words.Plain(text)) {
		if len(w.indent+line+word) >= 80 && line != "#" {
			w.line(line)
			line = "#"
		}
		line += " " + word
	}
	w.line(line)
}

func (w *drafter) set(key, value string) {
	if value != "" {
		w.line(key + ": " + quote(value))
	}
}

func (w *drafter) list(key string, values []string) {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	if len(values) > 0 {
		w.line(key + ": [" + strings.Join(quoted, ", ") + "]")
	}
}

func (w *drafter) setAll(settings []Setting) {
	for _, s := range settings {
		if s.Listed {
			w.list(s.Key, s.Values)
		} else {
			w.set(s.Key, s.Values[0])
		}
	}
}

var (
	bare = regexp.MustCompile(`^[\w/][\w./-]*$`)
	// typedWord is what some YAML reader would not take for text.
	typedWord = regexp.MustCompile(`(?i)^(null|yes|no|on|off|y|n|0\w+)$`)
)

// quote spells a value so that it reads back as it is. Go's escapes are all YAML's too.
func quote(value string) string {
	if bare.MatchString(value) && !typedWord.MatchString(value) {
		return value
	}
	return strconv.Quote(strings.ReplaceAll(value, "${", "$${"))
}

// Write writes the file, with the evidence and the settings that a scheduled run may want as comments.
func (d Draft) Write(out io.Writer) error {
	var w drafter
	w.comment(`"unreplay audit" checks every table here, and "unreplay audit @NAME" one. A key is any flag, spelled with underscores. ` +
		"${VAR} is read from the environment, and paths are from this file's folder.")
	w.comment("The key identifies an event, and the loader writes the delivery columns: " +
		"a repair takes rows that differ only in those for one event, so check both.")
	fmt.Fprintf(&w, "version: %d\n\ndefaults:\n", Version)
	w.indent = "  "
	if d.Source != "" && d.PasswordAdvice != "" {
		w.comment(d.PasswordAdvice)
	}
	w.set(keySource, d.Source)
	w.setAll(d.Defaults)
	if !hasKey(d.Defaults, "fail_on") {
		w.line("fail_on: error # or warning, or never")
	}
	w.WriteString("\ntables:")
	for _, table := range d.Tables {
		w.WriteString("\n")
		d.writeTable(&w, table)
	}
	w.WriteString("\n")
	w.indent = "    "
	d.writeIdeas(&w)
	_, err := io.WriteString(out, w.String())
	return err
}

func (d Draft) writeTable(w *drafter, t DraftTable) {
	w.indent = "  "
	if t.LeftOut != "" {
		w.comment(fmt.Sprintf("%s is left out: %s", t.Name, t.LeftOut))
		w.indent += "# "
	}
	w.set("- "+keyName, t.Name)
	w.indent += "  "
	if t.Source != "" && d.PasswordAdvice != "" {
		w.comment(d.PasswordAdvice)
	}
	w.set(keySource, t.Source)
	w.setAll(t.Settings)
	if t.LeftOut != "" {
		return
	}
	rule := t.Audit.Rule
	w.comment(strings.Join(t.Audit.Inferred.Evidence, " ") + " " + t.Trial)
	w.list("key", rule.Key)
	w.set("time_column", rule.TimeColumn)
	w.list("delivery_columns", rule.DeliveryColumns)
	w.set("arrival_column", rule.ArrivalColumn)
	w.set("where", rule.Where)
	if column := t.Audit.LooksLike.DiffColumn; column != "" {
		w.comment("If 1 adds a row and -1 retracts it, set this, and arrival_column to what orders the changes.")
		w.set("# diff_column", column)
	}
	if t.Audit.Inferred.Confidence == audit.ConfidenceLow {
		w.comment("The key is a guess, so its repeats are only a warning and cannot be repaired. Remove this once you are sure of it.")
		w.set("confidence", string(audit.ConfidenceLow))
	}
}

func (d Draft) writeIdeas(w *drafter) {
	given := slices.Concat(d.Defaults, d.Tables[0].Settings)
	for _, idea := range []struct{ key, value, about string }{
		{"last", "7d", "Audit only the latest days. A replay onto older ones is then missed."},
		{"changed_since", "36h", "Or audit the days that have received rows, however old. It needs BigQuery, or an arrival column of times."},
		{"subscription", "my-subscription", "To learn the cause, name the pipeline: also job, region and project."},
		{keyRate, "0.1%", "Let a trickle of copies pass."},
	} {
		if !hasKey(given, idea.key) {
			w.comment(idea.about)
			w.line("# " + idea.key + ": " + idea.value)
		}
	}
	w.comment("A known finding stays visible, and fails again if it grows or expires.")
	w.WriteString(`    # accept:
    #   - code: copies
    #     from: 2026-01-05
    #     to: 2026-01-06
    #     max: 1200
    #     reason: the repair is planned
    #     expires: 2026-02-01
`)
}
