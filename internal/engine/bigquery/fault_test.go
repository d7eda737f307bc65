package bigquery_test

import (
	"context"
	"errors"
	"os"
	"strings"
	"sync/atomic"
	"testing"

	"cloud.google.com/go/auth"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/bigquery"
	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/google"
)

func reply(times, status int, reason, message string, match ...string) *bqtest.Fault {
	return &bqtest.Fault{Match: match, Times: times, Reply: bqtest.Error{Status: status, Reason: reason, Message: message}}
}

func TestFaultsDuringAnAudit(t *testing.T) {
	for name, test := range map[string]struct {
		fault *bqtest.Fault
		code  int
		text  string
	}{
		"503 on metadata":  {reply(2, 503, "backendError", "", "/tables/events"), 1, "1 copy"},
		"503 on a job":     {reply(2, 503, "backendError", "", "POST"), 1, "1 copy"},
		"503 on results":   {reply(2, 503, "backendError", "", "/queries/"), 1, "1 copy"},
		"a rate limit":     {reply(2, 403, "rateLimitExceeded", "", "GET", "/jobs/"), 1, "1 copy"},
		"429":              {reply(2, 429, "", "", "POST"), 1, "1 copy"},
		"a lost reply":     {&bqtest.Fault{Match: []string{"POST", "unreplay_"}, Times: 1, LoseReply: true}, 1, "1 copy"},
		"503 for good":     {reply(-1, 503, "backendError", "", "POST"), 3, "503 Service Unavailable, 5 times in a row"},
		"limited for good": {reply(-1, 403, "rateLimitExceeded", "", "/tables/events"), 3, "5 times in a row"},
		"401":              {reply(-1, 401, "authError", "", "GET"), 3, "gcloud auth application-default login"},
		"403 on the table": {reply(-1, 403, "accessDenied", "Table p:raw_CDC.events: Permission bigquery.tables.get denied", "/tables/"),
			3, "roles/bigquery.dataViewer"},
		"403 on jobs":      {reply(-1, 403, "accessDenied", "no bigquery.jobs.create permission", "POST"), 3, "roles/bigquery.jobUser"},
		"403 on policies":  {reply(-1, 403, "accessDenied", "", "rowAccessPolicies"), 1, "1 copy"},
		"the job has gone": {reply(-1, 404, "notFound", "Not found: Job", "GET", "/jobs/"), 3, "Not found: Job"},
		"a quota":          {reply(-1, 403, "quotaExceeded", "Custom quota exceeded", "POST"), 3, "Custom quota exceeded"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			u := withEverything(t, "by its time")
			u.Inject(test.fault)
			u.want(test.code, test.text, "audit", source)
			if test.fault.Times > 0 {
				t.Error("the fault was never met")
			}
		})
	}
}

func TestPagedAndEmptyResults(t *testing.T) {
	u := withEverything(t, "by its time")
	u.PageSize = 1
	if table := u.audit(1, source, "--samples", "5"); table.Totals.Copies != 1 || len(table.Samples) != 5 {
		t.Errorf("in pages: got %+v and %d samples", table.Totals, len(table.Samples))
	}
	if table := u.audit(0, source, "--from", "2025-01-01", "--to", "2025-01-02"); table.Findings[0].Code != "no_rows" {
		t.Errorf("with no rows: got %+v", table.Findings)
	}
}

// at runs do when a job comes to a statement that starts so.
func (u *user) at(start string, do func(ctx context.Context) error) {
	u.BeforeEachStatement(func(ctx context.Context, statement string) error {
		if strings.HasPrefix(statement, start) {
			return do(ctx)
		}
		return nil
	})
}

