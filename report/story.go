package report

import (
	"cmp"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file works out which audits and plans belong together, and what the plans have removed.

// auditRun is an audit and when it ran.
type auditRun struct {
	audit.Table
	at time.Time
}

// story is the audit that a report's figures come from, the plans for what it found, and other audits of the same.
type story struct {
	auditRun
	plans  []*dedupe.Plan
	others []auditRun
}

func stories(result audit.Result, plans []*dedupe.Plan, auditedAt []time.Time) []*story {
	var all []*story
	for i, table := range result.Tables {
		s := &story{auditRun: auditRun{table, result.GeneratedAt}}
		if i < len(auditedAt) {
			s.at = auditedAt[i]
		}
		all = append(all, s)
	}
	plans = slices.SortedStableFunc(slices.Values(plans), func(a, b *dedupe.Plan) int { return a.CreatedAt.Compare(b.CreatedAt) })
	for _, plan := range plans {
		i := slices.IndexFunc(all, func(s *story) bool { return s.countedRowsOf(plan) })
		if i < 0 {
			// An audit from after the repair no longer shows the incident, but the plan's own does.
			i = len(all)
			all = append(all, &story{auditRun: auditRun{upgradeFromText(plan.Audit), plan.CreatedAt}})
		}
		all[i].add(plan)
	}
	var separate []*story
	for _, s := range all {
		if i := slices.IndexFunc(all, func(main *story) bool { return len(s.plans) == 0 && main.includes(s.auditRun) }); i >= 0 {
			all[i].others = append(all[i].others, all[i].withoutOwnStalls(s.auditRun))
		} else {
			separate = append(separate, s)
		}
	}
	return separate
}

func (s *story) add(plan *dedupe.Plan) {
	s.plans = append(s.plans, plan)
	// Only the plan may have been given a history.
	if len(s.History) == 0 && len(plan.Audit.History) > 0 && s.Totals == plan.Audit.Totals {
		earlier := s.auditRun
		s.others = append(s.others, earlier)
		s.auditRun = auditRun{upgradeFromText(plan.Audit), plan.CreatedAt}
		if len(s.Measures) == 0 && len(earlier.Measures) > 0 {
			s.Measures, s.Days = earlier.Measures, earlier.Days
		}
	}
}

func (r auditRun) isOf(t audit.Table) bool {
	return r.Status != audit.StatusFailed && !isOnlyOfMissing(r.Table) && r.Origin == t.Origin && slices.Equal(r.Key, t.Key)
}

// countedRowsOf reports whether the story's audit counted the rows that a plan removes.
func (s *story) countedRowsOf(plan *dedupe.Plan) bool {
	planned := plan.Audit
	if !s.isOf(planned) || s.follows(plan) || s.Totals.ConflictingKeys < planned.Totals.ConflictingKeys {
		return false
	}
	copies := s.Totals.Copies
	for _, earlier := range s.plans {
		if isApplied(earlier) && earlier.LastChange().At.Before(plan.CreatedAt) {
			copies -= earlier.Removal.Copies
		}
	}
	counted := copiesByDay(s.Table)
	missedADay := slices.ContainsFunc(planned.Days, func(day audit.Day) bool { return day.Copies > counted[day.Date] })
	return copies >= planned.Totals.Copies && !missedADay
}

// includes reports whether another audit checked the story's repair, or saw some of its copies.
func (s *story) includes(r auditRun) bool {
	if len(s.plans) == 0 || !r.isOf(s.Table) {
		return false
	}
	counted := copiesByDay(s.Table)
	sawSome := slices.ContainsFunc(r.Days, func(day audit.Day) bool { return day.Copies > 0 && counted[day.Date] > 0 })
	return sawSome || slices.ContainsFunc(s.plans, r.follows)
}

func copiesByDay(t audit.Table) map[audit.Date]int64 {
	copies := map[audit.Date]int64{}
	for _, day := range t.Days {
		copies[day.Date] = day.Copies
	}
	return copies
}

// follows reports whether an audit read a table after a plan had changed it, and before any undo.
func (r auditRun) follows(plan *dedupe.Plan) bool {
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

// pendingPlan is the first plan with rows to remove that is not in effect, or nil.
func (s *story) pendingPlan() *dedupe.Plan {
	if i := slices.IndexFunc(s.plans, func(plan *dedupe.Plan) bool { return !isApplied(plan) && plan.Removal.Rows > 0 }); i >= 0 {
		return s.plans[i]
	}
	return nil
}

func (s *story) rowsRemoved() (rows int64) {
	for _, plan := range s.applied() {
		rows += plan.Removal.Rows
	}
	return rows
}

// repairedAt is when the last of the applied plans took effect.
func (s *story) repairedAt() (at time.Time) {
	for _, plan := range s.applied() {
		if applied := plan.LastChange().At; applied.After(at) {
			at = applied
		}
	}
	return at
}

// audits lists the story's own audit first, and then the others and those of its plans.
func (s *story) audits() []audit.Table {
	all := []audit.Table{s.Table}
	for _, r := range s.others {
		all = append(all, r.Table)
	}
	for _, plan := range s.plans {
		all = append(all, plan.Audit)
	}
	return all
}

// owner is empty if no audit names one.
func (s *story) owner() (name string) {
	for _, t := range s.audits() {
		name = cmp.Or(name, t.Owner)
	}
	return name
}

// rowsLeft counts the copies, and the extra payloads of conflicts, that no applied plan removed.
func (s *story) rowsLeft() (copies, payloads int64) {
	copies = s.Totals.Copies
	payloads = s.Totals.SurplusRows - copies
	for _, plan := range s.applied() {
		copies -= plan.Removal.Copies
		payloads -= plan.Removal.Rows - plan.Removal.Copies
	}
	return max(0, copies), max(0, payloads)
}

// isRepaired reports whether the repair did away with a finding of the story's audit.
func (s *story) isRepaired(f audit.Finding) bool {
	copies, payloads := s.rowsLeft()
	return len(s.applied()) > 0 && ((f.Code == "copies" && copies == 0) || (f.Code == "conflicts" && payloads == 0))
}

// recheck returns the latest audit that followed the whole repair, or nil.
func (s *story) recheck() *auditRun {
	var latest *auditRun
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
func (s *story) withoutOwnStalls(r auditRun) auditRun {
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

func (s *story) clock(at time.Time) string {
	zone := zoneOf(s.Table)
	return words.Minute(at.In(zone)) + " " + zone.String()
}

func (s *story) dateOf(at time.Time) audit.Date { return audit.DateOf(at.In(zoneOf(s.Table))) }
