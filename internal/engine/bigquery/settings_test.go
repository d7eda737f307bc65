package bigquery_test

import (
	"maps"
	"regexp"
	"strings"
	"testing"
	"time"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/dedupe"
)

// These tests are of the settings of a project or a table that a run must allow for.

// zoneless matches what BigQuery would read in the project's default zone.
var zoneless = regexp.MustCompile("TIMESTAMP '[^'+]*'|DATE\\(t\\.(`event_timestamp`|_PARTITIONTIME)\\)|TIMESTAMP_TRUNC\\([^,]*, \\w+\\)")

func TestNoTimeDependsOnTheProjectsZone(t *testing.T) {
	for _, layout := range []string{"by hour", "by ingestion day"} {
		u := planned(t, layout)
		u.want(0, "", "dedupe", "apply", u.plan, "--dry-run")
		u.do(0, "", dedupe.ActionApply)
		for _, job := range u.Jobs() {
			if found := zoneless.FindString(job.SQL); found != "" || job.TimeZone != "UTC" {
				t.Fatalf("a job has the zone %q, and says %q", job.TimeZone, found)
			}
		}
	}
}

func TestRowPoliciesHideTheBill(t *testing.T) {
	mayNotList := reply(-1, 403, "accessDenied", "no bigquery.rowAccessPolicies.list", "rowAccessPolicies")
	u := withEverything(t, "by its time")
	u.Inject(mayNotList)
	if table := u.audit(1, source); len(table.Notes) > 0 || table.BytesBilled == nil {
		t.Errorf("with no policy, the notes are %q and the bill %v", table.Notes, table.BytesBilled)
	}
	u.want(3, "ask for bigquery.rowAccessPolicies.list", "dedupe", "plan", source, "--plan-file", u.plan)
	u.Inject(mayNotList, reply(-1, 403, "accessDenied", "policy tag", "SELECT * FROM `p`"))
	u.want(1, "policies could not be listed", "audit", source)

	u.AddRowAccessPolicy(events)
	for _, mayList := range []bool{true, false} {
		u.Inject()
		if !mayList {
			u.Inject(mayNotList)
		}
		table := u.audit(1, source)
		if table.BytesBilled != nil || !strings.Contains(strings.Join(table.Notes, " "), "the bill is not known") {
			t.Errorf("with a policy, the notes are %q and the bill %v", table.Notes, table.BytesBilled)
		}
		u.want(2, "cannot be priced", "audit", source, "--dry-run")
		u.want(4, "it has row access policies", "dedupe", "plan", source, "--plan-file", u.plan)
	}
	if scanned := u.scan(1, "bq://p.d")[0]; scanned.BytesBilled != nil {
		t.Errorf("a scan says that %d bytes were billed", *scanned.BytesBilled)
	}
}

func TestTheQuarantineIsGuardedAsTheTableIs(t *testing.T) {
	const key = "projects/p/locations/l/keyRings/r/cryptoKeys/k"
	u := withEverything(t, "by its time")
	table := u.Table(events)
	table.EncryptionConfiguration = &bq.EncryptionConfiguration{KmsKeyName: key + "/cryptoKeyVersions/3"}
	table.ResourceTags = map[string]string{"p/class": "o'clock", "12/team": "data"}
	table.NumLongTermBytes = 1
	plan := []string{"dedupe", "plan", source, "--plan-file", u.plan, "--quarantine-table", "q"}
	u.want(2, "write 1d or more", append(plan, "--quarantine-expiry", "0d")...)
	said := strings.Join(strings.Fields(u.want(0, "", append(plan, "--quarantine-expiry", "30d")...)), " ")
	for _, warning := range []string{"expires 30 days after", "encryption key", "full storage price", "Materialized views", "in a queue"} {
		if !strings.Contains(said, warning) {
			t.Errorf("the plan does not say %q", warning)
		}
	}
	applyAndCheck := func() {
		t.Helper()
		u.do(0, "", dedupe.ActionApply)
		q := u.Table("p.d.q")
		days := time.Until(time.UnixMilli(q.ExpirationTime)).Round(24*time.Hour) / (24 * time.Hour)
		if q.EncryptionConfiguration.KmsKeyName != key || !maps.Equal(q.ResourceTags, table.ResourceTags) || days != 30 {
			t.Errorf("the quarantine has the key %v and the tags %v, and %d days", q.EncryptionConfiguration, q.ResourceTags, days)
		}
		u.do(0, "", dedupe.ActionUndo)
	}
	applyAndCheck()
	u.Table("p.d.q").ExpirationTime = time.Now().Add(time.Hour).UnixMilli()
	applyAndCheck()

	table.ResourceTags["p/class"] = "secret"
	u.do(4, "key and tags; drop it with dedupe purge, or choose another for the quarantine", dedupe.ActionApply)
	u.do(0, "Dropped the quarantine", dedupe.ActionPurge)
	applyAndCheck()
}

// A quarantine that expires frees its name, which a later plan may take, even for the very same rows.
func TestAnotherPlansQuarantineIsLeftAlone(t *testing.T) {
	for _, action := range []dedupe.Action{dedupe.ActionApply, dedupe.ActionUndo, dedupe.ActionPurge} {
		t.Run(string(action), func(t *testing.T) {
			u := withLoads(t)
			u.planDay("--quarantine-expiry", "1d")
			u.do(0, "", dedupe.ActionApply)
			if action == dedupe.ActionApply {
				u.do(0, "", dedupe.ActionUndo)
			} else {
				u.land("('a', '2026-09-07', '/', '2026-09-10')")
			}
			u.Run("DROP TABLE `p`.`d`.`q`")
			later := *u
			later.plan += ".later"
			later.planDay()
			later.do(0, "", dedupe.ActionApply)

			if said := u.want(0, "is gone, though it was not purged", "dedupe", "list", source); strings.Count(said, "Kept") != 1 {
				t.Error(said)
			}
			switch action {
			case dedupe.ActionApply:
				u.do(4, "is taken", action)
			case dedupe.ActionUndo:
				u.do(0, "undo will refuse", dedupe.ActionValidate)
				u.do(4, "has been dropped", action)
			default:
				u.do(0, "had already been dropped", action)
			}
			if q := u.Table("p.d.q"); q == nil || q.ExpirationTime != 0 {
				t.Fatalf("the later plan's quarantine is now %+v", q)
			}
			later.do(0, "Put 1 row back", dedupe.ActionUndo)
		})
	}
}
