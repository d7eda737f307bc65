package audit

import (
	"cmp"
	"fmt"
	"maps"
	"slices"

	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file decides what to advise when keys repeat. People run its commands unread, so one that sets a column
// aside or plans a removal is given only where the rows show that no distinct event would go.

// isKeyShared reports that different events have one key and time too often for that to be a few collisions:
// among all the keys, or among those that repeat.
func (t Table) isKeyShared(clues convention.Clues) bool {
	return clues.SharedKeys >= 3 && (20*clues.SharedKeys >= t.Totals.DistinctKeys || 2*clues.SharedKeys >= t.Totals.DuplicatedKeys)
}

func (t Table) adviseOnCopies(in Input) (advice string, args []string) {
	switch {
	case convention.IsWholeRow(t.Key):
		return "Identical rows with no id may be separate events, so they cannot be removed. Name an id with --key to repair them.", nil
	case t.LooksLike.DiffColumn != "":
		return t.suggestKind()
	case t.Where != "":
		return "A repair covers every row of its days, so it takes no --where. If the key identifies an event in the other rows too, " +
			"audit the table without the condition.", nil
	case t.isKeyShared(in.Hints.Clues):
		advice, args = t.adviseOnKey(in.Hints.Clues)
		return "Different events share this key, so equal rows may be separate events too. Do not repair it yet. " + advice, args
	case t.Totals.HotKeys > 0:
		return "A key with that many rows may be a placeholder, whose equal rows are separate events. Look before you repair:", t.showKeys("5")
	case len(t.Files) > 0:
		return convention.PlanAdvice + ". With --in-place instead of --cleaned-file, " +
			"the repair rewrites only the files with copies:", t.planCommand(in)
	}
	return convention.PlanAdvice + ":", t.planCommand(in)
}

func (t Table) possibleCopiesFinding(in Input) Finding {
	n := t.Totals
	var repeats []string
	if n.Copies > 0 {
		repeats = append(repeats, fmt.Sprintf("%s of %s may be copies", words.Number(n.Copies), checkedRows(in)))
	}
	if n.ConflictingKeys > 0 {
		repeats = append(repeats, words.Count(n.ConflictingKeys, "key has", "keys have")+" more than one payload")
	}
	message := words.List(repeats, 2) + ". The key is a guess, so they may also be separate events."
	return newWarning("possible_copies", message,
		"See whether the system that wrote them has these once or twice, and then name the event's id with --key:", t.showKeys("20")...)
}

func (t Table) adviseOnKey(clues convention.Clues) (advice string, args []string) {
	if len(clues.BetterKey) > 0 {
		return "It looks as if " + words.List(clues.BetterKey, 5) + " identify a row. Audit again by those:", t.auditByKey(clues.BetterKey)
	}
	return "Add the columns that tell events apart to --key. To see the keys:", t.showKeys("20")
}

func (t Table) showKeys(count string) []string {
	return t.command("audit duplicates", "--samples", count)
}

// auditByKey is this audit with another key.
func (t Table) auditByKey(key []string) []string {
	t.Key = key
	t.DeliveryColumns = slices.DeleteFunc(slices.Clone(t.DeliveryColumns), func(name string) bool { return slices.Contains(key, name) })
	return t.command("audit")
}

// differingNames lists the columns in which conflicts differ, the commonest first.
func (t Table) differingNames() []string {
	return slices.SortedFunc(maps.Keys(t.DifferingColumns), func(a, b string) int {
		return cmp.Or(cmp.Compare(t.DifferingColumns[b], t.DifferingColumns[a]), cmp.Compare(a, b))
	})
}

func (t Table) conflictsFinding(clues convention.Clues) Finding {
	var counted []string
	for _, name := range t.differingNames() {
		counted = append(counted, fmt.Sprintf("%s (%s)", name, words.Number(t.DifferingColumns[name])))
	}
	what := "payload"
	if t.DiffColumn != "" {
		what = "live payload"
	} else if t.RevisionColumn != "" {
		what = "payload at one revision"
	}
	message := fmt.Sprintf("%s more than one %s, differing in %s.",
		words.Count(t.Totals.ConflictingKeys, "key has", "keys have"), what, words.List(counted, 5))
	explained := t.daysWhere(func(d Day) bool { return d.ExplainedBy == ByConflicts })
	if len(explained) > 0 {
		message += fmt.Sprintf(" They explain %s.", words.Count(len(explained), "high day", "high days"))
	}
	advice, args := t.adviseOnConflicts(clues)
	return newError("conflicts", message+" "+convention.KeepsPayloads, advice, args...)
}

func (t Table) adviseOnConflicts(clues convention.Clues) (advice string, args []string) {
	loaders := words.List(clues.LoaderColumns, 5)
	switch {
	case t.LooksLike != Resemblance{}:
		return t.suggestKind()
	case clues.AreCopies:
		t.DeliveryColumns = slices.Concat(t.DeliveryColumns, clues.LoaderColumns)
		return fmt.Sprintf("Rows that are otherwise equal differ in %s as they would if they were loaded twice. "+
			"If that is your loader's doing, they are copies. Audit again saying so:", loaders), t.command("audit")
	case len(clues.BetterKey) > 0:
		return t.adviseOnKey(clues)
	case len(clues.LoaderColumns) > 0:
		return fmt.Sprintf("A loader may write %s, but the rows do not show that they were loaded twice. They could also be "+
			"separate events, versions or snapshots, which the system that wrote them would hold too. To see the keys:", loaders), t.showKeys("20")
	}
	return "These are collisions, revisions, or separate events that share the key. Check that --key identifies an event. To see the keys:",
		t.showKeys("20")
}

func (t Table) rekeyedFinding(days []Day, clues convention.Clues) Finding {
	var rows int64
	for _, day := range days {
		rows += day.Rekeyed
	}
	message := fmt.Sprintf("On %s, %s another's content under a new %s.",
		listDays(days), words.Count(rows, "row repeats", "rows repeat"), words.List(t.Key, 5))
	if len(clues.BetterKey) > 0 {
		advice := fmt.Sprintf("They keep their %s, which may be what identifies an event. Audit again by that:", words.List(clues.BetterKey, 5))
		return newWarning("rekeyed", message, advice, t.auditByKey(clues.BetterKey)...)
	}
	return newWarning("rekeyed", message, "That is what a publisher that retries with fresh ids looks like; "+
		"have it keep the id. A repair never removes these, as they may be separate events.")
}

func (t Table) generatedKeyFinding(clues convention.Clues) Finding {
	message := fmt.Sprintf("The key proves nothing: %s gives each row a new %s, so an event that was loaded twice has two.",
		clues.GeneratedBy, words.List(t.Key, 5))
	if len(clues.BetterKey) > 0 {
		return newWarning("generated_key", message, "Audit again by the event's own id:", t.auditByKey(clues.BetterKey)...)
	}
	return newWarning("generated_key", message,
		"Name the columns that identify an event in the system that it comes from with --key. unreplay init proposes them.")
}
