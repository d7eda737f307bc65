package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// mostNamed is how many healthy tables are named.
const mostNamed = 12

// audits gives several tables a tally, a line for each that needs attention, and then what to do about those.
// Only the worst table's step is called Next.
func (s screen) audits(tables []audit.Table) {
	if len(tables) == 1 {
		s.audit(tables[0])
		return
	}
	tables = slices.SortedStableFunc(slices.Values(tables), worstFirst)
	notes := setTrafficAside(tables)
	lead := slices.IndexFunc(tables, func(t audit.Table) bool { return wasChecked(t) && len(t.Findings) > 0 })
	s.keepInView(func(s screen, withNext bool) {
		s.tally(tables, notes)
		s.steps(tables, lead, leadIf(withNext))
	}, func() {
		s.Say("Summary", Tally(tables))
		if lead != 0 && !wasChecked(tables[0]) {
			s.headline(tables[0])
		}
		if lead >= 0 {
			s.closing(tables[lead])
		}
	})
}

func (s screen) tally(tables []audit.Table, notes []string) {
	s.Say("Summary", Tally(tables))
	s.Grid(attentionGrid(tables))
	s.Gap()
	s.cleanTables(tables)
	for _, t := range tables {
		s.SayEach("RESOLVED", resolvedSentences(t))
		if !wasChecked(t) && len(t.Findings) == 0 {
			s.Say(verdict(t), t.Name+": "+headline(t))
		}
	}
	if slices.ContainsFunc(tables, func(t audit.Table) bool { return t.Totals.Copies > 0 && !t.RequestedRange.IsWhole() }) {
		s.Say("Note", "Share is of the rows on the days that were checked.")
	}
	s.SayEach("Note", notes)
	s.Bill(billedFor(tables))
}

// steps says what to do about each table. The step of the one at lead is given as ofLead says.
func (s screen) steps(tables []audit.Table, lead int, ofLead firstStep) {
	isScan := slices.ContainsFunc(tables, func(t audit.Table) bool { return t.Inferred != nil })
	var stale []audit.Table
	ofStale := asDo
	for i, t := range tables {
		how := asDo
		if i == lead {
			how = ofLead
		}
		switch {
		case len(t.Findings) == 0:
		case isScan && verdict(t) == "WARNING" && len(t.Findings) == 1 && hasFinding(t, "stale"):
			if len(stale) == 0 {
				ofStale = how
			}
			stale = append(stale, t)
		case isScan && wasChecked(t):
			s.gravestFinding(t, how)
		default:
			s.table(t, how)
		}
	}
	s.staleTables(stale, ofStale)
	if isScan {
		s.Gap()
		s.Say("Note", "For one table's days and the evidence for its key, scan again with --tables NAME.")
	}
}

// gravity ranks what a table's line says: errors, failures, warnings, and so on down to nothing.
func gravity(t audit.Table) int {
	return slices.Index([]string{"CLEAN", "ACCEPTED", "UNCHECKED", "WARNING", "FAILED", "ERROR"}, verdict(t))
}

func worstFirst(a, b audit.Table) int {
	return cmp.Or(cmp.Compare(gravity(b), gravity(a)), cmp.Compare(b.Totals.Copies+missingOf(b), a.Totals.Copies+missingOf(a)))
}

func hasFinding(t audit.Table, code string) bool {
	return slices.ContainsFunc(t.Findings, func(f audit.Finding) bool { return f.Code == code })
}

// Tally is a sentence or two that count each table once, under the gravest thing that is true of it.
func Tally(tables []audit.Table) string {
	kinds := []string{"with copies", "with missing rows", "with possible copies", "with other findings", "failed", "unchecked", "clean"}
	counts := make([]int, len(kinds))
	var copies int64
	for _, t := range tables {
		isTrue := []bool{hasFinding(t, "copies"), hasFinding(t, "missing_rows"), hasFinding(t, "possible_copies"), len(t.Findings) > 0,
			t.Status == audit.StatusFailed, t.Status == audit.StatusUnchecked, true}
		counts[slices.Index(isTrue, true)]++
		if hasFinding(t, "copies") {
			copies += copiesOf(t)
		}
	}
	kinds[0] += " (" + words.Number(copies) + " in all)"
	var parts []string
	for i, kind := range kinds {
		if counts[i] > 0 {
			parts = append(parts, words.Number(counts[i])+" "+kind)
		}
	}
	return words.Count(len(tables), "table", "tables") + ": " + words.List(parts, len(parts)) + "." + newsTally(tables)
}

