package report

import (
	"slices"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/tally"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file works out what is still open, after any repair and any later audit.

// openFindings lists the findings that are neither accepted, repaired nor only a note, each in its latest wording.
func (s *story) openFindings() []audit.Finding {
	var found []audit.Finding
	if later := s.recheck(); later != nil {
		found = withoutTraffic(later.Table).Findings
	}
	for _, f := range withoutTraffic(s.Table).Findings {
		if !s.isRepaired(f) && !slices.ContainsFunc(found, func(later audit.Finding) bool { return later.Code == f.Code }) {
			found = append(found, f)
		}
	}
	return slices.DeleteFunc(found, func(f audit.Finding) bool { return f.Accepted })
}

func (s *story) hasOpen(code string) bool {
	return tally.Has(s.openFindings(), code)
}

func isError(f audit.Finding) bool { return f.Severity == audit.SeverityError }

// isIncident is false for copies that were accepted and left in place.
func (s *story) isIncident() bool {
	isIncident := func(f audit.Finding) bool { return f.Code == "copies" && (!f.Accepted || s.isRepaired(f)) }
	return s.Totals.Copies > 0 && slices.ContainsFunc(s.Findings, isIncident)
}

// status is the audit's verdict, until a repair has overtaken it.
func (s *story) status() string {
	applied := s.applied()
	switch {
	case len(withoutTraffic(s.Table).Findings) > 0 && len(applied) == 0 && len(s.openFindings()) == 0:
		return "Accepted"
	case len(applied) == 0 && s.isIncident() && s.pendingPlan() != nil:
		return "Open, repair planned"
	case len(applied) == 0 && s.isIncident():
		return "Open"
	case len(applied) == 0 && len(s.Findings) == 0 && wasChecked(s.Table) && s.lostItsCopies():
		return "Copies removed"
	case len(applied) == 0:
		return words.Capital(strings.ToLower(verdict(s.Table)))
	case s.hasOpen("copies"):
		return "Partly repaired"
	case applied[0].OnFiles():
		return "Cleaned file written, not yet resolved"
	case s.Totals.Copies == 0:
		return "Rows removed, not yet resolved"
	}
	return "Copies removed, not yet resolved"
}
