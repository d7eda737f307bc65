package sqlcheck_test

import (
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/sqlcheck"
)

var suggestedView = regexp.MustCompile(`(?s)\nCREATE VIEW .*? AS\n(.*?);\n`)

// The program is run against the stand-in, and every statement that it really sends is analysed.
func TestEveryShapeInEveryLayout(t *testing.T) {
	const source = "bq://example.com:p.d.events"
	ranged := []string{"--from", "2026-09-01", "--to", "2026-09-30"}
	lookback := []string{"--delivery-columns", "event_timestamp,doc,tags,ratio,a b'#,raw,flag,price,pause,place,nested"}
	audits := [][]string{
		{"--samples", "3", "--key", "event_id,raw,ratio,doc,place,nested,tags,stay,clock"},
		{"--all", "--key", "*", "--samples", "1"},
		{"--changed-since", "2026-01-01", "--tz", "America/New_York"},
		{"volume", "--time-column", "on_date", "--count-column", "tenant"},
		{"--time-column", "local_time", "--arrival-column", "iso_text", "--tz", "Asia/Tokyo"},
		{"--time-column", "millis", "--arrival-column", "tenant"},
		{"--time-column", "millis", "--time-format", "epoch-ns", "--all"},
		{"--time-column", "us_text", "--time-format", "day-first", "--all"},
		{"--time-column", "us_text", "--time-format", "%m/%d/%Y %H:%M"},
		{"--dry-run"},
		{"--all", "--measure", "price,ratio,tenant", "--by", "doc", "--arrival-column",
			"local_time", "--allowed-lateness", "1h", "--expected-daily-rows", "1"},
		{"--key", "iso_text", "--revision-column", "tenant", "--measure", "price", "--samples", "1"},
		{"--key", "iso_text", "--all"},
		{"--diff-column", "tenant", "--arrival-column", "local_time", "--measure", "price", "--by", "flag", "--samples", "1"},
	}
	repairs := [][]string{
		{"--all"},
		slices.Concat(ranged, []string{"--diff-column", "tenant", "--arrival-column", "local_time"}),
		slices.Concat(ranged, lookback, []string{"--arrival-column", "local_time"}),
		slices.Concat(ranged, lookback, []string{"--conflicts", "keep-last"}),
		slices.Concat(lookback, []string{"--all", "--conflicts", "keep-first", "--time-column", "iso_text"}),
	}
	for name, layout := range bqtest.Layouts() {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			server := bqtest.NewServer(t)
			server.Everything("example.com:p", "d", "events", layout)
			server.Direct(`UPDATE "example.com:p.d.events" SET tenant = 1, price = COALESCE(price, length(event_id))`)
			run := func(args ...string) {
				t.Helper()
				var output strings.Builder
				if code := cmd.Run(t.Context(), slices.Concat(args, []string{"--endpoint", server.URL, "--now", "2026-10-15"}),
					nil, &output, &output); code > 1 {
					t.Fatalf("%v: exit code %d:\n%s", args, code, &output)
				}
				if view := suggestedView.FindStringSubmatch(output.String()); view != nil {
					server.Run(view[1])
				}
			}
			for _, args := range audits {
				run(slices.Concat([]string{"audit"}, args, []string{source})...)
			}
			for _, args := range repairs {
				plan := filepath.Join(t.TempDir(), "plan.json")
				run(append([]string{"dedupe", "plan", source, "--plan-file", plan}, args...)...)
				run("dedupe", "apply", plan, "--yes")
				run("dedupe", "validate", plan)
				run("dedupe", "undo", plan, "--yes")
				run("dedupe", "purge", plan, "--yes")
			}

			seen := map[string]bool{}
			for _, job := range server.Jobs() {
				if !seen[job.SQL] {
					if err := sqlcheck.Check(job.SQL, job.Tables); err != nil {
						t.Error(err)
					}
				}
				seen[job.SQL] = true
			}
			t.Logf("analysed %d queries and scripts", len(seen))
			if len(seen) < 50 {
				t.Error("too few statements were sent")
			}
		})
	}
}
