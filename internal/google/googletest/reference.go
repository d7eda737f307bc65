package googletest

import (
	"fmt"
	"testing"
	"time"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/internal/google"
)

// The names of the reference incident.
const (
	Project      = "cascade-analytics"
	Subscription = "user-events-sub"
	Job          = "user-interactions-streaming"
	JobID        = "2026-08-01_02_00_00-1234567890"
	Region       = "us-central1"
)

// The times of the reference incident.
var (
	StallStart = time.Date(2026, 9, 7, 3, 14, 0, 0, time.UTC)
	StallEnd   = time.Date(2026, 9, 9, 21, 15, 0, 0, time.UTC)
	Drained    = time.Date(2026, 9, 9, 23, 45, 0, 0, time.UTC)
	Noticed    = time.Date(2026, 10, 15, 6, 0, 0, 0, time.UTC)
)

// Reference serves the reference incident as it stood when it was noticed, with six weeks of readings and a backlog that rose to peak.
func Reference(t testing.TB, peak int64) *Server {
	s := Start(t, Project)
	// waiting rises from 0 to 1 through the stall, and falls back through the drain.
	waiting := func(at time.Time) float64 {
		return max(0, min(float64(at.Sub(StallStart))/float64(StallEnd.Sub(StallStart)), float64(Drained.Sub(at))/float64(Drained.Sub(StallEnd))))
	}
	workers := func(at time.Time) int64 {
		if at.Before(StallStart) || !at.Before(StallEnd) {
			return 4
		}
		return 0
	}
	s.Series = []Series{
		OfSubscription(google.BacklogMetric, func(at time.Time) int64 { return int64(float64(peak) * waiting(at)) }),
		OfSubscription(google.BacklogAgeMetric, func(at time.Time) int64 { return int64(0.5 + StallEnd.Sub(StallStart).Seconds()*waiting(at)) }),
		OfJob(google.WorkersMetric, JobID, workers),
		OfJob(google.VCPUsMetric, JobID, func(at time.Time) int64 { return 2 * workers(at) }),
	}
	s.Jobs = []*dataflow.Job{{Id: JobID, Name: Job, Location: Region, Type: "JOB_TYPE_STREAMING",
		CreateTime: "2026-08-01T09:00:00Z", CurrentState: "JOB_STATE_RUNNING", CurrentStateTime: "2026-08-01T09:03:00Z"}}
	for _, at := range []time.Time{time.Date(2026, 8, 1, 9, 3, 0, 0, time.UTC), StallStart, StallEnd} {
		s.Events[JobID] = append(s.Events[JobID],
			fmt.Sprintf(`{"time":%q,"eventType":"CURRENT_NUM_WORKERS_CHANGED","currentNumWorkers":"%d"}`, at.Format(time.RFC3339), workers(at)))
	}
	s.Subscriptions[Subscription] = fmt.Sprintf(`{"name":"projects/%s/subscriptions/%s","topic":"projects/%[1]s/topics/user-events",
		"ackDeadlineSeconds":10,"messageRetentionDuration":"604800s","state":"ACTIVE"}`, Project, Subscription)
	return s
}

// OfSubscription is a metric of the reference subscription, for the six weeks that are kept.
func OfSubscription(metricType string, value func(time.Time) int64) Series {
	return Series{Type: metricType, Resource: map[string]string{"project_id": Project, "subscription_id": Subscription},
		From: Noticed.AddDate(0, 0, -42), To: Noticed, Value: value}
}

// OfJob is a metric of one id of the reference job, for the six weeks that are kept.
func OfJob(metricType, id string, value func(time.Time) int64) Series {
	s := OfSubscription(metricType, value)
	s.Resource = map[string]string{"project_id": Project, "job_name": Job, "region": Region}
	s.Labels = map[string]string{"job_id": id}
	return s
}
