package pipeline_test

import (
	"encoding/json"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/pipeline"
)

const (
	subscriptionPath = "projects/p/subscriptions/sub"
	backlogFilter    = `resource.type="pubsub_subscription" AND metric.type="` + google.BacklogAgeMetric + `"`
	jobFilter        = `resource.type="dataflow_job" AND metric.type="` + google.VCPUsMetric + `"`
)

var (
	now          = googletest.Noticed
	bothNames    = []string{"--subscription", "sub", "--job", "job"}
	backlogAlert = policy("", above(backlogFilter, 300))
	jobAlert     = policy("", absent(jobFilter, ""))
)

func TestMain(m *testing.M) {
	_ = os.Unsetenv("PUBSUB_EMULATOR_HOST") // A developer's emulator must not be asked.
	os.Exit(m.Run())
}

func policy(fields string, conditions ...string) string {
	return `{"displayName":"watch","combiner":"OR","notificationChannels":["c"],"conditions":[` + strings.Join(conditions, ",") + `]` +
		fields + `}`
}

func above(filter string, limit int) string {
	return fmt.Sprintf(`{"conditionThreshold":{"filter":%q,"comparison":"COMPARISON_GT","thresholdValue":%d}}`, filter, limit)
}

func absent(filter, fields string) string {
	return fmt.Sprintf(`{"conditionAbsent":{"filter":%q%s}}`, filter, fields)
}

// job is a running streaming job, with fields added or replaced.
func job(t *testing.T, name, fields string) *dataflow.Job {
	t.Helper()
	j := &dataflow.Job{Id: name + "-id", Name: name, Location: "us-central1", Type: "JOB_TYPE_STREAMING", CurrentState: "JOB_STATE_RUNNING",
		CreateTime: "2026-10-01T00:00:00Z", CurrentStateTime: "2026-10-15T05:55:00Z"}
	if err := json.Unmarshal([]byte("{"+fields+"}"), j); err != nil {
		t.Fatal(err)
	}
	return j
}

func reading(subscription string) string {
	return fmt.Sprintf(`"jobMetadata":{"pubsubDetails":[{"subscription":%q}]}`, subscription)
}

// project serves a pipeline in which nothing is wrong, with an hour of readings. With no policies given, it has good ones.
func project(t *testing.T, policies ...string) *googletest.Server {
	s := googletest.Start(t, "p")
	s.Subscriptions["sub"] = `{"topic":"projects/p/topics/events"}`
	s.Jobs = []*dataflow.Job{job(t, "job", "")}
	for _, metric := range []string{google.BacklogMetric, google.BacklogAgeMetric, google.VCPUsMetric} {
		s.Series = append(s.Series, googletest.Series{Type: metric, Resource: map[string]string{"subscription_id": "sub", "job_name": "job"},
			From: now.Add(-time.Hour), To: now, Value: func(time.Time) int64 { return 2 }})
	}
	if len(policies) == 0 {
		policies = []string{backlogAlert, jobAlert}
	}
	s.ServeAlertPolicies(policies...)
	return s
}

func historyFile(t *testing.T, text string) []string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "history.csv")
	if err := os.WriteFile(path, []byte(text), 0o600); err != nil {
		t.Fatal(err)
	}
	return []string{"--history", path}
}

type outcome struct {
	code           int
	stdout, stderr string
}

func run(t *testing.T, s *googletest.Server, args ...string) outcome {
	var stdout, stderr strings.Builder
	code := cmd.Run(t.Context(), append([]string{"audit", "pipeline", "--quiet", "--endpoint", s.URL, "--project", s.Project,
		"--now", now.Format(time.RFC3339)}, args...),
		strings.NewReader(""), &stdout, &stderr)
	return outcome{code, stdout.String(), stderr.String()}
}

type audited struct {
	outcome
	pipeline.Result
}

func runJSON(t *testing.T, s *googletest.Server, args ...string) audited {
	t.Helper()
	a := audited{outcome: run(t, s, append([]string{"--format", "json"}, args...)...)}
	if err := json.Unmarshal([]byte(a.stdout), &a.Result); err != nil {
		t.Fatalf("exit %d with no JSON: %v\n%s", a.code, err, a.stderr)
	}
	return a
}

func (a audited) codes() string {
	var codes []string
	for _, finding := range a.Findings {
		codes = append(codes, finding.Code)
	}
	return strings.Join(codes, " ")
}

func (a audited) skipped() string {
	var checks []string
	for _, skip := range a.Skipped {
		checks = append(checks, skip.Check)
	}
	slices.Sort(checks)
	return strings.Join(slices.Compact(checks), " ")
}

func (a audited) guarantees() string {
	var all []string
	for _, b := range a.Boundaries {
		all = append(all, string(b.Guarantee)+"/"+string(b.Basis))
	}
	return strings.Join(all, " ")
}

func equal[T comparable](t *testing.T, what string, got, want T) {
	t.Helper()
	if got != want {
		t.Errorf("%s: got %v, want %v", what, got, want)
	}
}

// says wants each phrase, however the lines are wrapped.
func says(t *testing.T, text string, phrases ...string) {
	t.Helper()
	for _, phrase := range phrases {
		if !strings.Contains(strings.Join(strings.Fields(text), " "), phrase) {
			t.Errorf("no %q in:\n%s", phrase, text)
		}
	}
}
