package enginetest

import (
	"database/sql"
	"flag"
	"strconv"
	"testing"
	"time"

	"pgregory.net/rapid"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

// checkRandomly gives each trial a new folder. The trials are repeatable and few, unless the command line asks otherwise.
func checkRandomly(t *testing.T, trials int, trial func(t *rapid.T, folder string)) {
	t.Helper()
	for name, value := range map[string]string{"rapid.seed": "20260907", "rapid.checks": strconv.Itoa(trials)} {
		if setting := flag.Lookup(name); setting.Value.String() == setting.DefValue {
			must(t, name, setting.Value.Set(value))
			t.Cleanup(func() { _ = setting.Value.Set(setting.DefValue) })
		}
	}
	rapid.Check(t, func(random *rapid.T) { trial(random, t.TempDir()) })
}

// RunProperty runs only the test that compares the audit, repair and undo of random tables with a plain count.
func RunProperty(t *testing.T, h Harness) {
	checkRandomly(t, h.Trials, func(t *rapid.T, folder string) {
		m := model{scenario: drawScenario(t), positioned: h.onFiles(), loadDay: h.LoadDay}
		m.events = drawEvents(t, h)
		f := h.fixtureIn(t, folder, m.events, m.scenario)

		if !h.repairs() {
			wantCounts(t, f.audit(), m)
			return
		}
		survivors, removed, repairable := m.repair()
		err := f.makePlan()
		if !repairable {
			wantRefused(t, "plan", err)
			return
		}
		must(t, "plan", err)
		wantCounts(t, f.plan.Audit, m)
		same(t, "the rows to remove", f.plan.Removal.Rows, len(removed))
		f.wantRoundTrip(m.events, survivors, removed)
	})
}

func wantCounts(t T, got audit.Table, m model) {
	t.Helper()
	totals, days, differing := m.count()
	gotDays := map[audit.Date]dayCount{}
	for _, day := range got.Days {
		if day.Rows > 0 {
			gotDays[day.Date] = dayCount{day.Rows, day.Copies}
		}
	}
	same(t, "the totals", got.Totals, totals)
	same(t, "the days", gotDays, days)
	same(t, "the differing columns", got.DifferingColumns, differing)
}

func pick[V any](t *rapid.T, label string, values ...V) V {
	return rapid.SampledFrom(values).Draw(t, label)
}

func drawScenario(t *rapid.T) scenario {
	s := scenario{conflicts: pick(t, "conflicts", dedupe.KeepAll, dedupe.KeepAll, dedupe.KeepFirst, dedupe.KeepLast)}
	s.rule = pick(t, "delivery",
		audit.Rule{DeliveryColumns: []string{"batch", "loaded_at"}, ArrivalColumn: "loaded_at"},
		audit.Rule{DeliveryColumns: []string{"event_timestamp", "loaded_at", "batch"}, ArrivalColumn: "event_timestamp"},
		audit.Rule{DeliveryColumns: []string{"event_timestamp", "loaded_at"}, ArrivalColumn: "loaded_at"},
		audit.Rule{DeliveryColumns: []string{"loaded_at", "batch"}},
		audit.Rule{})
	s.rule.Key = pick(t, "key", []string{"event_id"}, []string{"org", "event_id"})
	s.rule.TimeColumn = "event_timestamp"
	s.rule.LookbackDays = pick(t, "lookback", 31, 1, 0)
	s.rule.TZ = pick(t, "tz", "UTC", "America/New_York", "Asia/Kolkata")
	zone, err := time.LoadLocation(s.rule.TZ)
	must(t, "load the zone", err)
	s.zone = zone
	day := func(n audit.Date) *audit.Date { return new(audit.DateOf(firstDay) + n) }
	s.days = pick(t, "range",
		audit.Range{}, audit.Range{From: day(1), To: day(2)}, audit.Range{}, audit.Range{From: day(2)}, audit.Range{To: day(1)})
	return s
}

// drawEvents draws from few values, and delivers some events again, so that every kind of repeat is common.
func drawEvents(t *rapid.T, h Harness) []Event {
	drawText := func(label string, values ...string) sql.Null[string] {
		options := []sql.Null[string]{}
		for _, value := range values {
			if value != "" || !h.EmptyIsNull {
				options = append(options, text(value))
			}
		}
		return pick(t, label, append(options, sql.Null[string]{})...)
	}
	drawTime := func(label string) sql.Null[int64] {
		if rapid.IntRange(0, 7).Draw(t, label+" kind") == 7 {
			return sql.Null[int64]{}
		}
		// The hours lie either side of midnight in each zone.
		return at(pick(t, label+" day", 1, 2, 0, 3), pick(t, label+" hour", 0, 4, 5, 18, 19, 23))
	}
	var events []Event
	for range rapid.IntRange(1, 12).Draw(t, "events") {
		event := Event{
			Org: drawText("org", "x", ""), ID: drawText("id", "a", "A", "7", "007", "a ", "b", "c", "d", ""), Time: drawTime("time"),
			Page: drawText("page", "/x", "/X", "", "NULL", "a,\"b\"\n'é\x1f"), Amount: pick[int64](t, "amount", 1, 2), LoadedAt: drawTime("loaded"),
		}
		events = append(events, event)
		for range pick(t, "deliveries", 1, 2, 0, 3) {
			again := event
			switch pick(t, "change", "none", "loaded", "time", "batch", "page") {
			case "loaded":
				again.LoadedAt = drawTime("loaded")
			case "time":
				again.Time, again.LoadedAt = drawTime("time"), drawTime("loaded")
			case "batch":
				again.Batch = number(pick[int64](t, "batch", 9, 10))
			case "page":
				again.Page = drawText("page", "/y", "/x")
				again.LoadedAt = drawTime("loaded")
			}
			events = append(events, again)
		}
	}
	return rapid.Permutation(events).Draw(t, "order")
}
