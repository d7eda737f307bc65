package audit

import (
	"cmp"
	"fmt"
	"maps"
	"regexp"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/words"
)

// manyRows is the fewest expected rows at which an empty day is not plausibly chance.
const manyRows = 10

// findings lists what needs attention, errors first.
func (t Table) findings(in Input, checks Checks) []Finding {
	found := []Finding{}
	add := func(count int64, applies bool, finding func() Finding) {
		if applies {
			found = append(found, finding())
			found[len(found)-1].Count = count
		}
	}
	addDays := func(wanted func(Day) bool, finding func([]Day) Finding) {
		days := t.daysWhere(wanted)
		add(int64(len(days)), len(days) > 0, func() Finding {
			f := finding(days)
			f.Days = datesOf(days)
			return f
		})
	}
	n := t.Totals
	keyed := checks != VolumeOnly && n.Rows > 0

	add(n.Copies, n.Copies > 0, func() Finding { return t.copiesFinding(in) })
	add(n.ConflictingKeys, keyed && n.ConflictingKeys > 0, t.conflictsFinding)
	add(n.Rows, keyed && n.KeylessRows == n.Rows, t.noKeyFinding)
	addDays(Day.isSilent, silentFinding)
	add(n.HotKeys, keyed && n.HotKeys > 0, t.hotKeyFinding)
	add(n.UnmatchedRetractions, keyed && n.UnmatchedRetractions > 0, t.unmatchedFinding)
	addDays(func(d Day) bool { return d.ExplainedBy == ByRekeyed }, t.rekeyedFinding)
	addDays(func(d Day) bool { return d.Volume == VolumeHigh && d.ExplainedBy != ByCopies }, highFinding)
	addDays(func(d Day) bool { return d.Volume == VolumeLow && !d.isSilent() }, lowFinding)
	add(n.KeylessRows, keyed && n.KeylessRows > 0 && n.KeylessRows < n.Rows, t.keylessFinding)
	add(n.UndatedRows, n.UndatedRows > 0, t.undatedFinding)
	if t.Lateness != nil && t.Lateness.DroppedRows != nil {
		add(*t.Lateness.DroppedRows, *t.Lateness.DroppedRows > 0, t.tooLateFinding)
	}
	add(0, n.Rows == 0, t.noRowsFinding)
	add(0, n.Rows > 0 && len(t.Key) == 0 && t.Baseline == "", uncheckedFinding)
	return found
}

func (d Day) isSilent() bool { return d.Volume == VolumeLow && d.Rows == 0 && *d.Expected >= manyRows }

func (t Table) daysWhere(wanted func(Day) bool) []Day {
	return slices.DeleteFunc(slices.Clone(t.Days), func(d Day) bool { return !wanted(d) })
}

func newFinding(code string, severity Severity, message, advice, command string) Finding {
	return Finding{Code: code, Severity: severity, Message: message, NextStep: words.NextStep(advice, command), Command: command}
}

func (t Table) copiesFinding(in Input) Finding {
	message := fmt.Sprintf("%s in %s (%s)", words.Copies(t.Totals.Copies), words.Rows(t.Totals.Rows),
		words.Percent(float64(t.Totals.Copies), float64(t.Totals.Rows)))
	if days := t.daysWhere(func(d Day) bool { return d.Copies > 0 }); len(days) > 0 {
		message += ", on " + listDays(days)
	}
	message += "."
	if explained := t.daysWhere(func(d Day) bool { return d.ExplainedBy == ByCopies }); len(explained) > 0 {
		message += fmt.Sprintf(" Copies explain %s.", words.Count(int64(len(explained)), "high day", "high days"))
	}
	if convention.IsWholeRow(t.Key) {
		return newFinding("copies", SeverityError, message,
			"Identical rows with no id may be separate events, so they cannot be removed. Name an id with --key to repair them.", "")
	}
	if t.LooksLike.DiffColumn != "" {
		advice, command := t.suggestKind(t.differingNames())
		return newFinding("copies", SeverityError, message, advice, command)
	}
	return newFinding("copies", SeverityError, message, "Plan their removal, which changes nothing yet:", t.planCommand(in.CleanedFile, in.HistoryFlags))
}

// loaderColumn matches names that loaders commonly give to what they add. It only ever leads to a suggestion.
var loaderColumn = regexp.MustCompile(`(?i)^_|(^|[_ ])(load(ed)?|ingest(ed|ion)?|insert(ed)?|sync(ed)?|received|arriv(ed|al)|landed|etl|collector|extracted|emitted|imported|written|delivery_attempt|publish_time|message_id|batch_id|kafka)([_ ]|$)`)

// differingNames lists the columns in which conflicts differ, the commonest first.
func (t Table) differingNames() []string {
	return slices.SortedFunc(maps.Keys(t.DifferingColumns), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.DifferingColumns[b], t.DifferingColumns[a]), cmp.Compare(a, b))
	})
}

