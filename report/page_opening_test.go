package report

import (
	"html"
	"regexp"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

func pageOf(t *testing.T, format Format, table audit.Table, plans ...*dedupe.Plan) string {
	t.Helper()
	var page strings.Builder
	result := audit.Result{GeneratedAt: found, Tables: []audit.Table{table}}
	if err := Write(&page, result, plans, Options{Format: format, PlanFile: "plan.json"}); err != nil {
		t.Fatal(err)
	}
	return page.String()
}

func changed(table audit.Table, change func(*audit.Table)) audit.Table {
	change(&table)
	return table
}

var twoDays = map[int]int64{10: 900, 11: 100}

func TestTheOpening(t *testing.T) {
	const days = " The extra rows fall on 2 days, from 2026-09-11 to 2026-09-12 (UTC)"
	const covered = " The audit ran on 2026-10-11, and covered 2026-09-01 to 2026-10-10 (UTC). "
	const sure = "The number of rows is overstated by 1,000, because some events were stored more than once." + days +
		", where they raised the count by 50%. They were still there on 2026-10-11, and this report has no record of a repair."
	measured := changed(analyzed(twoDays), func(t *audit.Table) {
		t.Measures = map[string]audit.Measure{"amount": {Stored: "12500.50", Corrected: "10000"}, "fee": {Stored: "3", Corrected: "3"},
			"refund": {Stored: "-9", Corrected: "-5"}}
	})
	revised := changed(analyzed(nil), func(t *audit.Table) {
		t.RevisionColumn, t.ViewSQL, t.Measures = "v", "SELECT 1", map[string]audit.Measure{"n": {Stored: "230", Corrected: "130"}}
	})
	for name, c := range map[string]struct {
		table audit.Table
		plans []*dedupe.Plan
		want  string
	}{
		"sums come first": {measured, nil, "The total of amount is overstated by 2,500.50, the total of refund is understated by 4 and " +
			"the number of rows is overstated by 1,000, because some events were stored more than once." + days +
			", where they raised the count by 50%. They were still there on 2026-10-11, and this report has no record of a repair."},
		"removed is not resolved": {analyzed(twoDays), []*dedupe.Plan{planned(analyzed(twoDays), dedupe.ActionApply)},
			"The number of rows was overstated by 1,000, because some events were stored more than once." + days +
				", where they raised the count by 50%. They were removed on 2026-10-11, " +
				"but this is not resolved until what was built from them is corrected and the cause is fixed."},
		"standard input raises no doubt":   {analyzed(twoDays, func(in *audit.Input) { in.Origin = audit.Origin{Source: "-"} }), nil, sure},
		"nor an engine that cannot repair": {analyzed(twoDays, func(in *audit.Input) { in.Hints.Limits.NoRepair = "It is a view." }), nil, sure},
		"no id": {analyzed(twoDays, func(in *audit.Input) { in.Rule.Key = []string{"*"} }), nil,
			"The number of rows may be overstated by 1,000, because some rows are identical, though they may be separate events." + days +
				". Someone who knows the data has to decide whether they are separate events, before anything is removed."},
		"revisions": {revised, nil, "The total of n is overstated by 100, because a plain sum also counts rows that later ones " +
			"replace or take back." + covered + "The table needs no repair, but should be read through the view below."},
		"no key": {analyzed(nil, func(in *audit.Input) { in.Rule.Key = nil }), nil,
			"The audit counted 40,000 rows, and did not check whether any was stored twice." + covered + "Nothing was found that needs doing."},
		"gone since": {changed(analyzed(nil), func(t *audit.Table) { t.Resolved = []audit.Finding{{Code: "copies"}} }), nil,
			"No event was found stored twice in the 40,000 rows that were checked." + covered +
				"The extra rows that an earlier audit found are gone, which does not show that what was built from them has been corrected."},
		"failed": {audit.Table{Name: "t", Status: audit.StatusFailed, Error: "locked"}, nil,
			"The audit did not finish, so it cannot say whether anything is overstated. It was tried at 2026-10-11 00:00 UTC. " +
				"It has to be run again, once the problem below is solved."},
	} {
		t.Run(name, func(t *testing.T) {
			blocks := strings.Split(pageOf(t, Markdown, c.table, c.plans...), "\n\n")
			if blocks[1] != c.want {
				t.Errorf("got  %s\nwant %s", blocks[1], c.want)
			}
			if strings.HasPrefix(blocks[2], ">") {
				t.Errorf("the opening needs terms explained: %s", blocks[2])
			}
			text := html.UnescapeString(regexp.MustCompile(`<[^>]*>`).ReplaceAllString(pageOf(t, HTML, c.table, c.plans...), ""))
			if !strings.Contains(text, "\n"+c.want+"\n") {
				t.Errorf("the HTML says:\n%s", text)
			}
		})
	}
}

func TestTimeToDetect(t *testing.T) {
	firstSeen := func(at time.Time) audit.Table {
		return changed(analyzed(twoDays), func(t *audit.Table) { t.Findings[0].State, t.Findings[0].FirstSeen = audit.StateOpen, at })
	}
	landed := changed(analyzed(twoDays), func(t *audit.Table) { t.Incidents[0].FirstArrival = found.Add(-5 * time.Hour) })
	for want, table := range map[string]audit.Table{
		"29 days, from the earliest repeated event to an audit at 2026-10-11 00:00": analyzed(twoDays),
		"46 h, from the earliest repeated event to an audit at 2026-09-13 00:00":    firstSeen(september.AddDate(0, 0, 12)),
		"Not known. Extra rows were first found by an audit at 2026-09-01 00:00":    firstSeen(september),
		"5 h, from the writing of the first extra row":                              landed,
	} {
		if page := pageOf(t, Markdown, table); !strings.Contains(page, "**Time to detect:** "+want) {
			t.Errorf("%q is not in:\n%s", want, page)
		}
	}
}

func TestEachDownstreamCommandComesOnceAndInOrder(t *testing.T) {
	const build, first, last = "dbt build --select daily weekly --full-refresh", "REFRESH MATERIALIZED VIEW a", "REFRESH MATERIALIZED VIEW b"
	plan := planned(analyzed(twoDays), dedupe.ActionApply)
	// Only the plan's audit knows them.
	plan.Audit.Owner, plan.Audit.DownstreamUnseen = "Finance", []string{"Other databases."}
	plan.Audit.Downstream = []audit.Dependent{
		{Name: "recent", Kind: "view", Action: "none"},
		{Name: "a", Kind: "materialized_view", Action: "refresh", Command: first},
		{Name: "daily", Kind: "model", Action: "rebuild", Command: build},
		{Name: "weekly", Kind: "model", Action: "rebuild", Command: build, Reason: "It may lose old rows."},
		{Name: "b", Kind: "materialized_view", Action: "refresh", Command: "CREATE b;\n" + last},
		{Name: "past", Kind: "snapshot", Action: "tell", Reason: "Never refresh it in full."},
		{Name: "board", Kind: "exposure", Action: "tell"},
	}
	page := pageOf(t, Markdown, analyzed(twoDays), plan)
	rest := page
	for _, want := range []string{"**Owner:** Finance", "7 known readers", "[x] **Remove 1,000", "```sql\n  " + first,
		"[ ] **Rebuild daily and weekly.** weekly: It may lose old rows.", "```sh\n  " + build,
		"<details><summary>The SQL</summary>\n\n  ```sql\n  CREATE b;\n  " + last,
		"after past.** Never refresh it in full.", "after board.",
		"Rerun any other", "| recent | view | Nothing", "| past | dbt snapshot |", "- Other databases."} {
		var isNext bool
		if _, rest, isNext = strings.Cut(rest, want); !isNext || strings.Count(page, want) != 1 {
			t.Fatalf("%q is not once and in its place in:\n%s", want, page)
		}
	}
}

func TestATermIsExplainedOnceWhereItIsFirstUsed(t *testing.T) {
	stall := analyzed(twoDays, stalling)
	page := pageOf(t, Markdown, stall, planned(stall, dedupe.ActionApply))
	blocks := strings.Split(page, "\n\n")
	for term, use := range map[string]string{"Copy": "Copies", "Stall": "stall", "Baseline": "Of expected", "Payload": "payload",
		"Quarantine": "quarantine"} {
		before, _, _ := strings.Cut(page, "**"+term+":** ")
		explained := strings.Count(before, "\n\n")
		before, _, _ = strings.Cut(page, use)
		used := strings.Count(before, "\n\n")
		// A step's command comes between.
		if strings.Count(page, "**"+term+":** ") != 1 || explained <= used || explained > used+2 {
			t.Errorf("%s is first used in %q, and explained in %q", term, blocks[used], blocks[explained])
		}
	}
	if strings.Contains(page, "**Conflict:**") {
		t.Error("a term is explained that is never used")
	}
}
