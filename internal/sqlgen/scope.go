package sqlgen

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// Scope returns the scope of some days, with the rule's lookback. A change stream needs each key's whole history.
func (s *Source) Scope(days Days) Scope {
	if s.Rule.DiffColumn != "" {
		return Scope{days, Window{Days: AllDays()}}
	}
	read := slices.Clone(days)
	for i, span := range read {
		read[i].From = min(span.From, max(FirstDay, span.From-audit.Date(s.Rule.LookbackDays)))
	}
	return Scope{days, Window{Days: NewDays(read...)}}
}

// ArrivedSince is true of the rows that landed at or after a time. It returns false if arrivals are not times.
func (s *Source) ArrivedSince(since time.Time) (string, bool) {
	clock := s.arrivalClock()
	if clock == nil {
		return "", false
	}
	if column := s.Column(s.Rule.ArrivalColumn); strings.EqualFold(cmp.Or(column.Base, column.Type), "DATE") {
		since = since.AddDate(0, 0, -1) // A date stands for any time in its day.
	}
	condition := fmt.Sprintf("%s >= %d", clock.Micros(clock.Moment), since.UnixMicro())
	if clock.Around != nil {
		condition += " AND " + clock.Around(audit.DateOf(since.UTC())-1, LastDay)
	}
	return condition, true
}
