package collect

import (
	"cmp"
	"context"
	"slices"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// maxSpans keeps the filter for the days with repeats short. Closing a gap only reads more.
const maxSpans = 32

const surveyPurpose, classifyPurpose = "Count rows and find repeated keys", "Compare the rows of repeated keys"

// Counts is what some days of a table hold.
type Counts struct {
	Totals audit.Totals
	// Repeats holds every row of every repeated key, in the range and its lookback.
	Repeats sqlgen.Window
	// repeatedRows counts those rows, and any whose key only has the hash of another.
	repeatedRows int64
	// laterRows counts those of them that follow the first of their hash, if the survey could.
	laterRows int64
	// rowIDs lists the repeated rows, if the survey could. It is good only in the survey's snapshot, so no plan may hold it.
	rowIDs string

	source *sqlgen.Source
	part   sqlgen.Part
	// hours are as the survey gives them, and days the same added up.
	hours []dayRow
	days  []audit.DayCount
	// bursts place the copies by their own times, and arrivals by when they landed.
	bursts, arrivals []audit.Burst
	samples          []audit.Sample
}

// Count finds where keys repeat from the key and time columns alone, and compares payloads only there.
func Count(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days) (Counts, error) {
	counts, err := Survey(ctx, reader, source, sqlgen.Part{Days: days})
	if err != nil {
		return Counts{}, err
	}
	err = counts[0].classify(ctx, reader, sqlgen.Classification{})
	return counts[0], err
}

// Survey is the first half of Count, for each part. Its totals take every key as distinct.
func Survey(ctx context.Context, reader engine.Reader, source *sqlgen.Source, parts ...sqlgen.Part) ([]Counts, error) {
	progress.Step(ctx, surveyPurpose)
	rows, err := surveyRows(ctx, reader, source, parts)
	if err != nil {
		return nil, err
	}
	all := make([]Counts, len(parts))
	for i, part := range parts {
		all[i] = Counts{source: source, part: part}
	}
	for _, values := range rows {
		row, err := engine.Decode[struct {
			Part int
			mixedRow
		}](values)
		if err != nil {
			return nil, err
		}
		if err := all[row.Part].add(row.mixedRow); err != nil {
			return nil, err
		}
	}
	for i, part := range parts {
		repeats := &all[i].Repeats
		if source.ReadsEveryKey() && !part.RowsOnly && all[i].Totals.DistinctKeys > 0 {
			*repeats = source.Scope(part.Days).Read
		}
		repeats.Days = sqlgen.NewDays(repeats.Days...).Coarsen(maxSpans)
		repeats.Partitions = sqlgen.NewDays(repeats.Partitions...).Coarsen(maxSpans)
		all[i].days = joinHours(all[i].hours)
	}
	return all, nil
}

func surveyRows(ctx context.Context, reader engine.Reader, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, error) {
	if surveyor, ok := reader.(engine.Surveyor); ok {
		rows, suits, err := surveyor.Survey(ctx, source, parts)
		if suits || err != nil {
			return rows, err
		}
	}
	return reader.Query(ctx, source.Survey(parts))
}

// classify is the second half of Count.
func (c *Counts) classify(ctx context.Context, reader engine.Reader, how sqlgen.Classification) error {
	if len(c.Repeats.Days) == 0 {
		return nil
	}
	progress.Step(ctx, classifyPurpose)
	how.EveryKey = c.mostlyRepeats()
	how.RowIDs, how.LaterRows = c.rowIDs, c.laterRows
	rows, err := engine.Select[mixedRow](ctx, reader, c.source.Classify(c.source.Scope(c.part.Days).Within(c.Repeats), how))
	if err != nil {
		return err
	}
	keyedRows := c.Totals.DistinctKeys
	for _, row := range rows {
		if err := c.add(row); err != nil {
			return err
		}
	}
	if c.Totals.DuplicatedKeys == 0 && c.Totals.DistinctKeys == keyedRows && c.source.ReadsEveryKey() {
		c.Repeats = sqlgen.Window{}
	}
	slices.SortFunc(c.bursts, byTime)
	slices.SortFunc(c.arrivals, byTime)
	slices.SortFunc(c.samples, func(a, b audit.Sample) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), slices.Compare(a.Key, b.Key)) })
	return nil
}

func byTime(a, b audit.Burst) int {
	return cmp.Or(cmp.Compare(a.Date, b.Date), a.First.Compare(b.First))
}

// mostlyRepeats reports whether most rows repeat on the days on which any do. The rows of a lookback are not known.
func (c *Counts) mostlyRepeats() bool {
	rows := c.Totals.Rows
	for _, day := range c.days {
		if !c.Repeats.Days.Contains(day.Date) {
			rows -= day.Rows
		}
	}
	return len(c.Repeats.Days.Without(c.part.Days)) == 0 && sqlgen.MostlyRepeats(c.repeatedRows, rows)
}
