package bigquery_test

import (
	"fmt"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
)

// addView lists a view. The stand-in cannot query one.
func (u *user) addView(dataset, name, query string) *bq.Table {
	u.Run(fmt.Sprintf("CREATE TABLE `p`.`%s`.`%s` (n INT64)", dataset, name))
	view := u.Table("p." + dataset + "." + name)
	view.Type, view.View = "VIEW", &bq.ViewDefinition{Query: query}
	return view
}

func withCopy(t *testing.T) *user {
	t.Helper()
	u := newUser(t)
	u.Run("CREATE TABLE `p`.`d`.`events` (event_id STRING, event_timestamp TIMESTAMP)")
	u.Direct(`INSERT INTO "p.d.events" (event_id, event_timestamp) VALUES ('a', '2026-10-01'), ('a', '2026-10-01')`)
	return u
}

func TestViewsAreFoundForNothing(t *testing.T) {
	u := withCopy(t)
	alone := *u.audit(1, source).BytesBilled
	jobs := len(u.newJobs())
	for name, query := range map[string]string{
		"yes1": "SELECT * FROM `p.d.events`",
		"yes2": "SELECT 'it\\'s', \"#\" FROM p.d.events AS e -- it's",
		"yes3": "SELECT * FROM `p`.`d` . `events`",
		"yes4": "SELECT * FROM other.t JOIN d.events USING (n)",
		"yes5": "SELECT * FROM `p.d.eve*`",
		"yes6": "SELECT * FROM [p:d.events]",
		"no1":  "SELECT * FROM my-p.d.events",
		"no2":  "SELECT 'd.events', '''\nd.events''' /* d.events */ FROM d.events_2 -- d.events\n# d.events",
		"no3":  "SELECT * FROM d.Events, other.events, `example.com:p.d.events`",
	} {
		u.addView("d", name, query)
	}
	sums := u.addView("marts", "sums", "")
	sums.Type, sums.View = "MATERIALIZED_VIEW", nil
	sums.MaterializedView = &bq.MaterializedViewDefinition{Query: "SELECT COUNT(*) FROM d.yes1"}

	table := u.audit(1, source)
	var got []string
	for _, d := range table.Downstream {
		got = append(got, strings.TrimSpace(d.Name+" "+d.Command))
	}
	const want = "d.yes1, d.yes2, d.yes3, d.yes4, d.yes5, d.yes6, marts.sums CALL BQ.REFRESH_MATERIALIZED_VIEW('p.marts.sums');"
	if strings.Join(got, ", ") != want || len(table.DownstreamUnseen) != 1 {
		t.Errorf("got %q, and unseen %q", got, table.DownstreamUnseen)
	}
	if now := len(u.newJobs()); *table.BytesBilled != alone || now != jobs {
		t.Errorf("%d jobs were billed %d, and with no views %d were billed %d", now, *table.BytesBilled, jobs, alone)
	}
}

func TestViewsThatMayNotBeReadAreNamed(t *testing.T) {
	u := withCopy(t)
	for _, name := range [][2]string{{"d", "open"}, {"d", "shut"}, {"closed", "v"}} {
		u.addView(name[0], name[1], "SELECT * FROM d.events")
	}
	deny := func(path string) *bqtest.Fault {
		return &bqtest.Fault{Match: []string{path}, Times: -1, Reply: bqtest.Error{Status: 403, Reason: "accessDenied", Message: "Access Denied"}}
	}
	u.Inject(deny("/tables/shut"), deny("/datasets/closed/"))
	for _, text := range []string{"the table is: d.open.", "datasets were not read: closed.", "views were not read: d.shut."} {
		u.want(1, text, "audit", source)
	}
	u.Inject(deny("/datasets "))
	for _, text := range []string{"the table is: d.open and d.shut.", "views were sought only in d."} {
		u.want(1, text, "audit", source)
	}
}
