package audit

import (
	"fmt"
	"time"
)

// Date is a calendar day in the audit's time zone, counted from 1970-01-01. Its text is YYYY-MM-DD.
type Date int

const secondsPerDay = 24 * 60 * 60

// DateOf returns the day that t falls on in its own location.
func DateOf(t time.Time) Date {
	return Date(time.Date(t.Year(), t.Month(), t.Day(), 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// Start returns the moment at which the day begins in zone.
func (d Date) Start(zone *time.Location) time.Time {
	year, month, day := time.Unix(int64(d)*secondsPerDay, 0).UTC().Date()
	return time.Date(year, month, day, 0, 0, 0, 0, zone)
}

// String spells the day as YYYY-MM-DD.
func (d Date) String() string { return d.Start(time.UTC).Format(time.DateOnly) }

// MarshalText implements encoding.TextMarshaler.
func (d Date) MarshalText() ([]byte, error) { return []byte(d.String()), nil }

// UnmarshalText implements encoding.TextUnmarshaler.
func (d *Date) UnmarshalText(text []byte) error {
	t, err := time.Parse(time.DateOnly, string(text))
	if err != nil || t.Year() < 1 {
		return fmt.Errorf("%q is not a day written like 2026-09-07", text)
	}
	*d = DateOf(t)
	return nil
}

// Range is a run of days, both ends included. A nil end is open.
// With both ends open it is the whole table, undated rows included.
type Range struct {
	From *Date `json:"from"`
	To   *Date `json:"to"`
}

// IsWhole reports whether both ends are open.
func (r Range) IsWhole() bool { return r.From == nil && r.To == nil }

// Contains reports whether day is in the range.
func (r Range) Contains(day Date) bool {
	return (r.From == nil || day >= *r.From) && (r.To == nil || day <= *r.To)
}

// String spells the range for a sentence.
func (r Range) String() string {
	switch {
	case r.IsWhole():
		return "the whole table"
	case r.To == nil:
		return r.From.String() + " onwards"
	case r.From == nil:
		return "up to " + r.To.String()
	case *r.From == *r.To:
		return r.From.String()
	}
	return r.From.String() + " to " + r.To.String()
}

// runs groups ascending days into ranges of consecutive ones.
func runs(days []Date) []Range {
	var found []Range
	for i, day := range days {
		if i > 0 && days[i-1] == day-1 {
			found[len(found)-1].To = &day
		} else {
			found = append(found, Range{&day, &day})
		}
	}
	return found
}
