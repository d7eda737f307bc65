package missing

import (
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// found words the result of a finished comparison.
func (c *comparison) found() Found {
	lacking, extra := c.theirs.lone, c.ours.lone
	found := Found{Missing: audit.Missing{Rows: lacking.count, ExtraRows: extra.count}, Rows: c.ours.rows, Lacking: lacking.byDay}
	if lacking.count > 0 {
		found.Findings = append(found.Findings, c.missingFinding())
	}
	c.addUnchecked(&found)
	if extra.count > 0 {
		found.Findings = append(found.Findings, c.extraFinding())
	}
	found.Notes = c.keyNotes()
	return found
}

// loneFinding counts a side's lone keys, and lists their days if they all have one.
func loneFinding(code string, severity audit.Severity, lone loneKeys) audit.Finding {
	return audit.Finding{Code: code, Severity: severity, Count: lone.count, Days: datedDays(lone.byDay)}
}

func (c *comparison) missingFinding() audit.Finding {
	lone := c.theirs.lone
	all := max(c.theirs.dueKeys, lone.count) // Keys may have been written since they were counted.
	finding := loneFinding("missing_rows", audit.SeverityError, lone)
	finding.Message = sentences(
		fmt.Sprintf("%s missing, of the %s that %s has (%s)%s.", words.Count(lone.count, "key is", "keys are"), words.Number(all),
			c.theirs.Name, words.Percent(lone.count, all), onDays(lone.byDay)),
		c.spellingDoubt(c.theirs, c.ours), c.beyondEnds(c.theirs, c.ours), c.searchLimit(c.ours))

	var caution string
	switch {
	case lone.doubtful > 0:
		caution = "Do not load a key that is only spelled otherwise, as its event would then be there twice. " +
			"If the spellings mean the same, compare a view or an export that writes them alike."
	case c.ours.allRows == 0:
		caution = "There are no rows at all in " + c.within(c.ours) + ", so first check that it is the right table."
	case c.sharesNoKey():
		caution = fmt.Sprintf("The two have no key in common, so first check that they are the right tables, "+
			"and that %s and %s hold the same ids.", c.ours.keyName(), c.theirs.keyName())
	}
	caution = sentences(caution, c.ours.mayHaveThem(c.ours.keyless, "key"), c.mayYetArrive())
	finding.Args = c.Command
	if c.ListPath != "" {
		finding.Advice = sentences(caution, fmt.Sprintf("The keys are in %s. Load only the lost rows again, "+
			"as a replay of their whole days would write copies, and then check again:", c.ListPath))
		return finding
	}
	finding.Advice = sentences(caution, "Load only the lost rows again, as a replay of their whole days would write copies. List their keys:")
	finding.Args = slices.Concat(c.Command, []string{"--missing-file", safefile.FreeName("missing-keys.csv")})
	return finding
}

// mayYetArrive is empty unless the pipeline may still bring some of the missing keys.
func (c *comparison) mayYetArrive() string {
	const wait = "compare again before you load any, as a row that is loaded by hand and then arrives is a copy."
	switch {
	case c.theirs.lone.later > 0:
		return "If the pipeline is only behind, let it catch up and " + wait
	case c.theirs.lone.byDay[sqlgen.Undated] > 0:
		return "Keys with no time get no --grace, so if the pipeline is running, " + wait
	}
	return ""
}

func (c *comparison) extraFinding() audit.Finding {
	lone := c.ours.lone
	finding := loneFinding("extra_rows", audit.SeverityWarning, lone)
	finding.Message = sentences(
		fmt.Sprintf("%s in the table and not in %s%s.", words.Count(lone.count, "key is", "keys are"), c.theirs.Name, onDays(lone.byDay)),
		c.spellingDoubt(c.ours, c.theirs), c.beyondEnds(c.ours, c.theirs), c.searchLimit(c.theirs))
	finding.Advice = fmt.Sprintf("Do not delete them for this alone: %s may have lost, deleted or expired them, or they came from elsewhere. "+
		"To list them, swap the two sources and add --missing-file.", c.theirs.Name)
	return finding
}

func (c *comparison) sharesNoKey() bool {
	return c.ours.dueKeys > 0 && c.theirs.lone.count >= c.theirs.dueKeys && c.ours.lone.count >= c.ours.dueKeys
}

func (s *keySide) keyName() string {
	return words.List(s.Source.Rule.Key, 5) + " in " + s.Name
}

// within names the rows of a side that were compared.
func (c *comparison) within(side *keySide) string {
	if c.Days.Contains(sqlgen.Undated) {
		return side.Name
	}
	return side.Name + " on the days that were compared"
}

// spellingDoubt is empty unless some of a side's lone keys may be the other's.
func (c *comparison) spellingDoubt(side, other *keySide) string {
	lone := side.lone
	if lone.doubtful == 0 {
		return ""
	}
	return fmt.Sprintf("%s only in spelling from a key of %s, and may or may not be the same: one has the shape %s in %s and %s in %s.",
		share(lone.doubtful, lone.count, "differs", "differ"), other.Name,
		c.shape(lone.example.written()), side.Name, c.shape(lone.twin.written()), other.Name)
}

// beyondEnds is empty unless some of a side's lone keys are from a time that the other does not cover.
func (c *comparison) beyondEnds(side, other *keySide) string {
	lone := side.lone
	minute := func(t time.Time) string { return words.Minute(t.In(c.Now.Location())) }
	var later, earlier string
	if lone.later > 0 {
		later = fmt.Sprintf("%s later than the last row of %s, at %s: either that has fallen behind, "+
			"or it is an earlier export, and --to leaves the later days out.",
			share(lone.later, lone.count, "is", "are"), c.within(other), minute(other.last))
	}
	if lone.earlier > 0 {
		earlier = fmt.Sprintf("%s earlier than the first row of %s, at %s: if that keeps less history, --from leaves the earlier days out.",
			share(lone.earlier, lone.count, "is", "are"), c.within(other), minute(other.first))
	}
	return sentences(later, earlier)
}

func (c *comparison) searchLimit(side *keySide) string {
	if c.isSearchedWhole(side) {
		return ""
	}
	return fmt.Sprintf("As %s is billed, it was searched only %s beyond the range; --all searches all of it.",
		side.Name, words.Days(convention.DefaultLookbackDays))
}

// share starts a sentence about some of the keys that were just counted, and ends with its verb.
func share(some, all int64, one, many string) string {
	switch {
	case all == 1:
		return "It " + one
	case some == all:
		return "They all " + many
	case some == 1:
		return "1 of them " + one
	}
	return words.Number(some) + " of them " + many
}

func sentences(each ...string) string {
	return strings.Join(slices.DeleteFunc(each, func(sentence string) bool { return sentence == "" }), " ")
}

// onDays ends a sentence with the days of some keys, or the latest few if there are many.
func onDays(byDay map[audit.Date]int64) string {
	const limit = 3
	days := sqlgen.DaysAt(slices.Collect(maps.Keys(byDay))...)
	var runs []string
	for _, run := range days.Ranges() {
		runs = append(runs, run.String())
	}
	if len(runs) == 0 {
		return ""
	}
	text := words.List(runs, limit)
	undated := byDay[sqlgen.Undated]
	if len(runs) > limit {
		text = fmt.Sprintf("%s, most recently %s", words.Days(len(byDay)-int(min(undated, 1))), words.List(runs[len(runs)-limit:], limit))
	}
	if undated > 0 {
		text += fmt.Sprintf(", but for %s with no time", words.Number(undated))
	}
	return ", on " + text
}
