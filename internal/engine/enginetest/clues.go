package enginetest

import (
	"fmt"
	"regexp"
	"testing"

	"github.com/unreplay/unreplay/audit"
)

var setsBothAside = regexp.MustCompile(`--delivery-columns (loaded_at,batch|batch,loaded_at)`)

// testReloaded loads a day twice, with batch as a serial number. Only rows that bear it out get the advice to set that aside.
func testReloaded(t *testing.T, h Harness) {
	for name, test := range map[string]struct {
		change func(again *Event, i int)
		advise bool
	}{
		"a second load":           {func(*Event, int) {}, true},
		"one row differs":         {func(again *Event, i int) { again.Amount += int64(i / 19) }, false},
		"the number is no serial": {func(again *Event, _ int) { again.Batch.V *= 100 }, false},
	} {
		var events []Event
		for i := range 20 {
			first := event(fmt.Sprint("e", i), 1, fmt.Sprint("/", i), 11)
			first.Batch = number(int64(i))
			again := first
			again.Batch = number(int64(20 + i))
			again.LoadedAt = at(2, 11)
			test.change(&again, i)
			events = append(events, first, again)
		}
		s := plainScenario()
		s.rule.DeliveryColumns = nil
		s.rule.ArrivalColumn = ""
		f := h.fixture(t, events, s)
		f.request.Audit.Options.ExpectedDailyRows = 15
		table := f.audit()
		same(t, name+": the day", fmt.Sprint(table.Days[0].ExplainedBy, " ", table.Days[0].ConflictRows), "conflicts 20")
		same(t, name+": the advice", setsBothAside.MatchString(table.Findings[0].Command), test.advise)
	}
}

// testOriginalAfterTheRange has a row that arrived after its twin, though the twin has the later time.
func testOriginalAfterTheRange(t *testing.T, h Harness) {
	original, copied := event("a", 3, "/a", 11), event("a", 1, "/a", 11)
	copied.LoadedAt = at(4, 0)
	first, laterCopy := event("b", 1, "/b", 11), event("b", 3, "/b", 11)
	s := plainScenario()
	s.rule.DeliveryColumns = []string{"event_timestamp", "loaded_at"}
	s.rule.LookbackDays = 31
	s.days = audit.Range{From: new(audit.DateOf(firstDay)), To: new(audit.DateOf(firstDay) + 1)}
	f := h.fixture(t, []Event{original, copied, first, laterCopy}, s)
	f.mustPlan()
	f.apply()
	f.wantRepaired([]Event{original, first, laterCopy}, []Event{copied})
}

// testRekeyed has two high days: on one each event comes again under a new id, and on the other they are all different.
func testRekeyed(t *testing.T, h Harness) {
	var events []Event
	for i := range 120 {
		events = append(events, event(fmt.Sprint("r", i), 1, fmt.Sprint("/", i/2), 11), event(fmt.Sprint("t", i), 2, fmt.Sprint("/", i), 11))
	}
	f := h.fixture(t, events, plainScenario())
	f.request.Audit.Options.ExpectedDailyRows = 60
	table := f.auditAndPlan()
	days := table.Days
	same(t, "the days", fmt.Sprintln(days[0].ExplainedBy, days[0].Rekeyed, days[1].ExplainedBy, days[1].Rekeyed), "rekeyed 60 traffic 0\n")
	same(t, "the finding", table.Findings[0].Code, "rekeyed")
	if h.repairs() {
		same(t, "the rows to remove", f.plan.Removal.Rows, 0)
	}
}
