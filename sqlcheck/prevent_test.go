package sqlcheck_test

import (
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/sqlcheck"
)

func TestPrevention(t *testing.T) {
	for layout, rule := range map[string][]string{
		"by its time":         {"--key", "event_id,tenant"},
		"by another date":     {"--arrival-column", "iso_text", "--delivery-columns", "on_date,event_timestamp,doc"},
		"by ingestion day":    {"--key", "event_id,nested.n"},
		"by an integer range": {"--revision-column", "millis"},
		"unpartitioned":       {"--diff-column", "tenant", "--arrival-column", "millis"},
	} {
		server := bqtest.NewServer(t)
		server.Everything("p", "d", "events", bqtest.Layouts()[layout])
		server.Direct(`UPDATE "p.d.events" SET tenant = 1`)
		for _, kind := range []string{"view", "dbt", "merge"} {
			if kind == "merge" && rule[0] == "--diff-column" {
				continue
			}
			var sql, problems strings.Builder
			args := slices.Concat([]string{"prevent", "bq://p.d.events", "--as", kind, "--endpoint", server.URL, "--now", "2026-10-15"}, rule)
			if code := cmd.Run(t.Context(), args, nil, &sql, &problems); code > 0 {
				t.Fatalf("%v: exit code %d:\n%s", args, code, &problems)
			}
			if err := sqlcheck.Check(sql.String(), server.Tables()); err != nil {
				t.Errorf("%s, %s: %v", layout, kind, err)
			}
		}
	}
}
