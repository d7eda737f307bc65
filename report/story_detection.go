package report

import (
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file works out when the copies were first seen, and how long that took.

// detection is the first audit that found copies, or else the story's own.
func (s *story) detection() auditRun {
	first := s.auditRun
	for _, r := range s.others {
		if r.Totals.Copies > 0 && r.at.Before(first.at) {
			first = r
		}
	}
	return first
}

// detectedAt is when a ledger first saw the copies, or else when the first audit at hand found them.
func (s *story) detectedAt() time.Time {
	at := s.detection().at
	for _, t := range s.audits() {
		for _, f := range t.Findings {
			if (f.Code == "copies" || f.Code == "possible_copies") && !f.FirstSeen.IsZero() && f.FirstSeen.Before(at) {
				at = f.FirstSeen
			}
		}
	}
	return at
}

// began is when the first copy was written if that is known, and else its event's time. It is zero if copies have no time.
// A trickle counts only where there is nothing else.
func (s *story) began() (at time.Time, isWriteTime bool) {
	incidents := slices.DeleteFunc(slices.Clone(s.Incidents), func(i audit.Incident) bool { return i.Cause.Kind == audit.CauseChronic })
	if len(incidents) == 0 {
		incidents = s.Incidents
	}
	for _, incident := range incidents {
		start, written := incident.FirstArrival, true
		if start.IsZero() {
			start, written = incident.FirstCopyTime, s.timedByLoader()
		}
		if at.IsZero() || start.Before(at) {
			at, isWriteTime = start, written
		}
	}
	return at, isWriteTime
}

// timeToDetect is empty if there are no copies.
func (s *story) timeToDetect() string {
	if s.Totals.Copies == 0 {
		return ""
	}
	began, isWriteTime := s.began()
	detected := s.detectedAt()
	audited := "an audit at " + s.clock(detected)
	switch {
	case began.IsZero():
		return "Not known, as the extra rows have no time. They were found by " + audited + "."
	case detected.Before(began):
		return "Not known. Extra rows were first found by " + audited + ", which is before the time of these."
	case isWriteTime:
		return elapsed(began, detected) + ", from the writing of the first extra row to " + audited + "."
	}
	return elapsed(began, detected) + ", from the earliest repeated event to " + audited + ". The repeat itself may have come later."
}

// elapsed goes by Unix time, as a time.Duration cannot hold the centuries that a stray date makes.
func elapsed(start, end time.Time) string {
	switch seconds := end.Unix() - start.Unix(); {
	case seconds >= 72*3600:
		return words.Days(int(seconds / 86400))
	case seconds >= 60:
		return words.Duration(end.Sub(start))
	}
	return "Under a minute"
}

// since is a clause that says how long after start an end came. It is empty if that was under a minute.
func since(start, end time.Time, what string) string {
	if end.Sub(start) < time.Minute {
		return ""
	}
	return ", " + elapsed(start, end) + " after " + what
}
