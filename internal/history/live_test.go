package history_test

import (
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"
	"testing"
	"time"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/internal/google"
	cloud "github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const (
	copies    = 200
	noWorkers = "There were no workers from 2026-09-07 03:14 to 2026-09-09 21:15 UTC (66 h 1 min)."
)

// doubled writes events that are each there twice, spread between two times.
func doubled(t *testing.T, from, to time.Time) string {
	text := "event_id,event_timestamp\n"
	for i := range time.Duration(copies) {
		text += strings.Repeat(fmt.Sprintf("e%d,%s\n", i, from.Add(to.Sub(from)/copies*i).Format(time.RFC3339)), 2)
	}
	return clitest.Write(t, "events.csv", text)
}

// auditLive audits events with the reference pipeline's names. Later flags win.
func auditLive(t *testing.T, s *cloud.Server, events string, flags ...string) clitest.Result {
	args := []string{"audit", events, "--project", cloud.Project, "--subscription", cloud.Subscription, "--region", cloud.Region,
		"--endpoint", s.URL, "--now", cloud.Noticed.Format(time.RFC3339)}
	if !slices.Contains(flags, "--job") {
		args = append(args, "--job", cloud.Job)
	}
	return clitest.Run(t, append(args, flags...)...)
}

func withoutWorkerMetric(s *cloud.Server) {
	s.Series = slices.DeleteFunc(s.Series, func(series cloud.Series) bool { return series.Type == google.WorkersMetric })
}

func steady(value int64) func(time.Time) int64 { return func(time.Time) int64 { return value } }

func healthy(t *testing.T) *cloud.Server {
	s := cloud.Reference(t, 0)
	s.Series = []cloud.Series{cloud.OfSubscription(google.BacklogMetric, steady(1)), cloud.OfSubscription(google.BacklogAgeMetric, steady(2)),
		cloud.OfJob(google.WorkersMetric, cloud.JobID, steady(4))}
	clear(s.Events)
	return s
}

func between(series cloud.Series, from, to time.Time) cloud.Series {
	series.From, series.To = from, to
	return series
}

// endAfterIncident drops the five quiet weeks that follow the incident, whose readings would be most of a test's time.
func endAfterIncident(s *cloud.Server) {
	last := cloud.Drained.Add(12 * time.Hour)
	for i, series := range s.Series {
		if series.To.After(last) {
			s.Series[i].To = last
		}
	}
}

func job(id, state string, created, changed time.Time) *dataflow.Job {
	return &dataflow.Job{Id: id, Name: cloud.Job, Location: cloud.Region, Type: "JOB_TYPE_STREAMING",
		CurrentState: "JOB_STATE_" + state, CreateTime: created.Format(time.RFC3339), CurrentStateTime: changed.Format(time.RFC3339)}
}

func TestReferenceIncidentIsFetchedAndKept(t *testing.T) {
	t.Parallel()
	s, events := cloud.Reference(t, copies), doubled(t, cloud.StallStart, cloud.StallEnd)
	s.PageSize = 7001
	auditLive(t, s, events).Want(1, "Stall (strong match). "+noWorkers,
		"The backlog peaked at 200 at 2026-09-09 21:15 and had drained by 2026-09-09 23:45",
		"Look for the second write", "begins to expire on 2026-10-19", "Workers ████",
		"--subscription user-events-sub --job user-interactions-streaming").Without("WARNING")
	for _, name := range []string{"kept.csv", "kept.json"} {
		kept := filepath.Join(t.TempDir(), name)
		live := auditLive(t, s, events, "--save-history", kept, "--format", "json").Want(1).Without("begins to expire").Table()
		later := clitest.Run(t, "audit", events, "--history", kept, "--format", "json").Want(1).Table()
		if !reflect.DeepEqual(live.Incidents, later.Incidents) || !reflect.DeepEqual(live.History, later.History) {
			t.Errorf("%s gives %+v, and the services gave %+v", name, later.Incidents, live.Incidents)
		}
	}
}

