package report

import (
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/words"
)

// This file works out which audits and plans belong together, and where that leaves the table.

// reading is an audit and when it ran.
type reading struct {
	audit.Table
	at time.Time
}

// story is the audit that a report's figures come from, the plans for what it found, and other audits of the same.
type story struct {
	reading
	plans  []*dedupe.Plan
	others []reading
}

func stories(result audit.Result, plans []*dedupe.Plan, auditedAt []time.Time) []*story {
	var all []*story
	for i, table := range result.Tables {
		s := &story{reading: reading{table, result.GeneratedAt}}
		if i < len(auditedAt) {
			s.at = auditedAt[i]
		}
		all = append(all, s)
	}
	for _, plan := range slices.SortedStableFunc(slices.Values(plans), func(a, b *dedupe.Plan) int { return a.CreatedAt.Compare(b.CreatedAt) }) {
		i := slices.IndexFunc(all, func(s *story) bool { return s.saw(plan) })
		if i < 0 {
			// An audit from after the repair no longer shows the incident, but the plan's own does.
			i, all = len(all), append(all, &story{reading: reading{upgradeFromText(plan.Audit), plan.CreatedAt}})
		}
		all[i].add(plan)
	}
	var told []*story
	for _, s := range all {
		if i := slices.IndexFunc(all, func(main *story) bool { return len(s.plans) == 0 && main.takesIn(s.reading) }); i >= 0 {
			all[i].others = append(all[i].others, all[i].withoutOwnStalls(s.reading))
		} else {
			told = append(told, s)
		}
	}
	return told
}

func (s *story) add(plan *dedupe.Plan) {
	s.plans = append(s.plans, plan)
	// Only the plan may have been given a history.
	if len(s.History) == 0 && len(plan.Audit.History) > 0 && s.Totals == plan.Audit.Totals {
		s.others, s.reading = append(s.others, s.reading), reading{upgradeFromText(plan.Audit), plan.CreatedAt}
	}
}

func (r reading) isOf(t audit.Table) bool {
	return r.Status != audit.StatusFailed && r.Origin == t.Origin && slices.Equal(r.Key, t.Key)
}

// saw reports whether the story's audit counted the rows that a plan removes.
func (s *story) saw(plan *dedupe.Plan) bool {
	planned, copies := plan.Audit, s.Totals.Copies
	if !s.isOf(planned) || s.follows(plan) || s.Totals.ConflictingKeys < planned.Totals.ConflictingKeys {
		return false
	}
	for _, earlier := range s.plans {
		if isApplied(earlier) && earlier.LastChange().At.Before(plan.CreatedAt) {
			copies -= earlier.Removal.Copies
		}
	}
	counted := copiesByDay(s.Table)
	return copies >= planned.Totals.Copies && !slices.ContainsFunc(planned.Days, func(day audit.Day) bool { return day.Copies > counted[day.Date] })
}

// takesIn reports whether another audit checked the story's repair, or saw some of its copies.
func (s *story) takesIn(r reading) bool {
	if len(s.plans) == 0 || !r.isOf(s.Table) {
		return false
	}
	counted := copiesByDay(s.Table)
	return slices.ContainsFunc(s.plans, r.follows) || slices.ContainsFunc(r.Days, func(day audit.Day) bool { return day.Copies > 0 && counted[day.Date] > 0 })
}

func copiesByDay(t audit.Table) map[audit.Date]int64 {
	copies := map[audit.Date]int64{}
	for _, day := range t.Days {
		copies[day.Date] = day.Copies
	}
	return copies
}

// follows reports whether an audit read a table after a plan had changed it, and before any undo.
func (r reading) follows(plan *dedupe.Plan) bool {
	if !isApplied(plan) || plan.OnFiles() {
		return false
	}
	// An audit's time is cut to the second. Within the same one, its count tells which came first.
	applied := plan.LastChange().At.Truncate(time.Second)
	return r.at.After(applied) || (r.at.Equal(applied) && r.Totals.SurplusRows < plan.Audit.Totals.SurplusRows)
}

func isApplied(plan *dedupe.Plan) bool {
	last := plan.LastChange()
	return last != nil && last.Action == dedupe.ActionApply
}

