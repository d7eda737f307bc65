package collect

import (
	"cmp"
	"context"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/progress"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/words"
)

// maxSpans keeps the filter for the days with repeats short. Closing a gap only reads more.
const maxSpans = 32

const surveyPurpose, classifyPurpose = "Count rows and find repeated keys", "Compare the rows of repeated keys"

// Counts is what some days of a table hold.
type Counts struct {
	Totals audit.Totals
	Days   []audit.DayCount
	// Bursts place the copies by their own times, and Arrivals by when they landed.
	Bursts, Arrivals []audit.Burst
	Samples          []audit.Sample
	// Repeats holds every row of every repeated key, in the range and its lookback.
	Repeats sqlgen.Window
	// suspects counts those rows, and any whose key only has the hash of another.
	suspects int64
}

// Count finds where keys repeat from the key and time columns alone, and compares payloads only there.
func Count(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days) (Counts, error) {
	counts, err := Survey(ctx, reader, source, sqlgen.Part{Days: days})
	if err != nil {
		return Counts{}, err
	}
	err = counts[0].classify(ctx, reader, source, days, sqlgen.Classification{})
	return counts[0], err
}

// classify is the second half of Count.
func (c *Counts) classify(ctx context.Context, reader engine.Reader, source *sqlgen.Source, days sqlgen.Days, how sqlgen.Classification) error {
	if len(c.Repeats.Days) == 0 {
		return nil
	}
	progress.Step(ctx, classifyPurpose)
	how.EveryKey = c.mostlyRepeats(days)
	rows, err := reader.Query(ctx, source.Classify(source.Scope(days).Within(c.Repeats), how))
	distinct := c.Totals.DistinctKeys
	for _, row := range rows {
		if row[0] == "stream" && row.Int(2) > 0 {
			return fault.Inputf("%w: in %s a row is both added and retracted at one %s; name an --arrival-column that tells them apart",
				ErrUnordered, words.Count(row.Int(2), "place", "places"), source.Rule.ArrivalColumn)
		}
		c.addClassified(row)
	}
	if c.Totals.DuplicatedKeys == 0 && c.Totals.DistinctKeys == distinct && source.ReadsEveryKey() {
		c.Repeats = sqlgen.Window{}
	}
	for _, bursts := range [][]audit.Burst{c.Bursts, c.Arrivals} {
		slices.SortFunc(bursts, func(a, b audit.Burst) int { return cmp.Or(cmp.Compare(a.Date, b.Date), a.First.Compare(b.First)) })
	}
	slices.SortFunc(c.Samples, func(a, b audit.Sample) int { return cmp.Or(cmp.Compare(b.Rows, a.Rows), slices.Compare(a.Key, b.Key)) })
	return err
}

// mostlyRepeats is about the days on which keys repeat. The rows of a lookback are not known.
func (c *Counts) mostlyRepeats(days sqlgen.Days) bool {
	rows := c.Totals.Rows
	for _, day := range c.Days {
		if !c.Repeats.Days.Contains(day.Date) {
			rows -= day.Rows
		}
	}
	return len(c.Repeats.Days.Without(days)) == 0 && sqlgen.MostlyRepeats(c.suspects, rows)
}

// Survey is the first half of Count, for each part. Its totals take every key as distinct.
func Survey(ctx context.Context, reader engine.Reader, source *sqlgen.Source, parts ...sqlgen.Part) ([]Counts, error) {
	progress.Step(ctx, surveyPurpose)
	rows, err := surveyRows(ctx, reader, source, parts)
	if err != nil {
		return nil, err
	}
	all := make([]Counts, len(parts))
	for _, row := range rows {
		counts, row := &all[row.Int(0)], row[1:]
		if row[0] == "day" {
			counts.addDay(row, source.Rule)
			continue
		}
		counts.Repeats.Days = append(counts.Repeats.Days, sqlgen.Spread(row.Date(1), row.Date(2), row.Int(5) == 1)...)
		if counts.suspects += row.Int(6); source.HasPartitions() {
			counts.Repeats.Partitions = append(counts.Repeats.Partitions, sqlgen.Spread(row.Date(3), row.Date(4), row.Int(5) == 1)...)
		}
	}
	for i, part := range parts {
		repeats := &all[i].Repeats
		if source.ReadsEveryKey() && !part.RowsOnly && all[i].Totals.DistinctKeys > 0 {
			*repeats = source.Scope(part.Days).Read
		}
		repeats.Days, repeats.Partitions = sqlgen.NewDays(repeats.Days...).Coarsen(maxSpans), sqlgen.NewDays(repeats.Partitions...).Coarsen(maxSpans)
		slices.SortFunc(all[i].Days, byDate)
	}
	return all, nil
}

func surveyRows(ctx context.Context, reader engine.Reader, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, error) {
	if surveyor, ok := reader.(engine.Surveyor); ok {
		if rows, suits, err := surveyor.Survey(ctx, source, parts); suits || err != nil {
			return rows, err
		}
	}
	return reader.Query(ctx, source.Survey(parts))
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
	case "arrivals":
		if row[3] != "" && row.Date(1) != sqlgen.Undated {
			c.Arrivals = append(c.Arrivals, audit.Burst{Date: row.Date(1), Copies: row.Int(2), First: instant(row, 3), Last: instant(row, 4)})
		}
	case "hot":
		c.Totals.HotKeys, c.Totals.HottestKeyRows = row.Int(1), row.Int(2)
	case "stream":
		c.Totals.UnmatchedRetractions = row.Int(1)
	case "sample":
		key := strings.Split(row[5], sqlgen.LabelSeparator)
		c.Samples = append(c.Samples, audit.Sample{Key: key, Rows: row.Int(1), Copies: row.Int(2), Payloads: row.Int(3)})
	}
}

func instant(row engine.Row, i int) time.Time { return time.UnixMicro(row.Int(i)).UTC() }
