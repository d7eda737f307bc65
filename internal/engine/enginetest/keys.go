package enginetest

import (
	"database/sql"
	"fmt"
	"slices"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/missing"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// side stores events, and opens them for a comparison of keys.
func (h Harness) side(t *testing.T, events []Event, key ...string) missing.Side {
	rule := audit.Rule{Key: key, TimeColumn: "event_timestamp", TZ: "UTC"}
	reader, err := h.Driver.Open(t.Context(), h.Create(t, t.TempDir(), events).Origin(), missing.ToOpen(rule))
	must(t, "open", err)
	t.Cleanup(func() { reader.Close() })
	source, err := collect.Bind(t.Context(), reader, rule, collect.Needs{})
	must(t, "bind", err)
	return missing.Side{Name: "events", Reader: reader, Source: source}
}

// foreign is a dialect that passes for another engine's.
type foreign struct{ sqlgen.Dialect }

func (foreign) Folder() string { return "foreign" }

// testKeyDigests holds an engine to the digests that every other gives, or two equal tables would differ in every bucket.
func testKeyDigests(t *testing.T, h Harness) {
	const bits = 2
	var events []Event
	texts, numbers, pairs := map[string]bool{}, map[string]bool{}, map[string]bool{}
	for i := range 60 {
		e := event(fmt.Sprint([]string{"e", "E", "é雪 '", "a|"}[i%4], i/4), 1, "/", 11)
		e.Amount = int64(i-30) << 40
		again := e
		again.Time = at(2, 3)
		events = append(events, e, again)
		texts[e.ID.V] = true
		numbers[fmt.Sprint(e.Amount)] = true
		pairs[fmt.Sprint([]string{"e", "E", "é雪 '", "a|+"}[i%4], i/4, "|,", e.Amount)] = true
	}
	for _, test := range []struct {
		key []string
		ids map[string]bool
	}{{[]string{"event_id"}, texts}, {[]string{"amount"}, numbers}, {[]string{"event_id", "amount"}, pairs}} {
		type digest struct{ Keys, LowSum int64 }
		const lowDigits = 1e15 // The whole sum is wider than 64 bits.
		want, got := map[int64]digest{}, map[int64]digest{}
		for id := range test.ids {
			hash := sqlgen.HashOf(id)
			bucket := want[hash%(1<<bits)]
			want[hash%(1<<bits)] = digest{bucket.Keys + 1, (bucket.LowSum + hash) % lowDigits}
		}
		side := h.side(t, events, test.key...)
		other := *side.Source
		other.Dialect = foreign{other.Dialect}
		keys := side.Source.KeysAgainst(&other, sqlgen.AllDays(), firstDay.AddDate(0, 1, 0), 0)
		rows, err := side.Reader.Query(t.Context(), keys.Digests(sqlgen.Buckets{}, bits))
		must(t, "digest", err)
		for _, row := range rows {
			bucket, err := engine.Decode[struct{ Number, Keys, LowSum int64 }](engine.Row{row[1], row[3], row[4][len(row[4])-15:]})
			must(t, "decode", err)
			got[bucket.Number] = digest{bucket.Keys, bucket.LowSum}
		}
		same(t, fmt.Sprint("the digests of ", test.key), got, want)
	}
}

// testComparesKeys takes a comparison through each of its statements.
func testComparesKeys(t *testing.T, h Harness) {
	undated := event("undated", 0, "/", 0)
	undated.Time = sql.Null[int64]{}
	ours := slices.Concat(replayed(), []Event{undated, event("moved", 2, "/", 0), event("far", 9, "/", 0), event("extra", 1, "/", 0)})
	theirs := originals()
	for _, id := range []string{"undated", "moved", "far", "lost", "lost", "A"} {
		theirs = append(theirs, event(id, 1, "/", 0))
	}
	day := audit.DateOf(firstDay) + 1
	request := missing.Request{Days: sqlgen.DaysAt(day), Now: firstDay.AddDate(0, 1, 0), Grace: time.Minute}
	found, err := missing.CompareKeys(t.Context(), h.side(t, ours, "event_id"), h.side(t, theirs, "event_id"), request)
	must(t, "compare", err)
	same(t, "missing", found.Lacking, map[audit.Date]int64{day: 2})
	same(t, "extra", found.Missing.ExtraRows, 1)
}
