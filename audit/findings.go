package audit

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// manyRows is the fewest expected rows at which an empty day is not plausibly chance.
const manyRows = 10

// findings lists what needs attention, the most telling first. Those of silence go before the lack of rows that they explain.
func (t Table) findings(in Input, checks Checks, silence []Finding) []Finding {
	found := []Finding{}
	// A finding is only worded if there is something to count.
	add := func(count int64, finding func() Finding) {
		if count > 0 {
			f := finding()
			f.Count = count
			found = append(found, f)
		}
	}
	addDays := func(wanted func(Day) bool, finding func([]Day) Finding) {
		if days := t.daysWhere(wanted); len(days) > 0 {
			f := finding(days)
			f.Count, f.Days = int64(len(days)), datesOf(days)
			found = append(found, f)
		}
	}
	// Of the counts of keys, an audit of volume reports only the copies.
	keys := t.Totals
	if checks == VolumeOnly || keys.Rows == 0 {
		keys = Totals{}
	}

	if in.KeyIsGuess {
		add(t.Totals.SurplusRows, func() Finding { return t.possibleCopiesFinding(in) })
	} else {
		add(t.Totals.Copies, func() Finding { return t.copiesFinding(in) })
		add(keys.ConflictingKeys, func() Finding { return t.conflictsFinding(in.Hints.Clues) })
	}
	if keys.KeylessRows == keys.Rows && !in.KeyIsGuess {
		add(keys.Rows, t.noKeyFinding)
	}
	addDays(Day.isSilent, silentFinding)
	add(keys.HotKeys, t.hotKeyFinding)
	add(keys.UnmatchedRetractions, t.unmatchedFinding)
	addDays(func(d Day) bool { return d.ExplainedBy == ByRekeyed }, func(days []Day) Finding { return t.rekeyedFinding(days, in.Hints.Clues) })
	addDays(func(d Day) bool { return d.Volume == VolumeHigh && d.ExplainedBy != ByCopies }, highFinding)
	addDays(func(d Day) bool { return d.Volume == VolumeLow && !d.isSilent() }, lowFinding)
	if in.Hints.Clues.GeneratedBy != "" && keys.DuplicatedKeys == 0 {
		add(keys.Rows, func() Finding { return t.generatedKeyFinding(in.Hints.Clues) })
	}
	add(int64(len(in.UnreadFiles)), func() Finding { return unreadFinding(in.UnreadFiles) })
	add(in.Hints.BufferedRows, func() Finding { return t.bufferedFinding(in.Hints.BufferedRows) })
	if keys.KeylessRows < keys.Rows || in.KeyIsGuess {
		add(keys.KeylessRows, t.keylessFinding)
	}
	add(t.Totals.UndatedRows, t.undatedFinding)
	add(in.UndatedOutside, func() Finding { return t.undatedOutsideFinding(in.UndatedOutside) })
	if t.Lateness != nil && t.Lateness.DroppedRows != nil {
		add(*t.Lateness.DroppedRows, t.tooLateFinding)
	}
	found = append(found, silence...)
	if t.Totals.Rows == 0 {
		found = append(found, t.noRowsFinding())
	} else if len(t.Key) == 0 && t.Baseline == "" {
		found = append(found, newWarning("not_checked", "Nothing could be checked: there is too little history for a baseline, and no key.",
			"Give --expected-daily-rows N, or name the event id with --key."))
	}
	return withinLimits(found, in.Hints.Limits)
}

func (d Day) isSilent() bool { return d.Volume == VolumeLow && d.Rows == 0 && *d.Expected >= manyRows }

func (t Table) daysWhere(wanted func(Day) bool) []Day {
	return slices.DeleteFunc(slices.Clone(t.Days), func(d Day) bool { return !wanted(d) })
}

// newError and newWarning take the arguments of the command that the advice leads to, if it leads to one.
func newError(code, message, advice string, args ...string) Finding {
	return Finding{Code: code, Severity: SeverityError, Message: message, Advice: advice, Args: args}
}

func newWarning(code, message, advice string, args ...string) Finding {
	return Finding{Code: code, Severity: SeverityWarning, Message: message, Advice: advice, Args: args}
}

// checkedRows spells the rows that a share is of. Where the run chose its own days, nobody would know that they are not the table's.
func checkedRows(in Input) string {
	if in.Selected == nil {
		return words.Rows(in.Totals.Rows)
	}
	return "the " + words.Rows(in.Totals.Rows) + " that this run checked"
}

func (t Table) copiesFinding(in Input) Finding {
	n := t.Totals
	message := fmt.Sprintf("%s in %s (%s)", words.Copies(n.Copies), checkedRows(in), words.Percent(n.Copies, n.Rows))
	if days := t.daysWhere(func(d Day) bool { return d.Copies > 0 }); len(days) > 0 {
		message += ", on " + listDays(days)
	}
	message += "."
	if explained := t.daysWhere(func(d Day) bool { return d.ExplainedBy == ByCopies }); len(explained) > 0 {
		message += fmt.Sprintf(" Copies explain %s.", words.Count(len(explained), "high day", "high days"))
	}
	advice, args := t.adviseOnCopies(in)
	return newError("copies", message, advice, args...)
}

