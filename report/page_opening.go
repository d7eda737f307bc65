package report

import (
	"fmt"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/convention"
	"github.com/unreplay/unreplay/internal/ui/layout"
	"github.com/unreplay/unreplay/internal/ui/tally"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file words a report's first three sentences, which use none of our terms.

// opening says what was overstated and by how much, from when to when, and where things stand.
func (c chapter) opening() {
	switch c.Status {
	case audit.StatusFailed:
		c.Opening(c.mood(), "The audit did not finish, so it cannot say whether anything is overstated.",
			"It was tried at "+c.clock(c.at)+".", "It has to be run again, once the problem below is solved.")
	case audit.StatusUnchecked:
		c.Opening(c.mood(), "This table was not checked, so it is not known whether anything is overstated.",
			"It was looked at on "+c.dateOf(c.at).String()+".", "The reason is below.")
	default:
		c.Opening(c.mood(), c.threeSentences()...)
	}
}

// threeSentences lead with the rows that are there too often, or else with those that are not there.
func (s *story) threeSentences() []string {
	switch {
	case !lacksRows(s.Table):
		return []string{s.whatIsOff(), s.when(), s.standing()}
	case s.Totals.SurplusRows > 0 || len(s.errorsOfSums("is")) > 0:
		return []string{strings.TrimSuffix(s.whatIsOff(), ".") + "; besides, " + s.whatIsMissing() + ".", s.when(), s.standing()}
	case s.hasOpen("missing_rows") || s.hasOpen("sequence_gaps"):
		return []string{s.howIncomplete(), s.whenMissing(), s.standingOfMissing()}
	}
	return []string{s.howIncomplete(), s.whenMissing(), s.standing()}
}

func (s *story) mood() layout.Mood {
	open := s.openFindings()
	switch {
	case s.Status == audit.StatusFailed || slices.ContainsFunc(open, isError):
		return layout.Bad
	case !wasChecked(s.Table) || len(open) > 0 || len(s.applied()) > 0 || s.Totals.Copies > 0 || s.lostItsCopies():
		return layout.Doubtful
	}
	return layout.Good
}

// lostItsCopies reports that a ledger knew of copies, which this audit found gone.
func (s *story) lostItsCopies() bool { return tally.Has(s.Resolved, "copies") }

// copiesAreInDoubt reports equal rows that may be separate events: the audit advised no repair, and none was made.
func (s *story) copiesAreInDoubt() bool {
	if s.Totals.Copies == 0 || len(s.applied()) > 0 {
		return false
	}
	return slices.ContainsFunc(s.Findings, func(f audit.Finding) bool {
		advisesRepair := (len(f.Args) > 1 && f.Args[1] == "dedupe") || strings.HasPrefix(f.Advice, convention.PlanAdvice)
		// A condition rules out a repair and raises no doubt. So may an engine, and the audit then still says how to prevent copies.
		isRuledOut := s.Where != "" || s.PreventCommand != ""
		return f.Code == "possible_copies" || (f.Code == "copies" && !advisesRepair && !f.Accepted && !isRuledOut)
	})
}

// errorsOfSums spells by how much each sum is off, as in "the total of amount is overstated by 12.50".
func (s *story) errorsOfSums(verb string) (clauses []string) {
	for _, name := range measureNames(s.Table) {
		_, _, excess, spell := amounts(s.Measures[name])
		if excess.Sign() != 0 {
			way := wayOf(excess)
			clauses = append(clauses, fmt.Sprintf("the total of %s %s %s by %s", name, verb, way, spell(excess.Abs(excess))))
		}
	}
	return clauses
}

// whatIsOff puts the sums first, as they are the money.
func (s *story) whatIsOff() string {
	n, verb := s.Totals, "is"
	if s.copiesAreInDoubt() {
		verb = "may be"
	} else if applied := s.applied(); len(applied) > 0 && !applied[0].OnFiles() {
		verb = "was"
	}
	clauses := s.errorsOfSums(verb)
	sentence := func(reason string) string {
		return words.Capital(words.List(clauses, len(clauses))) + ", " + reason + "."
	}
	byDesign := s.DiffColumn != "" || s.RevisionColumn != ""
	const replaced = "a plain sum also counts rows that later ones replace or take back"
	switch {
	case n.Copies > 0:
		clauses = append(clauses, fmt.Sprintf("the number of rows %s overstated by %s", verb, words.Number(n.Copies)))
		if s.copiesAreInDoubt() {
			return sentence("because some rows are identical, though they may be separate events")
		}
		if byDesign && len(clauses) > 1 {
			return sentence("because some events were stored more than once and " + replaced)
		}
		return sentence("because some events were stored more than once")
	case byDesign && len(clauses) > 0:
		return sentence("because " + replaced)
	case n.ConflictingKeys > 0:
		may := "may be"
		if verb == "was" {
			may = "may have been"
		}
		return fmt.Sprintf("The number of rows %s overstated by up to %s, because %s on rows that disagree.",
			may, words.Number(n.SurplusRows), words.Count(n.ConflictingKeys, "id appeared", "ids appeared"))
	case tally.Has(s.Findings, "copies"):
		return "An earlier audit found events that were stored more than once, and this one did not check them again."
	case tally.Has(s.Findings, "missing_rows"):
		return "An earlier audit found that some events never arrived, and this one did not check them again."
	case n.Rows == 0:
		return "There were no rows to check."
	case isOnlyOfMissing(s.Table):
		return fmt.Sprintf("No event was found missing from the %s, and the audit did not check whether any was stored twice.",
			words.Rows(n.Rows))
	case len(s.Key) == 0 || n.KeylessRows == n.Rows:
		return fmt.Sprintf("The audit counted %s, and did not check whether any was stored twice.", words.Rows(n.Rows))
	}
	keyed := words.Count(n.Rows-n.KeylessRows, "row that was", "rows that were")
	return fmt.Sprintf("No event was found stored twice in the %s checked.", keyed)
}

func (s *story) when() string {
	days, limits := copyDays(s.Table), ""
	if s.Where != "" {
		limits = ", in the rows where " + s.Where
	}
	if len(days) == 0 {
		covered := "all that the table held"
		if !s.Range.IsWhole() {
			covered = fmt.Sprintf("%s (%s)", daysOf(s.Table, s.Range), s.TZ)
		}
		if s.Totals.Copies > 0 {
			return "The extra rows have no time, so it is not known which days they affect."
		}
		return fmt.Sprintf("The audit ran on %s, and covered %s%s.", s.dateOf(s.at), covered, limits)
	}
	text := fmt.Sprintf("The extra rows fall on %s (%s)", days[0].Date, s.TZ)
	if len(days) > 1 {
		text = fmt.Sprintf("The extra rows fall on %s, from %s to %s (%s)", words.Days(len(days)), days[0].Date, days[len(days)-1].Date, s.TZ)
	}
	if !s.copiesAreInDoubt() {
		text += ", where they raised the count by " + overcount(days)
	}
	text += limits
	if undated := onNoDay(s.Table).Copies; undated > 0 {
		text += ", apart from " + words.Number(undated) + " with no time"
	}
	if !s.RequestedRange.IsWhole() {
		text += "; only " + daysOf(s.Table, s.RequestedRange) + " was checked"
	}
	return text + "."
}

// standing never calls an incident resolved: no audit or plan records a rebuild downstream, or a fix to the pipeline.
func (s *story) standing() string {
	applied, open := s.applied(), s.openFindings()
	left, _ := s.rowsLeft()
	later := s.recheck()
	switch {
	case len(applied) > 0 && later != nil && later.Totals.Copies > 0:
		return fmt.Sprintf("A repair removed %s on %s, but a later audit found %s, so this is not resolved.",
			words.Rows(s.rowsRemoved()), s.dateOf(s.repairedAt()), words.Count(later.Totals.Copies, "extra row", "extra rows"))
	case len(applied) > 0 && left > 0:
		return fmt.Sprintf("A repair removed %s on %s and left %s, so this is not resolved.",
			words.Rows(s.rowsRemoved()), s.dateOf(s.repairedAt()), words.Count(left, "extra row", "extra rows"))
	case len(applied) > 0 && applied[0].OnFiles():
		return fmt.Sprintf("A new file without them was written on %s, but this is not resolved until readers use it and the cause is fixed.",
			s.dateOf(s.repairedAt()))
	case len(applied) > 0:
		removed := "They were"
		if s.rowsRemoved() != s.Totals.Copies {
			removed = words.Count(s.rowsRemoved(), "row was", "rows were")
		}
		return fmt.Sprintf("%s removed on %s, but this is not resolved until what was built from them is corrected and the cause is fixed.",
			removed, s.dateOf(s.repairedAt()))
	case s.copiesAreInDoubt():
		return "Someone who knows the data has to decide whether they are separate events, before anything is removed."
	case s.isIncident():
		return s.standingBeforeRepair()
	case len(open) > 0:
		return fmt.Sprintf("%s attention, as set out below.", words.Count(len(open), "problem needs", "problems need"))
	case len(withoutTraffic(s.Table).Findings) > 0:
		return "The table's settings allow what was found, so nothing is asked of anyone."
	case s.lostItsCopies():
		return "The extra rows that an earlier audit found are gone, which does not show that what was built from them has been corrected."
	case s.ViewSQL != "":
		return "The table needs no repair, but should be read through the view below."
	}
	return "Nothing was found that needs doing."
}

func (s *story) standingBeforeRepair() string {
	text := "They were still there on " + s.dateOf(s.at).String()
	if s.isOngoing() {
		text += ", more were still arriving"
	}
	pending := s.pendingPlan()
	switch {
	case pending == nil:
		return text + ", and this report has no record of a repair."
	case pending.LastChange() != nil && pending.LastChange().Action == dedupe.ActionUndo:
		return fmt.Sprintf("A repair was undone on %s, so they are still to be removed.", s.dateOf(pending.LastChange().At))
	}
	return text + ", and their removal is prepared but not yet carried out."
}
