package bigquery_test

import (
	"encoding/json"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func TestListAndActByID(t *testing.T) {
	u := planned(t, "by ingestion day")
	u.want(0, "No repairs are recorded in bq://p.d. Billed 0 B", "dedupe", "list", "bq://p.d")
	u.do(0, "", dedupe.ActionApply)
	u.Table("p.d.q").NumBytes = 2048
	for _, scope := range []string{"bq://p", "bq://p.d", source} {
		u.want(0, "Kept 1 row (2.0 KiB) in the quarantine d.q", "dedupe", "list", scope)
	}
	u.want(2, "there is no dataset p.other", "dedupe", "list", "bq://p.other")
	u.want(2, "not shown", "dedupe", "list", "bq://p.d/password=x")
	u.want(2, "--table is for a database", "dedupe", "list", "bq://p.d", "--table", "events")

	var listing repair.Listing
	text := u.want(0, "", "dedupe", "list", "bq://p.d", "--billing-project", "payer", "--format", "json")
	if err := json.Unmarshal([]byte(text), &listing); err != nil || *listing.BytesBilled > 10<<20 {
		t.Fatalf("got error %v, or more than one query's bill, in %s", err, text)
	}
	listed := listing.Repairs[0]
	u.want(0, "The undo, as one job", "dedupe", "undo", "bq://p", listed.PlanID, "--dry-run")
	u.wantRows(events, "22")

	// Only the printed command gives the endpoint, so it must have one.
	for i, says := range []string{"The repair holds", "Put 1 row back", "Dropped the quarantine"} {
		command := listed.Next[i].Command
		if !strings.HasSuffix(command, " --billing-project payer --endpoint "+u.URL) {
			t.Fatalf("%s lacks the run's flags", command)
		}
		if i > 0 {
			command += " --yes"
		}
		clitest.Run(t, strings.Fields(command)[1:]...).Want(0, says)
	}
	u.wantRows(events, "23")
	if jobs := u.Jobs(); jobs[len(jobs)-1].Project != "payer" {
		t.Errorf("the last job was billed to %s", jobs[len(jobs)-1].Project)
	}
}

func TestValidateSaysWhatItDidNotRead(t *testing.T) {
	const early = "days before the range were not read"
	u := withLoads(t)
	u.planDay()
	id := decode[dedupe.Outcome](u, u.do(0, "", dedupe.ActionApply, "--format", "json")).PlanID
	u.want(0, early, "dedupe", "validate", source, id)
	if said := u.do(0, "", dedupe.ActionValidate, "--format", "json"); strings.Count(said, early) != 1 {
		t.Error(said)
	}
	u.AddRowAccessPolicy(events)
	u.do(0, "only the rows that you may see were checked", dedupe.ActionValidate)
}
