package pipeline_test

import (
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"unicode/utf8"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google/googletest"
)

func TestReferenceIncident(t *testing.T) {
	s := googletest.Reference(t, 1_247_893)
	s.ServeAlertPolicies()
	names := []string{"--subscription", googletest.Subscription, "--job", googletest.Job, "--write-method", "STREAMING_INSERTS"}
	got := runJSON(t, s, names...)
	equal(t, "exit code", got.code, 0)
	equal(t, "findings", got.codes(), "no_backlog_alert no_job_alert write_at_least_once")
	equal(t, "skipped", got.skipped(), "")
	equal(t, "stall's start", got.History.LongestStall.From, googletest.StallStart)
	equal(t, "fix", got.Findings[0].Command,
		"unreplay alerts --project cascade-analytics --subscription user-events-sub --job user-interactions-streaming --format gcloud")
	says(t, got.stdout, `"schema_version": 1`, `"generated_at": "2026-10-15T06:00:00Z"`, `"status": "findings"`)

	screen := run(t, s, append(names, "--fail-on", "warning")...)
	t.Log("\n" + screen.stdout)
	equal(t, "exit code on warnings", screen.code, 1)
	equal(t, "first line", strings.Split(screen.stdout, "\n")[0], "WARNING  user-events-sub: 3 warnings.")
	says(t, screen.stdout, "66 h 1 min from 2026-09-07 03:14 UTC, which is 39.3% of the retention", "At least 1 (by default)",
		"a snapshot can replay them", "Job to table: at least once (as stated)")
	for line := range strings.SplitSeq(screen.stdout, "\n") {
		if utf8.RuneCountInString(line) > 80 && !strings.Contains(line, "unreplay alerts") {
			t.Errorf("wider than 80 columns: %s", line)
		}
	}
}

func TestOneNameFindsTheOther(t *testing.T) {
	s := project(t)
	s.Subscriptions["sub"], s.Jobs[0] = `{"retryPolicy":{}}`, job(t, "job", reading(subscriptionPath))
	for _, name := range [][]string{bothNames[:2], bothNames[2:]} {
		got := runJSON(t, s, name...)
		equal(t, "findings", got.codes(), "retry_backoff")
		equal(t, "skipped", got.skipped(), "write_method")
		equal(t, "alerts", len(got.Alerts), 2)
	}
	delete(s.Subscriptions, "sub")
	equal(t, "findings once it is deleted", runJSON(t, s, "--job", "job").codes(), "subscription_broken")
	equal(t, "exit code", run(t, s, "--job", "job", "--fail-on", "never").code, 0)
}

func TestOneNameAloneSkipsTheRest(t *testing.T) {
	s := project(t)
	s.Subscriptions["sub"] = `{"retryPolicy":{}}`
	got := runJSON(t, s, "--subscription", "sub")
	equal(t, "findings with no sign of Dataflow", got.codes(), "")
	equal(t, "skipped", got.skipped(), "job other_jobs write_method")
	equal(t, "inside the job", got.Boundaries[2].Guarantee, "unknown")
	equal(t, "skipped", runJSON(t, s, "--job", "job").skipped(), "history other_jobs retention subscription write_method")
}

func TestBadInput(t *testing.T) {
	s := project(t)
	for want, args := range map[string][]string{
		"project p has no subscription sbu":          {"--subscription", "sbu", "--job", "job"},
		`no job named jobs in project p. Did you me`: {"--subscription", "sub", "--job", "jobs"},
		"There is one with --region us-central1":     {"--job", "job", "--region", "europe-west1"},
		"is a job's id":                              {"--job", googletest.JobID},
		"needs --subscription or --job":              {},
		"need --project":                             {"--job", "job", "--project", ""},
		"reads no table":                             {"sub"},
		"use one of STREAMING_INSERTS":               {"--job", "job", "--write-method", "merge"},
		"depends on the job's options":               {"--job", "job", "--write-method", "default"},
		"its folder does not exist":                  {"--job", "job", "--output", filepath.Join(t.TempDir(), "no", "out.md")},
	} {
		got := run(t, s, args...)
		equal(t, want, got, outcome{code: 2, stderr: got.stderr})
		says(t, got.stderr, want)
	}
}

