package collect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// maxSpans keeps the filter for the days with repeats short. Closing a gap only reads more.
const maxSpans = 32

// Counts is what some days of a table hold.
type Counts struct {
	Totals  audit.Totals
	Days    []audit.DayCount
	Bursts  []audit.Burst
	Samples []audit.Sample
	// RepeatDays holds every row of every repeated key, in the range and its lookback.
	RepeatDays sqlgen.Days
}

// Count finds the days with repeated keys from the key and time columns alone, and compares payloads only there.
func Count(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days, samples int) (Counts, error) {
	scope := source.Scope(days)
	counts, err := Survey(ctx, reader, source, days)
	if err != nil || len(counts.RepeatDays) == 0 {
		return counts, err
	}
	progress.Step(ctx, "Compare the rows of repeated keys")
	rows, err := reader.Query(ctx, source.Classify(scope.Within(counts.RepeatDays), samples))
	if err != nil {
		return counts, err
	}
	for _, row := range rows {
		counts.addClassified(row)
	}
	slices.SortFunc(counts.Bursts, func(a, b audit.Burst) int { return cmp.Or(cmp.Compare(a.Date, b.Date), a.First.Compare(b.First)) })
	slices.SortFunc(counts.Samples, func(a, b audit.Sample) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), slices.Compare(a.Key, b.Key)) })
	return counts, nil
}

// Survey is the first half of Count. Its totals take every key as distinct.
func Survey(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days) (Counts, error) {
	progress.Step(ctx, "Count rows and find repeated keys")
	rows, err := reader.Query(ctx, source.Survey(source.Scope(days)))
	if err != nil {
		return Counts{}, err
	}
	var counts Counts
	var repeats []sqlgen.Span
	for _, row := range rows {
		switch first, last := row.Date(1), row.Date(2); {
		case row[0] == "day":
			counts.addDay(row, source.Rule)
		case row.Int(3) == 1:
			repeats = append(repeats, sqlgen.Span{From: first, To: last})
		default:
			repeats = append(repeats, sqlgen.Span{From: first, To: first}, sqlgen.Span{From: last, To: last})
		}
	}
	counts.RepeatDays = sqlgen.NewDays(repeats...).Coarsen(maxSpans)
	slices.SortFunc(counts.Days, byDate)
	return counts, nil
}

func byDate(a, b audit.DayCount) int { return cmp.Compare(a.Date, b.Date) }

func (c *Counts) addDay(row engine.Row, rule audit.Rule) {
	day := audit.DayCount{Date: row.Date(1), Rows: row.Int(2), First: instant(row, 5), Last: instant(row, 6)}
	c.Totals.Rows += day.Rows
	c.Totals.KeylessRows += row.Int(3)
	if len(rule.Key) > 0 {
		c.Totals.DistinctKeys += row.Int(4)
	}
	if day.Date != sqlgen.Undated {
		c.Days = append(c.Days, day)
	} else if rule.TimeColumn != "" {
		c.Totals.UndatedRows = day.Rows
	}
}

func (c *Counts) addClassified(row engine.Row) {
	switch row[0] {
	case "keys":
		c.Totals.DuplicatedKeys, c.Totals.ConflictingKeys = row.Int(1), row.Int(2)
		c.Totals.DistinctKeys -= row.Int(3)
		c.Totals.SurplusRows += row.Int(4)
	case "copies":
		burst := audit.Burst{Date: row.Date(1), Copies: row.Int(2), First: instant(row, 3), Last: instant(row, 4)}
		c.Totals.Copies += burst.Copies
		c.Totals.SurplusRows += burst.Copies
		if i, dated := slices.BinarySearchFunc(c.Days, audit.DayCount{Date: burst.Date}, byDate); dated && burst.Copies > 0 {
			c.Days[i].Copies += burst.Copies
			c.Bursts = append(c.Bursts, burst)
		}
	case "sample":
		key := strings.Split(row[5], sqlgen.LabelSeparator)
		c.Samples = append(c.Samples, audit.Sample{Key: key, Rows: row.Int(1), Copies: row.Int(2), Payloads: row.Int(3)})
	}
}

func instant(row engine.Row, i int) time.Time { return time.UnixMicro(row.Int(i)).UTC() }
