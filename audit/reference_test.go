package audit_test

import (
	"slices"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
)

// The days that are named beforehand should be just those that matter, or a daily run reads too much, or reads twice.
func TestReferenceRangesForeseeTheDaysToCheck(t *testing.T) {
	const days = 200
	options := audit.Options{Now: monday.AddDate(0, 0, days).Add(time.Hour)}
	for _, test := range []struct{ first, last, named int }{{199, 199, 8}, {199, 200, 8}, {198, 199, 16}, {190, 199, 56},
		{120, 120, 12}, {110, 140, 84}} {
		in := input(days, weekly, none)
		in.Range = audit.Range{From: new(date(test.first)), To: new(date(test.last))}
		rows, copies := options.ReferenceRanges(in.Range)
		named := 0
		for i, day := range in.Days {
			holds := func(r audit.Range) bool { return r.Contains(day.Date) }
			in.Days[i].Unchecked = !holds(in.Range) && !slices.ContainsFunc(copies, holds)
			if !in.Days[i].Unchecked && !holds(in.Range) {
				named++
				if !slices.ContainsFunc(rows, holds) {
					t.Errorf("%v: the copies of %s are wanted, but not its rows", in.Range, day.Date)
				}
			}
		}
		if more := options.DaysToCheck(in); named != test.named || len(more) > 0 {
			t.Errorf("%v: %d days were named, want %d, and then %v", in.Range, named, test.named, more)
		}
	}
}

func TestTodaysWeekdayIsCheckedOnceItIsHalfFull(t *testing.T) {
	const today = 196
	for rows, want := range map[int64]int{499: 0, 500: 8} {
		in := input(today+1, except(weekly, today, today, rows), none)
		in.Range = audit.Range{From: new(date(today)), To: new(date(today))}
		for i := range today {
			in.Days[i].Unchecked = true
		}
		if got := (audit.Options{Now: monday.AddDate(0, 0, today).Add(time.Hour)}).DaysToCheck(in); len(got) != want {
			t.Errorf("with %d of 1,000 rows: got %v, want %d days", rows, got, want)
		}
	}
}
