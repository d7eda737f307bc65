package sqlcheck_test

import (
	"path/filepath"
	"slices"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/sqlcheck"
)

// The table is large enough to be sampled, its range is long past, and its quarantine has a key, tags and an expiry.
func TestARepairOfAGuardedTable(t *testing.T) {
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`events` (event_id INT64, event_timestamp INT64) PARTITION BY _PARTITIONDATE")
	server.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp, _PARTITIONTIME)
		SELECT n % 500, 1788775200000, '2026-09-07' FROM range(600) AS rows(n)`)
	table := server.Table("p.d.events")
	table.EncryptionConfiguration = &bq.EncryptionConfiguration{KmsKeyName: "projects/p/locations/l/keyRings/r/cryptoKeys/k"}
	table.ResourceTags = map[string]string{"p/class": "secret", "p/team": "data"}
	server.Inject(&bqtest.Fault{Match: []string{"rowAccessPolicies"}, Times: 1, Reply: bqtest.Error{Status: 403, Reason: "accessDenied"}})

	plan := filepath.Join(t.TempDir(), "plan.json")
	for _, args := range [][]string{
		{"audit", "duplicates", "bq://p.d.events", "--from", "2020-01-01", "--to", "2020-01-01"},
		{"dedupe", "plan", "bq://p.d.events", "--from", "2026-09-07", "--to", "2026-09-07", "--plan-file", plan, "--quarantine-expiry", "7d"},
		{"dedupe", "apply", plan, "--yes"}, {"dedupe", "validate", plan}, {"dedupe", "undo", plan, "--yes"}, {"dedupe", "apply", plan, "--yes"},
	} {
		var output strings.Builder
		if code := cmd.Run(t.Context(), append(args, "--endpoint", server.URL, "--now", "2026-10-15"), nil, &output, &output); code > 1 {
			t.Fatalf("%v: exit code %d:\n%s", args, code, &output)
		}
	}
	jobs := server.Jobs()
	for _, job := range jobs {
		if err := sqlcheck.Check(job.SQL, job.Tables); err != nil {
			t.Error(err)
		}
	}
	parts := []string{"AS sampled", "AS query_number", "SELECT DISTINCT COALESCE", "kms_key_name", "ALTER TABLE", "SELECT * FROM"}
	for _, part := range parts {
		if !slices.ContainsFunc(jobs, func(job *bqtest.Job) bool { return strings.Contains(job.SQL, part) }) {
			t.Errorf("no job had %s", part)
		}
	}
}
