package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/repeats"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// A quick scan reads the key and time columns once, into a rowCounter. The engine still says what a row's key hash,
// time and day are, but is asked for the day of each bucket of time rather than of each row.

var errNeedsPlainSQL = errors.New("a quick scan cannot give the exact answer")

const (
	countFunction = "unreplay_count_rows"
	zonedType     = "TIMESTAMP WITH TIME ZONE"
	// manyRows is where their hashes take enough memory to be worth handing back at once.
	manyRows = 5_000_000
	// mostListed bounds the statement that lists the repeated hashes. Planning takes 400 bytes for each, outside the memory limit.
	mostListed = 250_000
)

type scanResult struct {
	// days may hold more than were asked for, and those perhaps in part. Times are in microseconds since 1970 UTC.
	days map[audit.Date]*scannedDay
	// repeats has an entry for each set of days that was sought.
	repeats []repeatedKeys
}

type scannedDay struct {
	tally
	hours [24]int64
}

// repeatedKeys is the days on which keys repeat, and how many rows those keys have.
type repeatedKeys struct {
	days sqlgen.Days
	rows int64
	// laterRows leaves out the first row of each hash.
	laterRows int64
	// hashes has either all those that repeat, or none.
	hashes []uint64
}

// quickScan counts the rows of some days, and finds where keys repeat within each of the sought sets of them.
func (s *Session) quickScan(ctx context.Context, source *sqlgen.Source, days sqlgen.Days, sought ...sqlgen.Days) (_ scanResult, err error) {
	zoned, err := s.isZoned(ctx, source)
	if err != nil {
		return scanResult{}, err
	}
	counter := &rowCounter{bucketMicros: (24 * time.Hour).Microseconds(), numbers: map[int64]int32{}}
	if zoned && source.Rule.TZ != "UTC" {
		// Every zone's offset has long been a number of quarter hours.
		counter.bucketMicros = (15 * time.Minute).Microseconds()
	}
	if len(sought) > 0 {
		// The hashes get the memory that the scan can spare.
		if err := s.Exec(ctx, setMemoryLimit(s.scanMemory)); err != nil {
			return scanResult{}, err
		}
		counter.finder = repeats.New(s.scratch, s.memoryLimit-s.scanMemory)
		defer func() {
			closeErr := counter.finder.Close()
			if countOf(counter.buckets) > manyRows {
				debug.FreeOSMemory()
			}
			err = cmp.Or(err, closeErr, s.Exec(context.WithoutCancel(ctx), setMemoryLimit(s.memoryLimit)))
		}()
	}
	buckets, err := s.countRows(ctx, source, days, zoned, counter)
	if err != nil {
		return scanResult{}, err
	}
	dates, firstHours, err := s.dateBuckets(ctx, buckets, zoned, source.Rule.TZ)
	if err != nil {
		return scanResult{}, err
	}
	result := scanResult{days: map[audit.Date]*scannedDay{}}
	for number, counts := range buckets {
		day := cmp.Or(result.days[dates[number]], &scannedDay{tally: noRows})
		day.merge(counts.tally)
		beforeFirst := slices.IndexFunc(counts.hours, func(rows int64) bool { return rows > 0 })
		for i, rows := range counts.hours[beforeFirst:] {
			day.hours[firstHours[number]+i] += rows
		}
		result.days[dates[number]] = day
	}
	for _, among := range sought {
		found, err := findRepeatedKeys(ctx, counter.finder, dates, among)
		if err != nil {
			return scanResult{}, err
		}
		result.repeats = append(result.repeats, found)
	}
	return result, nil
}

func countOf(buckets []bucket) (rows int64) {
	for _, counts := range buckets {
		rows += counts.rows
	}
	return rows
}

// isZoned reports whether the source's times are instants, rather than local times.
func (s *Session) isZoned(ctx context.Context, source *sqlgen.Source) (bool, error) {
	if source.Rule.TimeColumn == "" {
		return false, nil
	}
	columns, err := s.describe(ctx, fmt.Sprintf("(SELECT %s AS moment FROM %s AS t)", source.Moment(), source.From))
	if err != nil {
		return false, err
	}
	if !slices.Contains([]string{zonedType, "TIMESTAMP", "DATE"}, columns[0].Type) {
		return false, errNeedsPlainSQL
	}
	return columns[0].Type == zonedType, nil
}

