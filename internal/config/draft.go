package config

import (
	"fmt"
	"io"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/discover"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Draft is a first configuration, for one table.
type Draft struct {
	Name, Source string
	discover.Proposal
	// Settings are the other flags to write.
	Settings       []Setting
	PasswordAdvice string
}

// Summary says the rule in a sentence.
func (d Draft) Summary() string {
	text := "The key is " + strings.Join(d.Rule.Key, " + ")
	if d.hasNoKey() {
		text = "No column looks like an event's id, so whole rows are compared"
	}
	if d.Rule.TimeColumn != "" {
		text += ", and the time is " + d.Rule.TimeColumn
	}
	if len(d.Rule.DeliveryColumns) > 0 {
		text += ". Copies may differ in " + words.List(d.Rule.DeliveryColumns, 8)
	}
	return text + "."
}

func (d Draft) hasNoKey() bool { return convention.IsWholeRow(d.Rule.Key) }

func (d Draft) unusedGenerated() []string {
	return slices.DeleteFunc(slices.Clone(d.Generated), func(name string) bool { return slices.Contains(d.Rule.Key, name) })
}

// drafter writes the lines of one table.
type drafter struct{ strings.Builder }

func (w *drafter) comment(text string) {
	line := "    #"
	for word := range strings.FieldsSeq(words.Plain(text)) {
		if len(line)+1+len(word) > 80 && line != "    #" {
			w.WriteString(line + "\n")
			line = "    #"
		}
		line += " " + word
	}
	w.WriteString(line + "\n")
}

func (w *drafter) set(key string, listed bool, values ...string) {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	if listed {
		fmt.Fprintf(w, "    %s: [%s]\n", key, strings.Join(quoted, ", "))
	} else {
		fmt.Fprintf(w, "    %s: %s\n", key, quoted[0])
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

// Write writes the file, with the settings that a scheduled run may want as comments.
func (d Draft) Write(out io.Writer) error {
	var w drafter
	fmt.Fprintf(&w, `# "unreplay audit" checks every table here, and "unreplay audit @NAME" one.
# A key is any flag, spelled with underscores. ${VAR} is read from the
# environment, and paths are from this file's folder.
version: %d

defaults:
  fail_on: error # or warning, or never

tables:
  - name: %s
`, Version, quote(d.Name))
	if d.PasswordAdvice != "" {
		w.comment(d.PasswordAdvice)
	}
	w.set(keySource, false, d.Source)
	for _, s := range d.Settings {
		w.set(s.Key, s.Listed, s.Values...)
	}
	d.writeRule(&w)
	w.WriteString("\n")
	for _, idea := range [][3]string{
		{"last", "7d", "Audit only the latest days. A replay onto older ones is then missed."},
		{"changed_since", "36h", "Or audit the days that have received rows, however old. It needs BigQuery, or an arrival column of times."},
		{"subscription", "my-subscription", "To learn the cause, name the pipeline: also job, region and project."},
		{keyRate, "0.1%", "Let a trickle of copies pass."},
	} {
		if !slices.ContainsFunc(d.Settings, func(s Setting) bool { return s.Key == idea[0] }) {
			w.comment(idea[2])
			fmt.Fprintf(&w, "    # %s: %s\n", idea[0], idea[1])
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
	_, err := io.WriteString(out, w.String())
	return err
}

func (d Draft) writeRule(w *drafter) {
	w.WriteString("\n")
	about := "What identifies an event."
	if d.hasNoKey() {
		about = "No column looks like an event's id. This counts identical rows, which cannot be repaired; name the id if there is one."
	}
	if len(d.Rejected) > 0 {
		about += fmt.Sprintf(" Not %s: too often empty, or shared by different rows.", strings.Join(d.Rejected, ", nor "))
	}
	if generated := d.unusedGenerated(); len(generated) > 0 {
		about += fmt.Sprintf(" Not %s: made anew for each row, so it could never repeat.", strings.Join(generated, ", nor "))
	}
	w.comment(about + " Tried: " + d.Trial)
	w.set("key", true, d.Rule.Key...)
	if column := d.LooksLike.DiffColumn; column != "" {
		w.comment("If 1 adds a row and -1 retracts it, set this, and arrival_column to what orders the changes.")
		fmt.Fprintf(w, "    # diff_column: %s\n", quote(column))
	} else if column := d.LooksLike.RevisionColumn; column != "" {
		w.comment("If each row replaces the last of its key, set this.")
		fmt.Fprintf(w, "    # revision_column: %s\n", quote(column))
	}
	if d.Rule.TimeColumn == "" {
		w.comment("No column looks like a time. Without one, rows a day are not checked.")
		w.WriteString("    # time_column: created_at\n")
	} else {
		w.comment("When it happened. Days are cut in UTC, unless you set tz.")
		w.set("time_column", false, d.Rule.TimeColumn)
	}
	loader := "the loader"
	if len(d.Loaders) > 0 {
		loader = words.List(d.Loaders, len(d.Loaders))
	}
	w.comment(fmt.Sprintf("What %s writes, which may differ between copies. A repair takes rows that differ only in these for one event.", loader))
	if len(d.Withheld) > 0 {
		w.comment(fmt.Sprintf("It may write %s, but rows that differ only there could be separate events, versions or snapshots. "+
			"Make sure that the key identifies an event before you name them.", words.List(d.Withheld, 8)))
	}
	if len(d.Rule.DeliveryColumns) == 0 {
		w.WriteString("    # delivery_columns: [batch_id]\n    # arrival_column: loaded_at\n")
		return
	}
	if w.set("delivery_columns", true, d.Rule.DeliveryColumns...); d.Rule.ArrivalColumn != "" {
		w.comment("The one of those that says when a row landed.")
		w.set("arrival_column", false, d.Rule.ArrivalColumn)
	}
}
