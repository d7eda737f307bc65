package bigquery_test

import (
	"cmp"
	"context"
	"encoding/json"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
)

const (
	events = "p.d.events"
	source = "bq://" + events
)

// user runs the program against a stand-in of its own.
type user struct {
	testing.TB
	*bqtest.Server
	plan string
	// now, if set, is the time at which commands run.
	now string
	// seen is how many jobs newJobs has returned.
	seen int
}

func newUser(t testing.TB) *user {
	t.Helper()
	return &user{TB: t, Server: bqtest.NewServer(t), plan: filepath.Join(t.TempDir(), "plan.json")}
}

// withEverything starts with a table of 23 rows, of which one is a copy.
func withEverything(t *testing.T, layout string) *user {
	t.Helper()
	u := newUser(t)
	u.Everything("p", "d", "events", bqtest.Layouts()[layout])
	return u
}

func planned(t *testing.T, layout string) *user {
	t.Helper()
	u := withEverything(t, layout)
	u.want(0, "Remove 1 copy", "dedupe", "plan", source, "--plan-file", u.plan, "--quarantine-table", "q")
	return u
}

// try returns the exit code, standard output, and both streams with their lines joined.
func (u *user) try(ctx context.Context, args ...string) (code int, stdout, all string) {
	var out, errs strings.Builder
	args = slices.Concat(args, []string{"--endpoint", u.URL, "--now", cmp.Or(u.now, "2026-10-15T06:00:00Z"), "--quiet"})
	code = cmd.Run(ctx, args, strings.NewReader(""), &out, &errs)
	return code, out.String(), strings.Join(strings.Fields(out.String()+" "+errs.String()), " ")
}

func (u *user) want(code int, text string, args ...string) string {
	u.Helper()
	got, stdout, all := u.try(u.Context(), args...)
	if got != code || !strings.Contains(all, text) {
		u.Fatalf("%v: exit code %d, want %d and %q in:\n%.3000s", args, got, code, text, all)
	}
	return stdout
}

func (u *user) do(code int, text string, action dedupe.Action, args ...string) string {
	u.Helper()
	if action != dedupe.ActionValidate {
		args = append(args, "--yes")
	}
	return u.want(code, text, append([]string{"dedupe", string(action), u.plan}, args...)...)
}

func decode[Value any](u *user, text string) (value Value) {
	u.Helper()
	if err := json.Unmarshal([]byte(text), &value); err != nil {
		u.Fatal(err)
	}
	return value
}

func (u *user) audit(code int, args ...string) audit.Table {
	u.Helper()
	return decode[audit.Result](u, u.want(code, "", slices.Concat([]string{"audit"}, args, []string{"--format", "json"})...)).Tables[0]
}

func (u *user) wantRows(table, want string) {
	u.Helper()
	if got := u.Rows(table); got != want {
		u.Fatalf("%s has %s rows, want %s", table, got, want)
	}
}

// newJobs returns the jobs that have really run since it was last called.
func (u *user) newJobs() []*bqtest.Job {
	all := u.Jobs()
	jobs := slices.DeleteFunc(all[u.seen:], func(job *bqtest.Job) bool { return job.DryRun })
	u.seen = len(all)
	return jobs
}

// scripts counts the transactions that have been sent.
func (u *user) scripts() int {
	return len(slices.DeleteFunc(u.Jobs(), func(job *bqtest.Job) bool { return !strings.Contains(job.SQL, "BEGIN TRANSACTION") }))
}

func TestEveryTypeInEveryLayout(t *testing.T) {
	for layout := range bqtest.Layouts() {
		t.Run(layout, func(t *testing.T) {
			t.Parallel()
			u := planned(t, layout)
			table := u.audit(1, source, "--samples", "1")
			if n := table.Totals; n.Rows != 23 || n.Copies != 1 || n.ConflictingKeys != 10 ||
				n.DistinctKeys != 12 || len(table.DifferingColumns) != 10 {
				t.Errorf("got %+v, differing in %v", n, table.DifferingColumns)
			}
			const content = `SELECT string_agg(row, ' ' ORDER BY row) FROM (SELECT CAST(r AS VARCHAR) COLLATE "binary" AS row
				FROM (SELECT * EXCLUDE (_written) FROM "p.d.events") AS r)`
			before := u.Direct(content)
			u.do(0, "", dedupe.ActionApply)
			u.wantRows(events, "22")
			u.do(0, "The quarantine holds exactly", dedupe.ActionValidate)
			u.do(0, "", dedupe.ActionUndo)
			if after := u.Direct(content); after != before {
				t.Errorf("undo left\n%s\nwant\n%s", after, before)
			}
		})
	}
}

func TestEveryKindOfTimeColumn(t *testing.T) {
	u := withEverything(t, "by ingestion day")
	for _, args := range [][]string{{"on_date"}, {"local_time"}, {"iso_text"}, {"millis"}, {"us_text", "--time-format", "month-first"}} {
		table := u.audit(1, slices.Concat([]string{source, "--tz", "Asia/Tokyo", "--from",
			"2026-09-07", "--to", "2026-09-07", "--time-column"}, args)...)
		if table.Totals.Rows != 23 || table.Days[0].Copies != 1 {
			t.Errorf("%v: got %+v", args, table.Totals)
		}
	}
	if table := u.audit(1, source, "--all", "--time-column", "_PARTITIONTIME"); table.Totals.Copies != 1 || table.LookbackDays != 31 {
		t.Errorf("by load time: got %+v with a lookback of %d", table.Totals, table.LookbackDays)
	}
}

func TestNamesAndRanges(t *testing.T) {
	u := withEverything(t, "unpartitioned")
	u.Everything("example.com:my-proj", "d", "é t-1", "")
	u.want(1, "1 copy", "audit", "bq://example.com:my-proj:d.é t-1")
	u.want(2, `no table "Events". Did you mean "events"?`, "audit", "bq://p.d.Events")
	u.want(2, "there is no table p.nope.events", "audit", "bq://p.nope.events")
	u.want(2, "bq://project.dataset.table", "audit", "bq://d.events")
	u.want(2, "leave out --table", "audit", source, "--table", "events")
	u.want(2, `Did you mean "event_id"?`, "audit", source, "--key", "eventid")
	u.want(2, "no more readable", "dedupe", "plan", source, "--plan-file", u.plan, "--quarantine-table", "public.q")

	if got := u.audit(1, source).Range.String(); got != "2026-07-17 to 2026-10-15" {
		t.Errorf("the default range is %s, want the last 90 days", got)
	}
	u.Direct(`UPDATE "p.d.events" SET event_timestamp = NULL WHERE event_id = 'copy'`)
	if table := u.audit(1, source); table.Totals.Copies != 0 || table.Skipped[0].Check != "undated_rows" {
		t.Errorf("in a range: got %+v, skipping %v", table.Totals, table.Skipped)
	}
	if table := u.audit(1, source, "--all"); table.Totals.Copies != 1 || !strings.Contains(table.Findings[0].Command, "--all") {
		t.Errorf("with --all: got %+v, and the command %s", table.Totals, table.Findings[0].Command)
	}

	u.Run("CREATE TABLE `p`.`d`.`timeless` (event_id INT64); INSERT INTO `p`.`d`.`timeless` (event_id) VALUES (1), (1)")
	u.newJobs()
	u.want(1, "--billing-project payer", "audit", "bq://p.d.timeless", "--billing-project", "payer")
	if job := u.newJobs()[0]; job.Project != "payer" {
		t.Errorf("the job ran in %s", job.Project)
	}
}
