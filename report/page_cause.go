package report

import (
	"fmt"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

func (c chapter) cause(charted bool) {
	if c.Totals.Copies == 0 {
		return
	}
	c.section("Cause")
	shown := largest(c.Incidents, pageIncidents)
	// A chart that spans several incidents cannot show the hours of each.
	detailed := charted && (len(shown) < 2 || shown[1].Cause.Kind == audit.CauseChronic)
	for _, incident := range shown {
		c.Paragraph(words.Capital(causeTitle(incident.Cause))+".", words.Copies(incident.Copies)+" on "+incidentDays(incident)+".")
		c.List(slices.Concat(incident.Cause.Evidence, patternSentences(incident)))
		if drawn := timeline(c.Table, incident); drawn != "" && !detailed {
			c.Code("text", drawn)
		}
	}
	if more := len(c.Incidents) - len(shown); more > 0 {
		c.Paragraph("", words.Count(more, "smaller incident is", "smaller incidents are")+" in the audit's JSON.")
	}
	if unknowns := c.unknowns(); len(unknowns) > 0 {
		c.Heading(c.level+2, "What is not known")
		c.List(unknowns)
	}
}

// causes lists each kind that is behind an incident or contributes to one, those of the largest first.
func (s *story) causes() (kinds []audit.CauseKind) {
	for _, incident := range largest(s.Incidents, len(s.Incidents)) {
		for _, kind := range append([]audit.CauseKind{incident.Cause.Kind}, incident.Cause.Contributing...) {
			if !slices.Contains(kinds, kind) {
				kinds = append(kinds, kind)
			}
		}
	}
	return kinds
}

// isMainCause reports whether kind is the cause of an incident, and not only a contributor.
func (s *story) isMainCause(kind audit.CauseKind) bool {
	return slices.ContainsFunc(s.Incidents, func(i audit.Incident) bool { return i.Cause.Kind == kind })
}

var openQuestions = map[audit.CauseKind]string{
	audit.CauseStall:   "Why the pipeline stalled.",
	audit.CauseSeek:    "Who asked for the seek, and why.",
	audit.CauseOverlap: "Why more than one job ran, and which of them wrote the copies.",
	audit.CauseRestart: "Why the job or its workers restarted.",
	audit.CauseChronic: "Which step retries: the publisher, the job or the write.",
	audit.CauseUnknown: "What wrote the copies that nothing in the history accounts for.",

	audit.CauseCommit:          "Why the writer sent those rows again.",
	audit.CauseRegisteredTwice: "Why the files were registered again.",
}

func (s *story) unknowns() []string {
	var items []string
	if s.isMainCause(audit.CauseStall) {
		items = append(items, "What wrote the rows a second time. The history does not show it.")
	}
	for _, kind := range s.causes() {
		if question, ok := openQuestions[kind]; ok {
			items = append(items, question)
		}
	}
	undated := s.Totals.Copies
	for _, incident := range s.Incidents {
		undated -= incident.Copies
	}
	if undated > 0 {
		items = append(items, fmt.Sprintf("What lies behind %s with no time to set beside the history.", words.Copies(undated)))
	}
	if len(s.Incidents) > 0 && s.Incidents[0].FirstArrival.IsZero() && !s.timedByLoader() {
		items = append(items, "When the copies were written. The audit places them by the times of their events.")
	}
	if !s.RequestedRange.IsWhole() {
		items = append(items, fmt.Sprintf("Whether other days have copies. The audit covered %s.", s.RequestedRange))
	}
	if seen := s.readers(); len(seen.Downstream)+len(seen.DownstreamUnseen) == 0 {
		items = append(items, "Which reports and tables read the copies.")
	}
	return items
}