func isPurged(plan *dedupe.Plan) bool {
	return len(plan.Receipts) > 0 && plan.Receipts[len(plan.Receipts)-1].Action == dedupe.ActionPurge
}

func (s *story) applied() []*dedupe.Plan {
	return slices.DeleteFunc(slices.Clone(s.plans), func(plan *dedupe.Plan) bool { return !isApplied(plan) || plan.Removal.Rows == 0 })
}

// left counts the copies, and the extra payloads of conflicts, that no applied plan removed.
func (s *story) left() (copies, payloads int64) {
	copies, payloads = s.Totals.Copies, s.Totals.SurplusRows-s.Totals.Copies
	for _, plan := range s.applied() {
		copies, payloads = copies-plan.Removal.Copies, payloads-(plan.Removal.Rows-plan.Removal.Copies)
	}
	return max(0, copies), max(0, payloads)
}

// mended reports whether the repair did away with a finding of the story's audit.
func (s *story) mended(f audit.Finding) bool {
	copies, payloads := s.left()
	return len(s.applied()) > 0 && ((f.Code == "copies" && copies == 0) || (f.Code == "conflicts" && payloads == 0))
}

// recheck returns the latest audit that followed the whole repair, or nil.
func (s *story) recheck() *reading {
	var latest *reading
	applied := s.applied()
	for _, r := range s.others {
		followsAll := len(applied) > 0 && !slices.ContainsFunc(applied, func(plan *dedupe.Plan) bool { return !r.follows(plan) })
		if followsAll && (latest == nil || !r.at.Before(latest.at)) {
			latest = &r
		}
	}
	return latest
}

// withoutOwnStalls drops a finding that only tells of the stalls behind the story's incidents.
// With their copies gone, they look to another audit like stalls that only delayed rows.
func (s *story) withoutOwnStalls(r reading) reading {
	if !slices.ContainsFunc(r.Stalls, func(stall audit.Episode) bool { return !s.explains(stall) }) {
		r.Findings = slices.DeleteFunc(slices.Clone(r.Findings), func(f audit.Finding) bool { return f.Code == "late_data" })
	}
	return r
}

// explains reports whether a stall is among the causes of the story's incidents.
func (s *story) explains(stall audit.Episode) bool {
	return slices.ContainsFunc(s.Incidents, func(incident audit.Incident) bool {
		return slices.ContainsFunc(incident.Cause.Episodes, func(e audit.Episode) bool {
			return e.Kind == audit.CauseStall && e.From.Before(stall.To) && stall.From.Before(e.To)
		})
	})
}

// open lists the findings that are neither accepted nor repaired, each in its latest wording.
func (s *story) open() []audit.Finding {
	var found []audit.Finding
	if later := s.recheck(); later != nil {
		found = slices.Clone(later.Findings)
	}
	for _, f := range s.Findings {
		if !s.mended(f) && !slices.ContainsFunc(found, func(later audit.Finding) bool { return later.Code == f.Code }) {
			found = append(found, f)
		}
	}
	return slices.DeleteFunc(found, func(f audit.Finding) bool { return f.Accepted })
}

// isIncident is false for copies that were accepted and left in place.
func (s *story) isIncident() bool {
	return slices.ContainsFunc(s.Findings, func(f audit.Finding) bool { return f.Code == "copies" && (!f.Accepted || s.mended(f)) })
}

// standing is the audit's verdict, until a repair has overtaken it.
func (s *story) standing() string {
	applied := s.applied()
	switch {
	case len(s.Findings) > 0 && len(applied) == 0 && len(s.open()) == 0:
		return "Accepted"
	case len(applied) == 0:
		return words.Capital(strings.ToLower(verdict(s.Table)))
	case slices.ContainsFunc(s.open(), func(f audit.Finding) bool { return f.Severity == audit.SeverityError }):
		return "Partly repaired"
	case applied[0].OnFiles():
		return "Repaired in a new file"
	}
	return "Repaired"
}

func (s *story) clock(at time.Time) string {
	zone := zoneOf(s.Table)
	return words.Minute(at.In(zone)) + " " + zone.String()
}