func (t Table) conflictsFinding() Finding {
	names := t.differingNames()
	counted := make([]string, len(names))
	for i, name := range names {
		counted[i] = fmt.Sprintf("%s (%s)", name, words.Number(t.DifferingColumns[name]))
	}
	what := "payload"
	if t.DiffColumn != "" {
		what = "live payload"
	} else if t.RevisionColumn != "" {
		what = "payload at one revision"
	}
	message := fmt.Sprintf("%s more than one %s, differing in %s. A default repair keeps every payload.",
		words.Count(t.Totals.ConflictingKeys, "key has", "keys have"), what, words.List(counted, 5))

	rerun := t
	rerun.DeliveryColumns = slices.Concat(t.DeliveryColumns, names)
	switch {
	case t.LooksLike != Resemblance{}:
		advice, command := t.suggestKind(names)
		return newFinding("conflicts", SeverityError, message, advice, command)
	case len(names) > 0 && !slices.ContainsFunc(names, func(name string) bool { return !loaderColumn.MatchString(name) }):
		return newFinding("conflicts", SeverityError, message,
			fmt.Sprintf("If the loader writes %s, these are copies. Audit again saying so:", words.List(names, 5)), rerun.command("audit"))
	case len(names) == 1 && names[0] != t.TimeColumn && t.DiffColumn+t.RevisionColumn == "":
		return newFinding("conflicts", SeverityError, message,
			fmt.Sprintf("If %s is part of the event, these are collisions or revisions. Only if the loader writes it, audit again with %s. To see the keys:",
				names[0], words.Command("--delivery-columns", columnList(rerun.DeliveryColumns))), t.command("audit duplicates", "--samples", "20"))
	}
	return newFinding("conflicts", SeverityError, message,
		"Check that --key identifies an event, and name any column that the loader writes with --delivery-columns. To see the keys:",
		t.command("audit duplicates", "--samples", "20"))
}

func (t Table) noKeyFinding() Finding {
	return newFinding("no_key", SeverityError,
		fmt.Sprintf("%s is empty in all %s, so nothing was checked for duplicates.", words.List(t.Key, 5), words.Rows(t.Totals.Rows)),
		"Name the columns that identify an event with --key.", "")
}

func (t Table) keylessFinding() Finding {
	return newFinding("keyless_rows", SeverityWarning,
		fmt.Sprintf("%s no %s, and could not be checked for duplicates.", words.Count(t.Totals.KeylessRows, "row has", "rows have"), words.List(t.Key, 5)),
		"Find the writer that leaves the key empty. A repair never removes these rows.", "")
}

func (t Table) undatedFinding() Finding {
	return newFinding("undated_rows", SeverityWarning,
		fmt.Sprintf("%s an empty or unreadable %s, and so no day.", words.Count(t.Totals.UndatedRows, "row has", "rows have"), t.TimeColumn),
		"If the times are written in another way, give --time-format. An audit of a range leaves these rows out.", "")
}

func (t Table) noRowsFinding() Finding {
	if t.RequestedRange.IsWhole() {
		return newFinding("no_rows", SeverityWarning, "The table is empty: there are no rows to check.", "Check that this is the right source.", "")
	}
	whole := t
	whole.RequestedRange = Range{}
	return newFinding("no_rows", SeverityWarning, fmt.Sprintf("There are no rows to check in %s.", t.RequestedRange),
		"See which days have rows:", whole.command("audit volume", "--all"))
}

func uncheckedFinding() Finding {
	return newFinding("not_checked", SeverityWarning, "Nothing could be checked: there is too little history for a baseline, and no key.",
		"Give --expected-daily-rows N, or name the event id with --key.", "")
}

func silentFinding(days []Day) Finding {
	return newFinding("silent_day", SeverityError,
		fmt.Sprintf("No rows on %s, where about %s were expected.", listDays(days), words.Number(sumExpected(days))),
		"Check that the pipeline is running. Messages that wait longer than the subscription's retention are lost.", "")
}

func highFinding(days []Day) Finding {
	if days[0].ExplainedBy == "" {
		return newFinding("volume_high", SeverityWarning, "High on "+compareDays(days)+" Copies were not looked for.",
			"Name the event id with --key to learn whether copies or real traffic explain it.", "")
	}
	if slices.ContainsFunc(days, func(d Day) bool { return d.ExplainedBy == ByRekeyed }) {
		return newFinding("volume_high", SeverityWarning, "High on "+compareDays(days)+" Copies do not explain it.", "Payloads that repeat under new keys do. Volume alone never justifies deleting rows.", "")
	}
	return newFinding("volume_high", SeverityWarning, "High on "+compareDays(days)+" Copies do not explain it.",
		"It is real traffic, unless events were published again with new keys and new times. Volume alone never justifies deleting rows.", "")
}

func lowFinding(days []Day) Finding {
	return newFinding("volume_low", SeverityWarning, "Low on "+compareDays(days), "Look for a holiday, an outage upstream, or data that is still on its way.", "")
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