func TestWhatTheServicesShow(t *testing.T) {
	start, end, first := cloud.StallStart, cloud.StallEnd, cloud.Noticed.AddDate(0, 0, -42)
	long, burst := doubled(t, start, end), doubled(t, start, start.Add(4*time.Minute))
	pulls := func(id string) cloud.Series {
		series := cloud.OfJob(google.PullsMetric, id, steady(9))
		series.Labels["subscription_id"], series.Resource["job_name"] = cloud.Subscription, "job-"+id
		return series
	}
	seeks := func(code string) cloud.Series {
		series := between(cloud.OfSubscription(google.SeeksMetric, steady(1)), end, end.Add(time.Minute))
		series.Labels = map[string]string{"response_code": code}
		return series
	}
	for name, test := range map[string]struct {
		events string
		change func(s *cloud.Server)
		says   []string
	}{
		"nothing": {long, func(*cloud.Server) {}, []string{"Cause unknown. The history shows no stall"}},
		"a job with no worker metric": {long, func(s *cloud.Server) {
			s.Series = cloud.Reference(t, copies).Series
			withoutWorkerMetric(s)
		}, []string{noWorkers, "its vCPUs stand in", "vCPUs ████"}},
		"an old job at zero beside one with only vCPUs": {long, func(s *cloud.Server) {
			s.Series = append(s.Series[:2], cloud.OfJob(google.WorkersMetric, "old", steady(0)), cloud.OfJob(google.VCPUsMetric, "new", steady(8)))
		}, []string{"Cause unknown"}},
		"a series that ends is a gap": {long, func(s *cloud.Server) {
			s.Series = append(s.Series[:2], between(s.Series[2], first, start),
				between(cloud.OfJob(google.WorkersMetric, "new", steady(4)), end, cloud.Noticed))
		}, []string{"Cause unknown", "no workers readings from 2026-09-07 03:14", "████???"}},
		"no job ran": {long, func(s *cloud.Server) {
			withoutWorkerMetric(s)
			s.Series = append(s.Series, between(cloud.OfJob(google.WorkersMetric, "c", steady(4)), end, cloud.Noticed))
			s.Jobs = []*dataflow.Job{job("c", "RUNNING", end, end), job("b", "FAILED", first, start),
				job("a", "DRAINED", first.AddDate(0, 0, -1), first)}
		}, []string{"Stall (weak match). " + noWorkers}},
		"an omitted count": {long, func(s *cloud.Server) {
			withoutWorkerMetric(s)
			s.Events[cloud.JobID] = cloud.Reference(t, 0).Events[cloud.JobID]
			s.Events[cloud.JobID][1] = `{"time":"2026-09-07T03:14:00Z","eventType":"CURRENT_NUM_WORKERS_CHANGED"}`
		}, []string{"Cause unknown", "no workers readings from 2026-09-07 03:14"}},
		"autoscaling events alone": {long, func(s *cloud.Server) {
			withoutWorkerMetric(s)
			s.Events[cloud.JobID] = slices.Insert(cloud.Reference(t, 0).Events[cloud.JobID], 2,
				`{"time":"2026-09-08T00:00:00Z","eventType":"TARGET_NUM_WORKERS_CHANGED","targetNumWorkers":"8"}`)
		}, []string{noWorkers}},
		"two ids of one name": {long, func(s *cloud.Server) {
			s.Series = append(s.Series, between(cloud.OfJob(google.WorkersMetric, "second", steady(2)), start, end))
		}, []string{"Overlap (weak match). 2 jobs ran at once from 2026-09-07 03:14 to 2026-09-09 21:15"}},
		"a job of another name pulls too": {long, func(s *cloud.Server) {
			s.Series = append(s.Series, pulls("a"), between(pulls("b"), start, end))
		}, []string{"Overlap (weak match)", "Jobs ▄▄▄"}},
		"an update is no overlap": {burst, func(s *cloud.Server) {
			s.Jobs = []*dataflow.Job{job("new", "RUNNING", start.Add(-time.Minute), start), job("old", "UPDATED", first, start.Add(5*time.Minute))}
		}, []string{"Restart (weak match). The job was replaced at 2026-09-07 03:19"}},
		"an update whose metrics overlap": {burst, func(s *cloud.Server) {
			s.Series = append(s.Series[:2], between(s.Series[2], first, start.Add(5*time.Minute)),
				between(cloud.OfJob(google.WorkersMetric, "new", steady(4)), start, cloud.Noticed))
		}, []string{"Restart (weak match)"}},
		"an update that failed": {burst, func(s *cloud.Server) {
			s.Jobs = append(s.Jobs, job("new", "FAILED", start, start.Add(5*time.Minute)))
			s.Series = append(s.Series, between(cloud.OfJob(google.VCPUsMetric, "new", steady(1)), start, start.Add(5*time.Minute)))
		}, []string{"Cause unknown"}},
		"the same names in another project": {long, func(s *cloud.Server) {
			s.Series = append(s.Series, pulls("a"))
			for _, series := range append(cloud.Reference(t, copies).Series, pulls("b"), seeks("success")) {
				series.Resource["project_id"] = "staging"
				s.Series = append(s.Series, series)
			}
		}, []string{"Cause unknown. The history shows no stall"}},
		"a job of another project pulls too": {long, func(s *cloud.Server) {
			stranger := between(pulls("b"), start, end)
			stranger.Resource["project_id"] = "staging"
			s.Series = append(s.Series, pulls("a"), stranger)
		}, []string{"Overlap (weak match)"}},
		"only another project has the name": {long, func(s *cloud.Server) {
			s.Series[0].Resource["project_id"], s.Series[1].Resource["project_id"] = "staging", "staging"
		}, []string{"no readings for subscription user-events-sub", "It has some in project staging"}},
		"a seek": {long, func(s *cloud.Server) { s.Series = append(s.Series, seeks("success")) },
			[]string{"Seek (weak match). A seek was requested at 2026-09-09 21:15"}},
		"a seek that failed": {long, func(s *cloud.Server) { s.Series = append(s.Series, seeks("permission_denied")) },
			[]string{"Cause unknown"}},
		"only regional series": {long, func(s *cloud.Server) {
			reference := cloud.Reference(t, copies/2).Series
			s.Series = s.Series[2:]
			for _, region := range []string{"us-east1", "us-west1"} {
				for i, metricType := range []string{google.RegionalBacklogMetric, google.RegionalBacklogAgeMetric} {
					reference[i].Type, reference[i].Labels = metricType, map[string]string{"region": region}
					s.Series = append(s.Series, reference[i])
				}
			}
		}, []string{"Stall (strong match). The backlog's age climbed with the clock from 2026-09-07 03:14 to 2026-09-09 21:15"}},
		"a partial reply": {long, func(s *cloud.Server) { s.Unreachable = []string{"us-east1"} },
			[]string{"reply was partial (unreachable: us-east1)"}},
		"expired": {doubled(t, start.AddDate(0, 0, -20), end.AddDate(0, 0, -20)), func(*cloud.Server) {},
			[]string{"evidence from before 2026-09-03 06:00 has expired"}},
		"a short retention": {long, func(s *cloud.Server) {
			s.Series, s.Subscriptions[cloud.Subscription] = cloud.Reference(t, copies).Series, `{"messageRetentionDuration":"86400s"}`
		}, []string{"outlasted the retention of 1 day. Messages"}},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := healthy(t)
			test.change(s)
			endAfterIncident(s)
			auditLive(t, s, test.events).Want(1, test.says...)
		})
	}
}

