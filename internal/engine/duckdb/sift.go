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
	"github.com/unreplay/unreplay/internal/engine/duckdb/repeats"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Sifting scans the key and time columns once, into a sieve. The engine still says what a row's key hash, time
// and day are, but is asked for the day of each bucket of time rather than of each row.

// errUnsuited says that only the plain SQL can give the exact answer.
var errUnsuited = errors.New("the rows cannot be sifted")

const (
	zonedType = "TIMESTAMP WITH TIME ZONE"
	// manyRows is where their hashes take enough memory to be worth handing back at once.
	manyRows = 5_000_000
)

// sifted is what a scan found.
type sifted struct {
	// days may hold more than were asked for, and those perhaps in part. Times are in microseconds since 1970 UTC.
	days map[audit.Date]bucket
	// repeats has an entry for each set of days that was sought.
	repeats []repeated
}

// repeated is the days on which keys repeat, and how many rows those keys have.
type repeated struct {
	days sqlgen.Days
	rows int64
}

// sift counts the rows of some days, and finds where keys repeat within each of the sought sets of them.
func (s *Session) sift(ctx context.Context, source *sqlgen.Source, days sqlgen.Days, sought ...sqlgen.Days) (found sifted, err error) {
	zoned, err := s.isZoned(ctx, source)
	if err != nil {
		return found, err
	}
	sv := &sieve{width: (24 * time.Hour).Microseconds(), tags: map[int64]int32{}}
	if zoned && source.Rule.TZ != "UTC" {
		// Every zone's offset has long been a number of quarter hours.
		sv.width = (15 * time.Minute).Microseconds()
	}
	var scanned int64
	if len(sought) > 0 {
		// The hashes get the memory that the scan can spare.
		if err := s.Exec(ctx, setMemoryLimit(s.scanMemory)); err != nil {
			return found, err
		}
		sv.finder = repeats.New(s.scratch, s.memoryLimit-s.scanMemory)
		defer func() {
			closeErr := sv.finder.Close()
			if sv.idle = nil; scanned > manyRows {
				debug.FreeOSMemory()
			}
			err = cmp.Or(err, closeErr, s.Exec(context.WithoutCancel(ctx), setMemoryLimit(s.memoryLimit)))
		}()
	}
	buckets, err := s.scan(ctx, source, days, zoned, sv)
	if err != nil {
		return found, err
	}
	dates, err := s.date(ctx, buckets, zoned, source.Rule.TZ)
	if err != nil {
		return found, err
	}
	found.days = map[audit.Date]bucket{}
	for tag, b := range buckets {
		scanned += b.rows
		if day, ok := found.days[dates[tag]]; ok {
			b.merge(day)
		}
		found.days[dates[tag]] = b
	}
	for _, among := range sought {
		r, err := findRepeats(ctx, sv.finder, dates, among)
		if err != nil {
			return found, err
		}
		found.repeats = append(found.repeats, r)
	}
	return found, nil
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
		return false, errUnsuited
	}
	return columns[0].Type == zonedType, nil
}

// scan fills the sieve, and returns its buckets by tag.
func (s *Session) scan(ctx context.Context, source *sqlgen.Source, days sqlgen.Days, zoned bool, sv *sieve) ([]bucket, error) {
	key, moment := "", "NULL"
	if sv.finder != nil {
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
	s.sieve.Store(sv)
	defer s.sieve.Store(nil)
	rows, err := s.Query(ctx, fmt.Sprintf("SELECT COUNT(*), COUNT(%s(%s%s)) FROM %s AS t WHERE %s",
		sieveFunction, moment, key, source.From, source.Bounds(days)))
	if err != nil {
		return nil, err
	}
	buckets, missed := sv.buckets(), rows[0].Int(0)
	for _, b := range buckets {
		missed -= b.rows
	}
	if missed != 0 {
		return nil, errUnsuited
	}
	return buckets, nil
}

// date returns the day of each bucket, and turns its times into instants. A bucket's rows are on one
// day if its first and last are, and no clock was changed between them.
func (s *Session) date(ctx context.Context, buckets []bucket, zoned bool, zone string) ([]audit.Date, error) {
	var times []string
	for _, b := range buckets {
		if !b.undated {
			times = append(times, strconv.FormatInt(b.first, 10), strconv.FormatInt(b.last, 10))
		}
	}
	var rows []engine.Row
	if len(times) > 0 {
		moment, offset := "make_timestamp(micros)", "0"
		if zoned {
			moment, offset = "make_timestamptz(micros)", fmt.Sprintf("epoch_us(timezone(%s, make_timestamptz(micros))) - micros", Literal(zone))
		}
		clock := newClock(moment, zoned, zone)
		var err error
		rows, err = s.Query(ctx, fmt.Sprintf("SELECT %s, %s, %s FROM unnest(CAST('[%s]' AS BIGINT[])) WITH ORDINALITY AS times(micros, place) ORDER BY place",
			clock.Day, offset, clock.Micros(moment), strings.Join(times, ",")))
		if err != nil {
			return nil, err
		}
	}
	dates := make([]audit.Date, len(buckets))
	for tag := range buckets {
		b := &buckets[tag]
		if dates[tag] = sqlgen.Undated; b.undated {
			continue
		}
		first, last := rows[0], rows[1]
		if rows = rows[2:]; first[0] == "" || !slices.Equal(first[:2], last[:2]) {
			return nil, errUnsuited
		}
		dates[tag], b.first, b.last = first.Date(0), first.Int(2), last.Int(2)
	}
	return dates, nil
}

// findRepeats finds where keys repeat among the rows of some days. dates gives the day of each tag.
func findRepeats(ctx context.Context, finder *repeats.Finder, dates []audit.Date, among sqlgen.Days) (found repeated, err error) {
	newTags := make([]int32, len(dates))
	for tag, date := range dates {
		if newTags[tag] = repeats.LeftOut; among.Contains(date) {
			newTags[tag] = int32(date)
		}
	}
	between := map[sqlgen.Span]bool{}
	err = finder.EachAs(ctx, newTags, func(key repeats.Repeat) {
		ends := sqlgen.Span{From: audit.Date(key.Least), To: audit.Date(key.Most)}
		between[ends] = between[ends] || key.Count > 2
		found.rows += key.Count
	})
	var spans []sqlgen.Span
	for ends := range between {
		spans = append(spans, sqlgen.Spread(ends.From, ends.To, between[ends])...)
	}
	found.days = sqlgen.NewDays(spans...)
	return found, err
}
