package report

import (
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
)

// busy gives one day five times its rows, none of them copies.
func busy(in *audit.Input) {
	in.Days[30].Rows += 4000
	in.Totals.Rows += 4000
}

func TestTrafficIsANoteAndNotTheHeadline(t *testing.T) {
	const note = "Note High on 2026-10-01: 5,000 rows where about 1,000 were expected."
	traffic, failing := analyzed(nil, busy), analyzed(nil, busy)
	failing.FailOn = audit.SeverityWarning
	low := analyzed(nil, busy, func(in *audit.Input) { in.Days[20].Rows = 100 })
	keyless := analyzed(nil, busy, func(in *audit.Input) { in.Rule.Key = nil })
	rekeyed := analyzed(nil, busy, func(in *audit.Input) { in.Days[20].Rows, in.Days[20].Rekeyed = 2000, 1000 })
	for name, test := range map[string]struct {
		tables               []audit.Table
		starts, want, absent string
	}{
		"alone":              {[]audit.Table{traffic}, "CLEAN events: 44,000 rows, with no copies. Note", note, "WARNING"},
		"beside a low day":   {[]audit.Table{low}, "WARNING events: Low on", note, "WARNING High"},
		"failing the run":    {[]audit.Table{failing}, "WARNING events: High on", "Next", "Note High"},
		"with no key":        {[]audit.Table{keyless}, "WARNING events: High on", "Copies were not looked for", "Note High"},
		"beside rekeyed day": {[]audit.Table{rekeyed}, "WARNING events:", "WARNING High on 2026-09-21 and 2026-10-01", "Note High"},
		"among tables":       {[]audit.Table{traffic, analyzed(nil)}, "Summary 2 tables: 2 clean.", "Note events: High on", "WARNING"},
	} {
		var out strings.Builder
		if err := Write(&out, audit.Result{Tables: test.tables}, nil, Options{Format: Table}); err != nil {
			t.Fatal(err)
		}
		got := strings.Join(strings.Fields(out.String()), " ")
		if !strings.HasPrefix(got, test.starts) || !strings.Contains(got, test.want) || strings.Contains(got, test.absent) {
			t.Errorf("%s: want %q first, then %q, and no %q in\n%s", name, test.starts, test.want, test.absent, out.String())
		}
	}
	if traffic.Status != audit.StatusFindings || len(traffic.Findings) != 1 || traffic.Findings[0].Code != "volume_high" {
		t.Errorf("the result itself is %s, with %+v", traffic.Status, traffic.Findings)
	}
}