func TestOneAPIFailingHidesNothingElse(t *testing.T) {
	const denied, disabled = "The caller does not have permission", "The API has not been used in project p before or it is disabled."
	const all = "no_backlog_alert no_job_alert retry_backoff at_least_once_mode"
	for _, c := range []struct{ path, message, says, findings, skipped string }{
		{"/subscriptions/", denied, "roles/pubsub.viewer", "no_backlog_alert no_job_alert at_least_once_mode",
			"retention subscription write_method"},
		{"/subscriptions/", disabled, "gcloud services enable pubsub.googleapis.com", "no_backlog_alert no_job_alert at_least_once_mode",
			"retention subscription write_method"},
		{"/v1b3/", disabled, "gcloud services enable dataflow.googleapis.com", "no_backlog_alert no_job_alert retry_backoff",
			"history job other_jobs write_method"},
		{"/jobs/job-id", denied, "roles/dataflow.viewer", "no_backlog_alert no_job_alert retry_backoff", "history job write_method"},
		{"/alertPolicies", denied, "roles/monitoring.viewer", "retry_backoff at_least_once_mode", "alerts write_method"},
		{"/timeSeries", denied, "roles/monitoring.viewer", all, "history retention write_method"},
	} {
		s := project(t, "{}")
		s.Subscriptions["sub"], s.Jobs[0] = `{"retryPolicy":{}}`, job(t, "job", `"environment":{"streamingMode":"STREAMING_MODE_AT_LEAST_ONCE"}`)
		s.Refuse[c.path] = googletest.Refusal{Status: http.StatusForbidden, Message: c.message}
		args := slices.Concat(bothNames, []string{"--fail-on", "warning"})
		got := runJSON(t, s, args...)
		equal(t, c.path+" exit code", got.code, 3)
		equal(t, c.path+" status", got.Status, audit.StatusFailed)
		equal(t, c.path+" findings", got.codes(), c.findings)
		equal(t, c.path+" skipped", got.skipped(), c.skipped)
		says(t, got.stderr, c.says)
		screen := run(t, s, args...).stdout
		says(t, screen, "FAILED", c.says)
		t.Log("\n" + screen)
	}
}

func TestHostileTextStaysTextAndSecretsStayOut(t *testing.T) {
	s := project(t, policy(`,"enabled":false,"displayName":"\u001b[2J<script>[x](y)\n# title"`, above(backlogFilter, 1)))
	s.Subscriptions["sub"] = `{"pushConfig":{"pushEndpoint":"https://example.com/?token=hunter2"}}`
	s.Jobs[0] = job(t, "job", `"id":"x; touch y","currentState":"JOB_STATE_FAILED","environment":{"experiments":["key=hunter2"],
		"sdkPipelineOptions":{"options":{"password":"hunter2","subscription_key":"hunter2"},"display_data":[{"key":"token","value":"hunter2"}]}}`)
	for _, format := range []string{"table", "markdown", "json"} {
		path := filepath.Join(t.TempDir(), "result")
		equal(t, format, run(t, s, slices.Concat(bothNames, []string{"--format", format, "--output", path})...), outcome{code: 1})
		written, err := os.ReadFile(path)
		if err != nil {
			t.Fatal(err)
		}
		says(t, string(written), "describe 'x; touch y'", "title")
		banned := []string{"hunter2", "\x1b", "\n# title"}
		if format == "markdown" {
			banned = append(banned, "<script>", "[x](y)")
			t.Log("\n" + string(written))
		}
		for _, text := range banned {
			equal(t, format+" holds "+text, strings.Contains(string(written), text), false)
		}
	}
}
