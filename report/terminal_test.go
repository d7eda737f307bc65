package report

import (
	"regexp"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
)

func TestWhatStaysOnASmallScreen(t *testing.T) {
	weeks := map[int]int64{}
	for day := 10; day < 25; day++ {
		weeks[day] = 900
	}
	stall := analyzed(map[int]int64{10: 900}, stalling, func(in *audit.Input) { in.Days[20].Rows = 100 })
	lesser := analyzed(map[int]int64{20: 500}, func(in *audit.Input) { in.Name = "clicks" })
	scanned := func(t audit.Table) audit.Table { t.Inferred = &audit.Inferred{}; return t }
	failed := audit.Table{Name: "orders", Status: audit.StatusFailed, Error: "it is locked"}
	low := analyzed(nil, func(in *audit.Input) { in.Days[20].Rows = 100 })
	doubtful := planned(analyzed(weeks, stalling))
	doubtful.Warnings = []string{"It has a replica."}
	for _, day := range doubtful.Audit.Days {
		doubtful.Removal.Days = append(doubtful.Removal.Days, dedupe.DayRemoval{Date: day.Date, Rows: day.Copies})
	}
	const verdict, cause, plan, apply = "ERROR events: 900 copies", "Why Stall", "unreplay dedupe plan", "unreplay dedupe apply plan.json"
	for name, test := range map[string]struct {
		tables []audit.Table
		plan   *dedupe.Plan
		want   []string
	}{
		"an audit":        {[]audit.Table{stall}, nil, []string{verdict, cause, "Also See above for volume_low (warning)", "Next", plan}},
		"a short audit":   {[]audit.Table{low}, nil, []string{"WARNING events: Low", "Next"}},
		"a configuration": {[]audit.Table{lesser, failed, stall}, nil, []string{"Summary 3 tables", verdict, cause, "Next", plan}},
		"a failed table":  {[]audit.Table{low, failed, low}, nil, []string{"Summary 3 tables", "FAILED orders", "WARNING events", "Next"}},
		"a scan":          {[]audit.Table{scanned(lesser), scanned(stall), scanned(low)}, nil, []string{"Summary", verdict, "Next", plan}},
		"a short plan":    {nil, planned(stall), []string{"PLAN Remove 900", cause, "Next", apply}},
		"a long plan":     {nil, doubtful, []string{"PLAN Remove 13,500", "WARNING See above for 1 warning", "Next", apply}},
	} {
		var out strings.Builder
		options := Options{Format: Table, Fold: true, Columns: 80, PlanFile: "plan.json"}
		var err error
		if test.plan != nil {
			err = WritePlan(&out, test.plan, options)
		} else {
			err = Write(&out, audit.Result{Tables: test.tables}, nil, options)
		}
		if err != nil {
			t.Fatal(err)
		}
		lines := strings.SplitAfter(out.String(), "\n")
		inView := strings.Join(strings.Fields(strings.Join(lines[max(0, len(lines)-23):], "")), " ")
		for _, want := range test.want {
			var found bool
			if _, inView, found = strings.Cut(inView, want); !found {
				t.Errorf("%s: %q is not in view, in its turn:\n%s", name, want, &out)
				break
			}
		}
		if strings.Count(out.String(), "\nNext ") != 1 || regexp.MustCompile(`.{81}`).MatchString(out.String()) {
			t.Errorf("%s: want one Next, and no line wider than the screen:\n%s", name, &out)
		}
	}
}