func TestAJobThatIsDoneWithAnError(t *testing.T) {
	u := planned(t, "by its time")
	for reason, text := range map[string]string{"backendError": "BigQuery reports backendError",
		"resourcesExceeded": "split the range", "accessDenied": "roles/bigquery.dataEditor"} {
		u.at("COMMIT", func(context.Context) error {
			return bqtest.Error{Status: 500, Reason: reason, Message: "no bigquery.tables.updateData"}
		})
		u.do(3, text, dedupe.ActionApply)
		u.wantRows(events, "23")
	}
	u.at("SELECT", func(context.Context) error { return bqtest.Error{Status: 500, Reason: "backendError", Message: "oops"} })
	if table := u.audit(3, source); table.Status != audit.StatusFailed {
		t.Errorf("got status %s", table.Status)
	}
	u.BeforeEachStatement(nil)
	u.do(0, "Removed 1 row", dedupe.ActionApply)
}

func TestAPassingFaultIsTriedAgain(t *testing.T) {
	u := planned(t, "by its time")
	failOnce := func(statement string) {
		var failed atomic.Bool
		u.at(statement, func(context.Context) error {
			if failed.Swap(true) {
				return nil
			}
			return bqtest.Error{Status: 500, Reason: "backendError", Message: "oops"}
		})
	}
	failOnce("SELECT")
	u.want(1, "1 copy", "audit", source)
	failOnce("COMMIT")
	u.do(0, "Removed 1 row", dedupe.ActionApply)
	// A job that fails after its commit is not sent again.
	failOnce(bqtest.AfterCommit)
	u.do(0, "Put 1 row back", dedupe.ActionUndo)
	u.wantRows(events, "23")
	if u.scripts() != 3 {
		t.Errorf("%d scripts ran, want two for the apply and one for the undo", u.scripts())
	}
}

func TestAFaultAfterTheCommitIsNotTakenForNoChange(t *testing.T) {
	u := planned(t, "by its time")
	u.at(bqtest.AfterCommit, func(context.Context) error {
		u.at("SELECT", func(context.Context) error { return bqtest.Error{Status: 500, Reason: "backendError", Message: "oops"} })
		return nil
	})
	u.do(3, "But its receipt could not be read", dedupe.ActionApply)
	u.wantRows(events, "22")
}

func TestALostReplyNeverRepeatsTheRepair(t *testing.T) {
	u := planned(t, "by ingestion day")
	u.at("BEGIN", func(context.Context) error {
		if plan, _ := os.ReadFile(u.plan); !strings.Contains(string(plan), `"id": "unreplay_`) {
			return errors.New("the job's id was not recorded before it was sent")
		}
		return nil
	})
	u.Inject(&bqtest.Fault{Match: []string{"BEGIN TRANSACTION"}, Times: 1, LoseReply: true})
	u.do(0, "Removed 1 row", dedupe.ActionApply)
	u.wantRows("p.d.q", "1")
	if u.scripts() != 1 {
		t.Errorf("%d scripts ran", u.scripts())
	}
}

// The first run loses sight of its job, as one that is killed does. The next waits for that job.
func TestALaterRunAttachesToTheJob(t *testing.T) {
	for _, next := range []dedupe.Action{dedupe.ActionApply, dedupe.ActionValidate} {
		u := planned(t, "by its time")
		release := make(chan struct{})
		u.at("COMMIT", func(context.Context) error {
			u.Inject(reply(-1, 400, "invalid", "unreachable", "/jobs/"))
			<-release
			return nil
		})
		u.do(3, "may still be running", dedupe.ActionApply)

		watched := reply(1, 503, "backendError", "", "GET", "/jobs/unreplay_")
		u.Inject(watched)
		done := make(chan string)
		go func() {
			_, _, all := u.try(t.Context(),
				append([]string{"dedupe", string(next), u.plan}, map[bool][]string{true: {"--yes"}}[next == dedupe.ActionApply]...)...)
			done <- all
		}()
		u.AwaitFaults()
		close(release)
		if said := <-done; !strings.HasPrefix(said, "APPLIED") || u.scripts() != 1 {
			t.Errorf("%s said %q, and %d scripts ran", next, said, u.scripts())
		}
		u.wantRows(events, "22")
	}
}

