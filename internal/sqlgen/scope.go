package sqlgen

import (
	"fmt"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// Window holds every row of every repeated key, so that nothing outside it need be read in full.
type Window struct {
	Days Days
	// Partitions narrows it further where partitions do not follow the days. Empty means any partition.
	Partitions Days
}

// Scope is the rows that a query is about.
type Scope struct {
	// Range is the days whose rows are counted or removed.
	Range Days
	// Read is the rows that are compared. It may add a lookback, and may leave out where no key repeats.
	Read Window
}

// Within returns the scope with only the window read.
func (s Scope) Within(w Window) Scope {
	return Scope{s.Range, Window{s.Read.Days.Intersect(w.Days), w.Partitions}}
}

// only is the scope of some days and nothing before them.
func only(days Days) Scope { return Scope{days, Window{Days: days}} }

// Scope returns the scope of some days, with the days around them on which their originals are sought.
// A change stream needs each key's whole history.
func (s *Source) Scope(days Days) Scope {
	if s.Rule.DiffColumn != "" {
		return Scope{days, Window{Days: AllDays()}}
	}
	read := slices.Clone(days)
	for i, span := range read {
		read[i].From = min(span.From, max(FirstDay, span.From-audit.Date(s.Rule.LookbackDays)))
		if span.To != Undated {
			read[i].To = min(LastDay, span.To+audit.Date(s.Rule.LookaheadDays))
		}
	}
	return Scope{days, Window{Days: NewDays(read...)}}
}

// ArrivedSince is true of the rows that may have landed at or after a time, which must be in the rule's zone.
// It returns false if arrivals are not times.
func (s *Source) ArrivedSince(since time.Time) (string, bool) {
	clock := s.arrivalClock()
	if clock == nil {
		return "", false
	}
	// An arrival that was cut to its day, hour or minute stands for any time in it.
	day := audit.DateOf(since).Start(since.Location())
	hour := time.Date(since.Year(), since.Month(), since.Day(), since.Hour(), 0, 0, 0, since.Location())
	minute := since.Truncate(time.Minute)
	condition := fmt.Sprintf("(%s >= %d OR %[1]s IN (%[3]d, %[4]d, %[5]d))",
		clock.Micros(clock.Moment), since.UnixMicro(), day.UnixMicro(), hour.UnixMicro(), minute.UnixMicro())
	if clock.Around != nil {
		condition += " AND " + clock.Around(audit.DateOf(since)-1, LastDay)
	}
	// A row with no arrival may have landed at any time.
	return fmt.Sprintf("(%s OR %s IS NULL)", condition, clock.Moment), true
}

// BeforeRange is 1 or 0, of a row that is read.
func (q selection) BeforeRange() string {
	return fmt.Sprintf("CASE WHEN %s < %d THEN 1 ELSE 0 END", q.Day(), q.scope.Range[0].From)
}
