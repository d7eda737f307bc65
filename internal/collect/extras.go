package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	// shownValues bounds a breakdown.
	shownValues = 20
	// grace keeps the rows that land just after midnight from counting as a change to a finished day.
	grace = time.Hour
)

// extraQuery is a statement that runs only if it is asked for, and the way to run it and add its rows to the input.
type extraQuery struct {
	purpose, sql string
	run          func(ctx context.Context, sql string) error
}

// extraQueries lists what the rule and the request ask for beyond copies and conflicts.
func (a *auditor) extraQueries() ([]extraQuery, error) {
	source, in := a.source, &a.Input
	if a.AllowedLateness > 0 && !source.HasLateness() {
		return nil, fault.Inputf("--allowed-lateness needs a --time-column, and another --arrival-column that holds times")
	}
	var queries []extraQuery
	if len(in.Rule.MeasureColumns) > 0 {
		queries = append(queries, extraQuery{"Add up the measures", source.Sums(a.days, a.repeats), a.addSums})
	}
	if in.Rule.ByColumn != "" {
		sql := source.Breakdown(a.days, a.repeats, in.Totals.Rows/max(1, in.Totals.Copies), shownValues)
		queries = append(queries, extraQuery{"Break the rows down by " + in.Rule.ByColumn, sql, a.addBreakdown})
	}
	// It would double a nightly bill, for a figure that nobody asked for.
	isNightlyBill := isBilled(a.reader) && (!a.ChangedSince.IsZero() || a.Memory != nil)
	if a.AllowedLateness > 0 || (source.HasLateness() && a.source.IsPlain() && a.Options.Checks == audit.AllChecks && !isNightlyBill) {
		sql := source.Lateness(a.days, a.repeats, grace, a.AllowedLateness)
		queries = append(queries, extraQuery{"Measure how late the rows arrive", sql, a.addLateness})
	}
	return queries, nil
}

func (a *auditor) runExtraQueries(ctx context.Context) error {
	queries, err := a.extraQueries()
	for _, query := range queries {
		progress.Step(ctx, query.purpose)
		if err := query.run(ctx, query.sql); err != nil {
			return err
		}
	}
	return err
}

func (a *auditor) addBreakdown(ctx context.Context, sql string) error {
	rows, err := engine.Select[struct {
		Value        string
		IsNull       bool
		Rows, Copies int64
	}](ctx, a.reader, sql)
	for _, row := range rows {
		share := audit.Share{Rows: row.Rows, Copies: row.Copies}
		if !row.IsNull {
			share.Value = &row.Value
		}
		a.Input.Breakdown = append(a.Input.Breakdown, share)
	}
	return err
}

// sum is a measure in exact numbers.
type sum struct{ stored, corrected big.Rat }

func (s *sum) measure() audit.Measure {
	spell := func(r *big.Rat) json.Number {
		digits, _ := r.FloatPrec() // A sum of decimals has no recurring part.
		return json.Number(r.FloatString(digits))
	}
	return audit.Measure{Stored: spell(&s.stored), Corrected: spell(&s.corrected)}
}

func (a *auditor) addSums(ctx context.Context, sql string) error {
	rows, err := engine.Select[struct {
		Kind string
		Date audit.Date
		Sums []struct{ Plain, Signed string }
	}](ctx, a.reader, sql)
	if err != nil {
		return err
	}
	a.Input.Measures = map[string]audit.Measure{}
	for i, name := range a.Input.Rule.MeasureColumns {
		total, days := &sum{}, map[audit.Date]*sum{}
		for _, row := range rows {
			stored, isStoredValid := new(big.Rat).SetString(cmp.Or(row.Sums[i].Plain, "0"))
			corrected, isCorrectedValid := new(big.Rat).SetString(cmp.Or(row.Sums[i].Signed, "0"))
			if !isStoredValid || !isCorrectedValid {
				return fmt.Errorf("the engine gave %q as the sum of %s", row.Sums[i].Plain, name)
			}
			if row.Kind == "excess" {
				stored.SetInt64(0)
				corrected.Neg(corrected)
			}
			days[row.Date] = cmp.Or(days[row.Date], &sum{})
			for _, s := range []*sum{total, days[row.Date]} {
				s.stored.Add(&s.stored, stored)
				s.corrected.Add(&s.corrected, corrected)
			}
		}
		a.Input.Measures[name] = total.measure()
		for date, s := range days {
			day := a.day(date)
			if day.Measures == nil {
				day.Measures = map[string]audit.Measure{}
			}
			day.Measures[name] = s.measure()
		}
	}
	return nil
}

func (a *auditor) addLateness(ctx context.Context, sql string) error {
	rows, err := engine.Select[mixedRow](ctx, a.reader, sql)
	for _, row := range rows {
		if err := a.addLateRows(row); err != nil {
			return err
		}
	}
	return err
}

// latenessRow is the row of Source.Lateness that is about all the days. Its delays are in seconds.
type latenessRow struct{ Rows, Median, P99, Worst, Dropped int64 }

func (a *auditor) addLateRows(row mixedRow) error {
	if row.Kind == "day" {
		late, err := engine.Decode[struct {
			Rows    int64
			Date    audit.Date
			_, _, _ string
		}](row.Values)
		a.day(late.Date).LateRows = late.Rows
		return err
	}
	all, err := engine.Decode[latenessRow](row.Values)
	if err != nil || all.Rows == 0 {
		return err
	}
	a.Input.Lateness = &audit.Lateness{Rows: all.Rows, MedianSeconds: all.Median, P99Seconds: all.P99, WorstSeconds: all.Worst}
	a.Input.Lateness.RecalledRows = a.recalledRows
	if a.AllowedLateness > 0 {
		a.Input.Lateness.AllowedSeconds = int64(a.AllowedLateness.Seconds())
		a.Input.Lateness.DroppedRows = &all.Dropped
	}
	return nil
}