// countRows passes the rows to the counter and returns its buckets, unless it has missed any row.
func (s *Session) countRows(ctx context.Context, source *sqlgen.Source, days sqlgen.Days, zoned bool, into *rowCounter) ([]bucket, error) {
	key, moment := "", "NULL"
	if into.finder != nil {
		key = ", " + source.KeyHash() + ", " + source.Keyless()
	} else if source.HasKey() {
		key = ", 0, " + source.Keyless()
	}
	if source.Rule.TimeColumn != "" {
		moment = source.Moment()
	}
	if !zoned {
		moment = "CAST(" + moment + " AS TIMESTAMP)"
	}
	s.counter.Store(into)
	defer s.counter.Store(nil)
	query := fmt.Sprintf("SELECT COUNT(*), COUNT(%s(%s%s)) FROM %s AS t WHERE %s",
		countFunction, moment, key, source.From, source.Bounds(days))
	scanned, err := engine.SelectOne[struct{ Rows, _ int64 }](ctx, s, query)
	if err != nil {
		return nil, err
	}
	buckets := into.totals()
	if countOf(buckets) != scanned.Rows {
		return nil, errNeedsPlainSQL
	}
	return buckets, nil
}

// dateBuckets returns the day of each bucket and the hour of its first row, and turns its times into instants. A bucket's
// rows are on one day if its first and last are, and no clock was changed between them.
func (s *Session) dateBuckets(ctx context.Context, buckets []bucket, zoned bool, zone string) (dates []audit.Date, hours []int, err error) {
	dates = slices.Repeat([]audit.Date{sqlgen.Undated}, len(buckets))
	hours = make([]int, len(buckets))
	var times []string
	for _, counts := range buckets {
		if !counts.undated {
			times = append(times, strconv.FormatInt(counts.first, 10), strconv.FormatInt(counts.last, 10))
		}
	}
	if len(times) == 0 {
		return dates, hours, nil
	}
	moment, offset := "make_timestamp(micros)", "0"
	if zoned {
		moment = "make_timestamptz(micros)"
		offset = fmt.Sprintf("epoch_us(timezone(%s, %s)) - micros", Literal(zone), moment)
	}
	clock := newClock(moment, zoned, zone)
	type localTime struct {
		Day            audit.Date
		HasDay         bool
		Offset, Micros int64
		Hour           int
	}
	ends, err := engine.Select[localTime](ctx, s, fmt.Sprintf(`SELECT %s, (%[1]s) IS NOT NULL, %s, %s, %s
		FROM unnest(CAST('[%s]' AS BIGINT[])) WITH ORDINALITY AS times(micros, place) ORDER BY place`,
		clock.Day, offset, clock.Micros(moment), clock.Hour(moment), strings.Join(times, ",")))
	if err != nil {
		return nil, nil, err
	}
	for number := range buckets {
		if buckets[number].undated {
			continue
		}
		first, last := ends[0], ends[1]
		ends = ends[2:]
		crossesHours := len(buckets[number].hours) == 1 && first.Hour != last.Hour
		if !first.HasDay || !last.HasDay || first.Day != last.Day || first.Offset != last.Offset || crossesHours {
			return nil, nil, errNeedsPlainSQL
		}
		dates[number] = first.Day
		hours[number] = first.Hour
		buckets[number].first = first.Micros
		buckets[number].last = last.Micros
	}
	return dates, hours, nil
}

// findRepeatedKeys finds where keys repeat among the rows of some days. dates gives the day of each bucket.
func findRepeatedKeys(ctx context.Context, finder *repeats.Finder, dates []audit.Date, among sqlgen.Days) (found repeatedKeys, err error) {
	newTags := slices.Repeat([]int32{repeats.LeftOut}, len(dates))
	for number, date := range dates {
		if among.Contains(date) {
			newTags[number] = int32(date)
		}
	}
	// A key with more than two rows may also have some between its first and last days.
	hasRowsBetween := map[sqlgen.Span]bool{}
	err = finder.Each(ctx, newTags, func(key repeats.Repeat) {
		ends := sqlgen.Span{From: audit.Date(key.Least), To: audit.Date(key.Most)}
		hasRowsBetween[ends] = hasRowsBetween[ends] || key.Count > 2
		found.rows += key.Count
		found.laterRows += key.Count - 1
		if len(found.hashes) <= mostListed {
			found.hashes = append(found.hashes, key.Hash)
		}
	})
	if len(found.hashes) > mostListed {
		found.hashes = nil
	}
	var spans []sqlgen.Span
	for ends, between := range hasRowsBetween {
		spans = append(spans, sqlgen.Spread(ends.From, ends.To, between)...)
	}
	found.days = sqlgen.NewDays(spans...)
	return found, err
}
