package collect

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// mixedRow is a row of a query whose rows are of several kinds.
type mixedRow struct {
	Kind   string
	Values engine.Row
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
	case "later_rows":
		var err error
		c.laterRows, err = engine.Decode[int64](row.Values)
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