func TestWrongNames(t *testing.T) {
	t.Parallel()
	s, events := healthy(t), doubled(t, cloud.StallStart, cloud.StallEnd)
	s.Series = append(s.Series, cloud.OfJob(google.VCPUsMetric, cloud.JobID, steady(8)))
	endAfterIncident(s)
	auditLive(t, s, events, "--subscription", "user-event-sub").Want(1, "200 copies",
		"no readings for subscription user-event-sub", `Did you mean "user-events-sub"?`)
	auditLive(t, s, events, "--job", "user-interaction-streaming").Want(1, "Dataflow has no job named user-interaction-streaming",
		`Did you mean "user-interactions-streaming"?`)
	auditLive(t, s, events, "--region", "europe-west1").Want(1, "There is one with --region us-central1",
		"It has some with --region us-central1")
	auditLive(t, s, events, "--region", "", "--subscription", "projects/"+cloud.Project+"/subscriptions/"+cloud.Subscription,
		"--project", "").Want(1).Without("WARNING")
	auditLive(t, s, events, "--project", "other").Want(3, "200 copies", "check --project")
}

func TestAFailedSourceHidesNothing(t *testing.T) {
	events := doubled(t, cloud.StallStart, cloud.StallEnd)
	for name, test := range map[string]struct {
		path    string
		refusal cloud.Refusal
		says    string
	}{
		"denied": {"/timeSeries", cloud.Refusal{Status: 403, Message: "Permission denied"},
			"ask for roles/monitoring.viewer on project cascade-analytics"},
		"disabled": {"/jobs", cloud.Refusal{Status: 403, Message: "Dataflow API has not been used in project 1 before or it is disabled."},
			"gcloud services enable dataflow.googleapis.com"},
		"expired": {"/timeSeries", cloud.Refusal{Status: 401, Message: "bad token ya29.secret"}, "gcloud auth application-default login"},
		"broken":  {"/messages", cloud.Refusal{Status: 503, Message: "unavailable"}, "Dataflow could not be reached, or kept failing"},
	} {
		t.Run(name, func(t *testing.T) {
			t.Parallel()
			s := cloud.Reference(t, copies)
			endAfterIncident(s)
			s.Refuse[test.path] = test.refusal
			kept := clitest.Write(t, "kept.csv", "an earlier copy")
			table := auditLive(t, s, events, "--format", "json", "--save-history", kept).Want(3, test.says, "history_failed",
				noWorkers).Without("ya29").Table()
			if text, _ := os.ReadFile(kept); table.Totals.Copies != copies || table.Findings[0].Code != "copies" ||
				string(text) != "an earlier copy" {
				t.Errorf("got %+v and %+v, and the saved file holds %.40q", table.Totals, table.Findings, text)
			}
		})
	}
}

func TestASourceThatNeverAnswers(t *testing.T) {
	t.Parallel()
	s := cloud.Start(t, cloud.Project)
	s.Mux.HandleFunc("/v3/projects/"+cloud.Project+"/timeSeries", func(_ http.ResponseWriter, r *http.Request) { <-r.Context().Done() })
	auditLive(t, s, doubled(t, cloud.StallStart, cloud.StallEnd), "--timeout", "10s").Want(3, "200 copies",
		"Cloud Monitoring could not be read: it did not answer in time")
}
