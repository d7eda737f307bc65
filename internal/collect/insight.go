package collect

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"math/big"
	"slices"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

const (
	// shownValues bounds a breakdown.
	shownValues = 20
	// grace keeps the rows that land just after midnight from counting as a change to a finished day.
	grace = time.Hour
)

// insight is a statement that runs only if it is asked for, and the way to read its rows.
type insight struct {
	purpose, sql string
	read         func(rows []engine.Row) error
}

// insights lists what the rule and the request ask for beyond copies and conflicts. Reading them completes in.
func (r Request) insights(source *sqlgen.Source, days sqlgen.Days, repeats sqlgen.Window, in *audit.Input) ([]insight, error) {
	var list []insight
	rule := source.Rule
	if len(rule.MeasureColumns) > 0 {
		list = append(list, insight{purpose: "Add up the measures", sql: source.Sums(days, repeats), read: func(rows []engine.Row) error { return readSums(rows, in) }})
	}
	if rule.ByColumn != "" {
		sql := source.Breakdown(days, repeats, in.Totals.Rows/max(1, in.Totals.Copies), shownValues)
		list = append(list, insight{purpose: "Break the rows down by " + rule.ByColumn, sql: sql, read: func(rows []engine.Row) error {
			for _, row := range rows {
				share := audit.Share{Value: &row[0], Rows: row.Int(2), Copies: row.Int(3)}
				if row.Int(1) == 1 {
					share.Value = nil
				}
				in.Breakdown = append(in.Breakdown, share)
			}
			return nil
		}})
	}
	switch plain := rule.DiffColumn == "" && rule.RevisionColumn == ""; {
	case r.AllowedLateness > 0 && !source.HasLateness():
		return nil, fault.Inputf("--allowed-lateness needs a --time-column, and another --arrival-column that holds times")
	case r.AllowedLateness > 0 || (source.HasLateness() && plain && r.Options.Checks == audit.AllChecks):
		sql := source.Lateness(days, repeats, grace, r.AllowedLateness)
		list = append(list, insight{purpose: "Measure how late the rows arrive", sql: sql, read: func(rows []engine.Row) error {
			readLateness(rows, r.AllowedLateness, in)
			return nil
		}})
	}
	return list, nil
}

func (i insight) run(ctx context.Context, reader engine.Reader) error {
	progress.Step(ctx, i.purpose)
	rows, err := reader.Query(ctx, i.sql)
	if err != nil {
		return err
	}
	return i.read(rows)
}

// dayOf returns the count of a day, or a spare one for the undated rows.
func dayOf(in *audit.Input, date audit.Date) *audit.DayCount {
	if i, found := slices.BinarySearchFunc(in.Days, audit.DayCount{Date: date}, byDate); found {
		return &in.Days[i]
	}
	return &audit.DayCount{}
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

func readSums(rows []engine.Row, in *audit.Input) error {
	in.Measures = map[string]audit.Measure{}
	for i, name := range in.Rule.MeasureColumns {
		total, days := &sum{}, map[audit.Date]*sum{}
		for _, row := range rows {
			plain, okPlain := new(big.Rat).SetString(cmp.Or(row[2+2*i], "0"))
			signed, okSigned := new(big.Rat).SetString(cmp.Or(row[3+2*i], "0"))
			if !okPlain || !okSigned {
				return fmt.Errorf("the engine gave %q as the sum of %s", row[2+2*i], name)
			}
			if row[0] == "excess" {
				plain, signed = new(big.Rat), signed.Neg(signed)
			}
			days[row.Date(1)] = cmp.Or(days[row.Date(1)], &sum{})
			for _, s := range []*sum{total, days[row.Date(1)]} {
				s.stored.Add(&s.stored, plain)
				s.corrected.Add(&s.corrected, signed)
			}
		}
		in.Measures[name] = total.measure()
		for date, s := range days {
			day := dayOf(in, date)
			if day.Measures == nil {
				day.Measures = map[string]audit.Measure{}
			}
			day.Measures[name] = s.measure()
		}
	}
	return nil
}

func readLateness(rows []engine.Row, allowed time.Duration, in *audit.Input) {
	for _, row := range rows {
		if row[0] == "day" {
			dayOf(in, row.Date(2)).LateRows = row.Int(1)
		} else if row.Int(1) > 0 {
			in.Lateness = &audit.Lateness{Rows: row.Int(1), MedianSeconds: row.Int(2), P99Seconds: row.Int(3), WorstSeconds: row.Int(4)}
			if allowed > 0 {
				in.Lateness.AllowedSeconds, in.Lateness.DroppedRows = int64(allowed.Seconds()), new(row.Int(5))
			}
		}
	}
}
