package postgres

import (
	"cmp"
	"context"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// The server needs four scans and a sort to count a table's days and pick out the rows of its repeated keys. Sending each
// row's hash, time and place here takes one scan, and the rows that must be compared are then fetched by their places.

// A row takes about 50 bytes of the network, so the rows are sent only if the table is small or the server is near.
var (
	smallTableBytes int64 = 8 << 20
	nearRoundTrip         = 2 * time.Millisecond
)

// Survey implements engine.Surveyor, for the whole of a table that has no partitions.
func (t *table) Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) ([]engine.Row, bool, error) {
	rule := source.Rule
	isWhole := len(parts) == 1 && !parts[0].RowsOnly && slices.Equal(parts[0].Days, sqlgen.AllDays()) && rule.Where == ""
	if !isWhole || source.From != t.table.From || !source.HasKey() || rule.CountColumn != "" || rule.DiffColumn != "" {
		return nil, false, nil
	}
	stored, err := engine.SelectOne[struct {
		HasShortRowIDs bool
		Bytes          int64
	}](ctx, t, t.catalog("has_short_row_ids", t.name))
	if err != nil || !stored.HasShortRowIDs || (stored.Bytes > smallTableBytes && !t.isNear(ctx)) {
		return nil, false, err
	}
	times := newTimeKind(source)
	counter := newRowCounter(times.bucketWidth())
	defer counter.close()
	query := sqlgen.Render(t.dialect, "hashes_and_times", struct {
		*sqlgen.Source
		TimeType string
	}{source, times.typeName()})
	if err := t.streamBinary(ctx, query, counter.add); err != nil || counter.overflowed {
		return nil, false, err
	}
	rows, suits, err := t.dayRows(ctx, times, counter)
	if err != nil || !suits {
		return nil, false, err
	}
	repeated := counter.repeatedRows(ctx)
	listed := append(engine.SurveyRow(0, "row_ids", repeated.rows), repeated.ids)
	return append(rows, listed, engine.SurveyRow(0, "later_rows", repeated.laterRows)), true, ctx.Err()
}

// isNear tries several times, as a busy machine delays some.
func (s *session) isNear(ctx context.Context) bool {
	const tries = 5
	for range tries {
		start := time.Now()
		if _, err := s.exec(ctx, "SELECT 1"); err == nil && time.Since(start) < nearRoundTrip {
			return true
		}
	}
	return false
}

// timeKind says whether a source's times are instants or local times, and in which zone its days are cut.
type timeKind struct {
	zoned bool
	zone  string
}

func newTimeKind(source *sqlgen.Source) timeKind {
	if source.Rule.TimeColumn == "" {
		return timeKind{zone: source.Rule.TZ}
	}
	return timeKind{isZoned(source.Column(source.Rule.TimeColumn)), source.Rule.TZ}
}

func (k timeKind) typeName() string {
	if k.zoned {
		return "timestamptz"
	}
	return "timestamp"
}

func (k timeKind) hasOffsets() bool { return k.zoned && k.zone != "UTC" }

// bucketWidth is a stretch of time that lies within one local hour. Every zone's offset has long been a number of quarter hours.
func (k timeKind) bucketWidth() time.Duration {
	if k.hasOffsets() {
		return 15 * time.Minute
	}
	return time.Hour
}

// dayRows gives a row of the survey for each bucket. It returns false unless the server finds each
// bucket's first and last times to be in one hour of one day, with no clock changed between them.
func (t *table) dayRows(ctx context.Context, times timeKind, counter *rowCounter) (rows []engine.Row, suits bool, err error) {
	buckets := slices.SortedFunc(maps.Values(counter.buckets), func(a, b *bucket) int { return cmp.Compare(a.first, b.first) })
	var spelled []string
	for _, counts := range buckets {
		spelled = append(spelled, spellTime(counts.first), spellTime(counts.last))
	}
	zone := ""
	if times.hasOffsets() {
		zone = t.dialect.Literal(times.zone)
	}
	type hour struct{ Day, Hour, Offset int64 }
	ends, err := engine.Select[struct {
		In     hour
		Micros int64
	}](ctx, t, sqlgen.Render(t.dialect, "local_times", struct {
		Clock                 sqlgen.Clock
		Times, TimeType, Zone string
	}{t.dialect.newClock("moment", times.zoned, times.zone), strings.Join(spelled, ","), times.typeName(), zone}))
	if err != nil {
		return nil, false, err
	}
	for i, counts := range buckets {
		first, last := ends[2*i], ends[2*i+1]
		if first.In != last.In {
			return nil, false, nil
		}
		rows = append(rows, counts.dayRow(first.In.Day, first.In.Hour, first.Micros, last.Micros))
	}
	return append(rows, counter.undated.dayRow(int64(sqlgen.Undated), 0, 0, 0)), true, nil
}

func (b *bucket) dayRow(day, hour, first, last int64) engine.Row {
	return engine.SurveyRow(0, "day", day, b.rows, b.keyless, b.rows-b.keyless, first, last, hour)
}

// spellTime writes a time in the server's binary form, which is microseconds since 2000, as the session's zone of UTC reads it.
func spellTime(micros int64) string {
	epoch := time.Date(2000, 1, 1, 0, 0, 0, 0, time.UTC)
	return time.UnixMicro(epoch.UnixMicro() + micros).UTC().Format("2006-01-02T15:04:05.999999")
}
