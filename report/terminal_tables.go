package report

import (
	"cmp"
	"fmt"
	"maps"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/tally"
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
		s.overview(tables, notes)
		s.steps(tables, lead, leadIf(withNext))
	}, func() {
		s.Say("Summary", tally.Summary(tables))
		if lead != 0 && !wasChecked(tables[0]) {
			s.headline(tables[0])
		}
		if lead >= 0 {
			s.closing(tables[lead])
		}
	})
}

func (s screen) overview(tables []audit.Table, notes []string) {
	s.Say("Summary", tally.Summary(tables))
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
		case isScan && verdict(t) == "WARNING" && len(t.Findings) == 1 && tally.Has(t.Findings, "stale"):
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
		copies := numberOrDash(tally.Copies(t), len(t.Key) > 0)
		if isOnlyOfMissing(t) && tally.Copies(t) == 0 {
			copies = ""
		}
		g.Add(t.Name, copies, share, daysWithCopies(t), strings.Join(t.Key, "+"), confidence, otherFindings(t))
	}
	return withoutEmptyColumns(g)
}

// daysWithCopies gives the first and the last, and the last without its year.
func daysWithCopies(t audit.Table) string {
	days := copyDays(t)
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