// copiesOf goes by the finding, which a ledger keeps for a table that could not be read.
func copiesOf(t audit.Table) int64 {
	if i := slices.IndexFunc(t.Findings, func(f audit.Finding) bool { return f.Code == "copies" }); i >= 0 {
		return max(t.Totals.Copies, t.Findings[i].Count)
	}
	return t.Totals.Copies
}

func attentionGrid(tables []audit.Table) layout.Grid {
	g := layout.TextGrid("Table", "Copies", "Share", "Days", "Key", "Confidence", "Other findings")
	g.Numeric[1], g.Numeric[2] = true, true
	for _, t := range tables {
		if len(t.Findings) == 0 {
			continue
		}
		share := ""
		if t.Totals.Copies > 0 {
			share = words.Percent(t.Totals.Copies, t.Totals.Rows)
		}
		confidence := ""
		if t.Inferred != nil {
			confidence = string(t.Inferred.Confidence)
		}
		copies := numberOrDash(copiesOf(t), len(t.Key) > 0)
		if isOnlyOfMissing(t) && copiesOf(t) == 0 {
			copies = ""
		}
		g.Add(t.Name, copies, share, daysWithCopies(t), strings.Join(t.Key, "+"), confidence,
			otherFindings(t))
	}
	return withoutEmptyColumns(g)
}

// daysWithCopies gives the first and the last, and the last without its year.
func daysWithCopies(t audit.Table) string {
	days := slices.DeleteFunc(slices.Clone(t.Days), func(day audit.Day) bool { return day.Copies == 0 })
	if len(days) == 0 {
		return ""
	}
	first, last := days[0].Date.String(), days[len(days)-1].Date.String()
	if first == last {
		return first
	}
	return first + ".." + strings.TrimPrefix(last, first[:len("2006-")])
}

func otherFindings(t audit.Table) string {
	var codes []string
	for _, f := range t.Findings {
		switch {
		case f.Accepted:
			codes = append(codes, f.Code+" (accepted)")
		case f.Code == "conflicts":
			codes = append(codes, words.Count(max(f.Count, t.Totals.ConflictingKeys), "conflict", "conflicts"))
		case f.Code == "missing_rows":
			codes = append(codes, words.Count(f.Count, "missing row", "missing rows"))
		case f.Code != "copies":
			codes = append(codes, f.Code)
		}
	}
	return strings.Join(codes, ", ")
}

// cleanTables names the healthy tables together. Those of which only a part was checked are told apart.
func (s screen) cleanTables(tables []audit.Table) {
	names := map[string][]string{}
	for _, t := range tables {
		if t.Status == audit.StatusClean {
			names[limitsOf(t)] = append(names[limitsOf(t)], t.Name)
		}
	}
	for _, limits := range slices.Sorted(maps.Keys(names)) {
		s.Say("CLEAN", words.List(names[limits], mostNamed)+limits+".")
	}
}

// limitsOf says what a clean verdict does not cover. A scan never checks volume, so that goes without saying.
func limitsOf(t audit.Table) (text string) {
	if !t.RequestedRange.IsWhole() {
		text += ", " + daysOf(t, t.RequestedRange)
	}
	if t.Where != "" {
		text += ", where " + t.Where
	}
	for _, skip := range t.Skipped {
		if skip.Check != "cause" && (skip.Check != "volume" || t.Inferred == nil) {
			text += fmt.Sprintf(". Skipped %s: %s", words.Spaced(skip.Check), skip.Reason)
		}
	}
	return text
}

// billedFor is nil if no table's source bills.
func billedFor(tables []audit.Table) (total *int64) {
	for _, t := range tables {
		if t.BytesBilled != nil {
			total = cmp.Or(total, new(int64))
			*total += *t.BytesBilled
		}
	}
	return total
}

// gravestFinding gives a table's gravest finding and what to do about it.
func (s screen) gravestFinding(t audit.Table, how firstStep) {
	s.Gap()
	s.headline(t)
	if t.Owner != "" {
		s.Say("Owner", t.Owner)
	}
	s.step(t.Findings[0], how)
}

// staleTables gives the advice once, as a warehouse may have many tables that have ended.
func (s screen) staleTables(tables []audit.Table, how firstStep) {
	if len(tables) == 0 {
		return
	}
	s.Gap()
	for _, t := range tables {
		s.headline(t)
	}
	s.step(tables[0].Findings[0], how)
}