func TestStoppingCancelsTheJob(t *testing.T) {
	u := planned(t, "by its time")
	interrupt := func(statement string, then func(job context.Context) error) (int, string) {
		ctx, cancel := context.WithCancel(t.Context())
		defer cancel()
		u.at(statement, func(job context.Context) error {
			cancel()
			<-job.Done()
			return then(job)
		})
		code, _, all := u.try(ctx, "dedupe", "apply", u.plan, "--yes")
		return code, all
	}
	if code, said := interrupt("COMMIT", context.Cause); code != 130 || !strings.Contains(said, "Nothing was changed") {
		t.Errorf("before the commit: exit code %d: %s", code, said)
	}
	u.wantRows(events, "23")

	u.at("SELECT", func(job context.Context) error {
		<-job.Done()
		return job.Err()
	})
	u.want(3, "not finished within --timeout 2s", "audit", source, "--timeout", "2s")
	u.Jobs() // It would wait for ever on a job that was not cancelled.

	// The cancel loses the race: the job is stopped, but it has committed.
	if code, said := interrupt(bqtest.AfterCommit, context.Cause); code != 0 || !strings.Contains(said, "Removed 1 row") {
		t.Errorf("after the commit: exit code %d: %s", code, said)
	}
	u.wantRows(events, "22")
}

func TestAPurgeThatFailsAfterItsCommit(t *testing.T) {
	u := planned(t, "by its time")
	u.do(0, "", dedupe.ActionApply)
	u.at("DROP", func(context.Context) error {
		return bqtest.Error{Status: 403, Reason: "accessDenied", Message: "no bigquery.tables.delete"}
	})
	u.do(0, "Emptied the quarantine, which may not have been dropped", dedupe.ActionPurge)
	u.wantRows("p.d.q", "0")
	u.BeforeEachStatement(nil)
	u.do(0, "Dropped the quarantine", dedupe.ActionPurge)
	if u.Table("p.d.q") != nil {
		t.Error("the quarantine is still there")
	}
}

func TestRowsWrittenDuringTheRepairSurvive(t *testing.T) {
	u := planned(t, "by its time")
	u.at("DELETE", func(context.Context) error {
		u.Direct(`INSERT INTO "p.d.events" BY NAME SELECT * REPLACE (true AS _buffered) FROM "p.d.events"
			WHERE event_id COLLATE "binary" = 'copy' LIMIT 1`)
		return nil
	})
	u.do(0, "", dedupe.ActionApply)
	u.wantRows(events, "23")
	u.do(1, "has 1 copy again", dedupe.ActionValidate)
}

func TestCredentials(t *testing.T) {
	missing := &bigquery.Engine{Access: google.Access{Endpoint: "https://bigquery.invalid",
		FindCredentials: func() (*auth.Credentials, error) {
			return nil, errors.New("could not find default credentials")
		}}}
	if _, err := missing.OpenTable(t.Context(), audit.Origin{Source: source}); err == nil ||
		!strings.Contains(err.Error(), "gcloud auth application-default login") {
		t.Errorf("got error %v", err)
	}
	for endpoint, want := range map[string]bool{"http://localhost:1": true, "http://[::1]:1": true, "https://bigquery.invalid": false} {
		if loopback, err := google.CheckEndpoint(endpoint); err != nil || loopback != want {
			t.Errorf("%s: got loopback %v and error %v", endpoint, loopback, err)
		}
	}
	for _, endpoint := range []string{"http://bigquery.invalid", "https://me:secret@bigquery.invalid", "localhost:1"} {
		if _, err := google.CheckEndpoint(endpoint); err == nil || strings.Contains(err.Error(), "secret") {
			t.Errorf("%s: got error %v", endpoint, err)
		}
	}
}