func (t Table) noKeyFinding() Finding {
	return newError("no_key",
		fmt.Sprintf("%s is empty in all %s, so nothing was checked for duplicates.", words.List(t.Key, 5), words.Rows(t.Totals.Rows)),
		"Name the columns that identify an event with --key.")
}

func rowsHave(n int64) string { return words.Count(n, "row has", "rows have") }

func (t Table) keylessFinding() Finding {
	return newWarning("keyless_rows",
		rowsHave(t.Totals.KeylessRows)+" no "+words.List(t.Key, 5)+", and could not be checked for duplicates.",
		"Find the writer that leaves the key empty. A repair never removes these rows.")
}

func (t Table) undatedFinding() Finding {
	return newWarning("undated_rows", rowsHave(t.Totals.UndatedRows)+" an empty or unreadable "+t.TimeColumn+", and so no day.",
		"If the times are written in another way, give --time-format. An audit of a range leaves these rows out.")
}

func (t Table) undatedOutsideFinding(rows int64) Finding {
	return newWarning("undated_rows",
		rowsHave(rows)+" an empty or unreadable "+t.TimeColumn+". They may belong in the range, and were not checked.",
		"If the times are written in another way, give --time-format. Otherwise audit the whole table:",
		t.onEveryDay("audit")...)
}

// onEveryDay is a command with no range, not even a default one.
func (t Table) onEveryDay(verb string) []string {
	t.RequestedRange = Range{}
	if slices.Contains(t.flags, "--all") {
		return t.command(verb)
	}
	return t.command(verb, "--all")
}

func (t Table) bufferedFinding(rows int64) Finding {
	return newWarning("buffered_rows", fmt.Sprintf("About %s in the streaming buffer, on older days that would cost too much to find. "+
		"They were not checked, and a replay would look like this.", words.Count(rows, "row waits", "rows wait")),
		"A run with a ledger checks them once they have left the buffer. To check them now, price an audit of every day:",
		append(t.onEveryDay("audit"), "--dry-run")...)
}

func unreadFinding(paths []string) Finding {
	return newWarning("unread_files", fmt.Sprintf("%s not read, so any rows there were not checked: %s.",
		words.Count(len(paths), "file was", "files were"), words.List(paths, 3)),
		"Convert them to the kind of the other files or audit them on their own. To leave them out, name the others with a quoted pattern.")
}

func (t Table) noRowsFinding() Finding {
	if t.RequestedRange.IsWhole() {
		return newWarning("no_rows", "The table is empty: there are no rows to check.", "Check that this is the right source.")
	}
	return newWarning("no_rows", fmt.Sprintf("There are no rows to check in %s.", t.RequestedRange),
		"See which days have rows:", t.onEveryDay("audit volume")...)
}

func silentFinding(days []Day) Finding {
	return newError("silent_day",
		fmt.Sprintf("No rows on %s, where about %s were expected.", listDays(days), words.Number(sumExpected(days))),
		"Check that the pipeline is running. If it reads from a queue, messages that wait longer than the queue keeps them are lost.")
}

var highDayAdvice = map[Explanation]string{
	ByConflicts: "Keys with more than one payload explain %s.",
	ByRekeyed:   "Rows that repeat under new keys explain %s.",
	ByTraffic: "No repeated rows were found that explain %s. Either there were more events, or they were " +
		"published again with new keys and new times; the publisher's own count tells which.",
}

func highFinding(days []Day) Finding {
	message := "High on " + compareDays(days)
	if days[0].ExplainedBy == "" {
		return newWarning("volume_high", message+" Copies were not looked for.",
			"Name the event id with --key to learn whether copies explain it.")
	}
	var advice []string
	for _, by := range []Explanation{ByConflicts, ByRekeyed, ByTraffic} {
		explained := slices.DeleteFunc(slices.Clone(days), func(d Day) bool { return d.ExplainedBy != by })
		if len(explained) > 0 {
			advice = append(advice, fmt.Sprintf(highDayAdvice[by], listDays(explained)))
		}
	}
	advice = append(advice, "Volume alone never justifies deleting rows.")
	return newWarning("volume_high", message+" Copies do not explain it.", strings.Join(advice, " "))
}

func lowFinding(days []Day) Finding {
	return newWarning("volume_low", "Low on "+compareDays(days), "Look for a holiday, an outage upstream, or data that is still on its way.")
}

func compareDays(days []Day) string {
	var rows int64
	for _, day := range days {
		rows += day.Rows
	}
	return fmt.Sprintf("%s: %s where about %s were expected.", listDays(days), words.Rows(rows), words.Number(sumExpected(days)))
}

func sumExpected(days []Day) (sum int64) {
	for _, day := range days {
		sum += *day.Expected
	}
	return sum
}

func datesOf(days []Day) []Date {
	dates := make([]Date, len(days))
	for i, day := range days {
		dates[i] = day.Date
	}
	return dates
}

// listDays spells days as runs, naming only the latest few if there are many.
func listDays(days []Day) string {
	const limit = 3
	var spelled []string
	for _, run := range runs(datesOf(days)) {
		spelled = append(spelled, run.String())
	}
	if len(spelled) > limit {
		return fmt.Sprintf("%s, most recently %s", words.Days(len(days)), words.List(spelled[len(spelled)-limit:], limit))
	}
	return words.List(spelled, limit)
}
