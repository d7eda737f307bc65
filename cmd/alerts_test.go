package cmd_test

import (
	"encoding/json"
	"fmt"
	"net/http"
	"net/http/httptest"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/google/googletest"
)

// runAlerts names the reference pipeline, on the day that its incident was noticed.
func runAlerts(t *testing.T, endpoint string, wantCode int, args ...string) (stdout, stderr string) {
	t.Helper()
	var out, errs strings.Builder
	args = slices.Concat([]string{"alerts", "--endpoint", endpoint, "--now", googletest.Noticed.Format(time.RFC3339),
		"--project", googletest.Project, "--subscription", googletest.Subscription, "--job", googletest.Job}, args)
	if code := cmd.Run(t.Context(), args, nil, &out, &errs); code != wantCode {
		t.Fatalf("%v exited %d, want %d: %s", args, code, wantCode, errs.String())
	}
	return out.String(), errs.String()
}

// alertFirings spells the replay of a JSON result, a rule a line.
func alertFirings(t *testing.T, result string) (text string) {
	t.Helper()
	var document struct {
		Replay struct {
			Rules []struct {
				ID, Status  string
				FalseAlarms int `json:"false_alarms"`
				Firings     []struct {
					At string `json:"fired_at"`
				}
			}
		}
	}
	if err := json.Unmarshal([]byte(result), &document); err != nil {
		t.Fatal(err)
	}
	for _, r := range document.Replay.Rules {
		text += fmt.Sprintf("\n%s %s %v %d", r.ID, r.Status, r.Firings, r.FalseAlarms)
	}
	return text
}

func TestAlertsCatchTheReferenceIncident(t *testing.T) {
	server, saved := googletest.Reference(t, 1_247_893), filepath.Join(t.TempDir(), "history.csv")
	// The age is exactly 3,600 s at 04:14, so the first reading over it is at 04:15.
	const want = `
backlog_age fired [{2026-09-07T04:20:00Z}] 0
backlog_size fired [{2026-09-07T08:37:00Z}] 0
workers_low fired [{2026-09-07T03:19:00Z}] 0
workers_absent never_fired [] 0`
	for _, args := range [][]string{{"--replay"}, {"--save-history", saved}, {"--history", saved}} {
		if out, _ := runAlerts(t, server.URL, 0, append(args, "--format", "json")...); alertFirings(t, out) != want {
			t.Errorf("%v: got %s\nwant %s", args, alertFirings(t, out), want)
		}
	}
}

func TestAlertsSeeAStoppedJobAsAbsent(t *testing.T) {
	server := googletest.Reference(t, 1000)
	// Dataflow's records still say 0 workers, but no policy can read those.
	server.Series = append(server.Series[:2], googletest.OfJob(google.WorkersMetric, googletest.JobID, func(at time.Time) int64 {
		if at.Before(googletest.StallStart) {
			return 4
		}
		return -1
	}))
	out, _ := runAlerts(t, server.URL, 0, "--replay", "--format", "json")
	if got := alertFirings(t, out); !strings.HasSuffix(got, "workers_low never_fired [] 0\nworkers_absent fired [{2026-09-07T03:24:00Z}] 0") {
		t.Errorf("got %s", got)
	}
}

func TestAlertsCallGoogleOnlyWhenAsked(t *testing.T) {
	cloud := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, r *http.Request) {
		t.Errorf("it called %s", r.URL)
		w.WriteHeader(http.StatusBadRequest)
	}))
	defer cloud.Close()
	for _, format := range []string{"table", "json", "markdown", "gcloud", "terraform", "prometheus"} {
		if out, _ := runAlerts(t, cloud.URL, 0, "--format", format); !strings.Contains(out, googletest.Subscription) {
			t.Errorf("%s is %s", format, out)
		}
	}
	prometheus := httptest.NewServer(http.HandlerFunc(func(w http.ResponseWriter, _ *http.Request) {
		at := googletest.StallStart.Unix()
		fmt.Fprintf(w, `{"status":"success","data":{"resultType":"matrix",
			"result":[{"metric":{},"values":[[%d,"2e5"],[%d,"2e5"],[%d,"2e5"]]}]}}`,
			at, at+180, at+360)
	}))
	defer prometheus.Close()
	out, errs := runAlerts(t, cloud.URL, 0, "--prometheus", strings.Replace(prometheus.URL, "//", "//me:hunter2@", 1), "--prometheus-query",
		"backlog=lag")
	if !strings.Contains(out, "backlog_size would have fired at 2026-09-07 03:19") || strings.Contains(out+errs, "hunter2") {
		t.Errorf("got %s%s", out, errs)
	}
}

func TestAlertsOutliveTheirHistory(t *testing.T) {
	server := googletest.Start(t, googletest.Project)
	if out, _ := runAlerts(t, server.URL, 0, "--replay"); !strings.Contains(out, "The history has no readings") ||
		strings.Contains(out, "never") {
		t.Errorf("an empty history gives %s", out)
	}
	want, _ := runAlerts(t, server.URL, 0, "--format", "terraform")
	server.Refuse["timeSeries"] = googletest.Refusal{Status: http.StatusForbidden, Message: "Permission denied."}
	if out, errs := runAlerts(t, server.URL, 3, "--format", "terraform", "--replay"); out != want ||
		!strings.Contains(errs, "Cloud Monitoring could not be read") {
		t.Errorf("a refusal gives %s%s", out, errs)
	}
}
