package collect

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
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
	// rowIDs lists them, if the survey could. It is good only in the survey's snapshot, so no plan may hold it.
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

// mixedRow is a row of a query whose rows are of several kinds.
type mixedRow struct {
	Kind   string
	Values engine.Row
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
	how.RowIDs = c.rowIDs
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
	byTime := func(a, b audit.Burst) int { return cmp.Or(cmp.Compare(a.Date, b.Date), a.First.Compare(b.First)) }
	slices.SortFunc(c.bursts, byTime)
	slices.SortFunc(c.arrivals, byTime)
	slices.SortFunc(c.samples, func(a, b audit.Sample) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), slices.Compare(a.Key, b.Key)) })
	return nil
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

// The rows of Source.Survey and Source.Classify, after their kinds.
type (
	dayRow struct {
		Date                 audit.Date
		Rows, Keyless, Keyed int64
		First, Last          time.Time
		Hour                 int
	}
	repeatRow struct {
		FirstDay, LastDay, FirstPartition, LastPartition audit.Date
		MayLieBetween                                    bool
		Rows, _                                          int64
	}
	burstRow struct {
		audit.Burst
		_ string
	}
	sampleRow struct {
		Rows, Copies, Payloads int64
		_, Key                 string
	}
)

// add counts one row. After an error the counts mean nothing.
func (c *Counts) add(row mixedRow) error {
	totals := &c.Totals
	switch row.Kind {
	case "day":
		day, err := engine.Decode[dayRow](row.Values)
		c.addDay(day)
		return err
	case "repeat":
		repeat, err := engine.Decode[repeatRow](row.Values)
		c.repeatedRows += repeat.Rows
		c.Repeats.Days = append(c.Repeats.Days, sqlgen.Spread(repeat.FirstDay, repeat.LastDay, repeat.MayLieBetween)...)
		if c.source.HasPartitions() {
			c.Repeats.Partitions = append(c.Repeats.Partitions, sqlgen.Spread(repeat.FirstPartition, repeat.LastPartition, repeat.MayLieBetween)...)
		}
		return err
	case "row_ids":
		found, err := engine.Decode[struct {
			Rows int64
			IDs  string
		}](row.Values)
		c.repeatedRows, c.rowIDs = found.Rows, found.IDs
		return err
	case "keys":
		keys, err := engine.Decode[struct{ Duplicated, Conflicting, RowsAfterFirst, ExtraPayloads, _ int64 }](row.Values)
		totals.DuplicatedKeys = keys.Duplicated
		totals.ConflictingKeys = keys.Conflicting
		totals.DistinctKeys -= keys.RowsAfterFirst
		totals.SurplusRows += keys.ExtraPayloads
		return err
	case "copies":
		burst, err := engine.Decode[burstRow](row.Values)
		totals.Copies += burst.Copies
		totals.SurplusRows += burst.Copies
		if i, dated := slices.BinarySearchFunc(c.days, audit.DayCount{Date: burst.Date}, byDate); dated && burst.Copies > 0 {
			c.days[i].Copies += burst.Copies
			c.bursts = append(c.bursts, burst.Burst)
		}
		return err
	case "arrivals":
		burst, err := engine.Decode[burstRow](row.Values)
		if !burst.First.IsZero() && burst.Date != sqlgen.Undated {
			c.arrivals = append(c.arrivals, burst.Burst)
		}
		return err
	case "hot":
		hot, err := engine.Decode[struct{ Keys, MostRows, _, _, _ int64 }](row.Values)
		totals.HotKeys, totals.HottestKeyRows = hot.Keys, hot.MostRows
		return err
	case "stream":
		stream, err := engine.Decode[struct{ UnmatchedRetractions, Ties, _, _, _ int64 }](row.Values)
		totals.UnmatchedRetractions = stream.UnmatchedRetractions
		if stream.Ties > 0 {
			return fault.Inputf("%w: in %s a row is both added and retracted at one %s; name an --arrival-column that tells them apart",
				ErrUnordered, words.Count(stream.Ties, "place", "places"), c.source.Rule.ArrivalColumn)
		}
		return err
	case "sample":
		sample, err := engine.Decode[sampleRow](row.Values)
		key := strings.Split(sample.Key, sqlgen.LabelSeparator)
		c.samples = append(c.samples, audit.Sample{Key: key, Rows: sample.Rows, Copies: sample.Copies, Payloads: sample.Payloads})
		return err
	}
	return fmt.Errorf("the engine gave a row of the unknown kind %q", row.Kind)
}

func (c *Counts) addDay(day dayRow) {
	c.Totals.Rows += day.Rows
	c.Totals.KeylessRows += day.Keyless
	if len(c.source.Rule.Key) > 0 {
		c.Totals.DistinctKeys += day.Keyed
	}
	if day.Date != sqlgen.Undated {
		c.hours = append(c.hours, day)
	} else if c.source.Rule.TimeColumn != "" {
		c.Totals.UndatedRows += day.Rows
	}
}

// joinHours returns the days of some hours, in order.
func joinHours(hours []dayRow) (days []audit.DayCount) {
	slices.SortFunc(hours, func(a, b dayRow) int { return cmp.Compare(a.Date, b.Date) })
	for i, hour := range hours {
		if i == 0 || hours[i-1].Date != hour.Date {
			days = append(days, audit.DayCount{Date: hour.Date, First: hour.First, Last: hour.Last, Hours: make([]int64, 24)})
		}
		day := &days[len(days)-1]
		day.Rows += hour.Rows
		day.Keyless += hour.Keyless
		day.Hours[hour.Hour] += hour.Rows
		if hour.First.Before(day.First) {
			day.First = hour.First
		}
		if hour.Last.After(day.Last) {
			day.Last = hour.Last
		}
	}
	return days
}
