package history

import (
	"slices"
	"time"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
)

// Dataflow admits a second job of one name and region only as an update of the first. It then takes over, or it never
// works at all: it only validates its graph, or it fails and the first runs on. This file keeps either from being an overlap.

const (
	// longestAttempt is how long a job may have lived and still be taken, with no other sign, for an update that failed.
	longestAttempt = time.Hour
	// longestHandover is how long the metrics of an old job and of its update may both go on.
	longestHandover = 10 * time.Minute
)

func shareName(a, b *dataflow.Job) bool { return a.Name == b.Name && a.Location == b.Location }

// isAttemptOn reports whether a run is an update of old that did not take over, or has not yet.
func (r run) isAttemptOn(old run) bool {
	if !shareName(r.job, old.job) || !r.start.After(old.start) || !r.start.Before(old.end) {
		return false
	}
	wasUpdate := r.job.ReplaceJobId == old.job.Id || r.end.Sub(r.start) <= longestAttempt
	tookOver := old.job.CurrentState == "JOB_STATE_UPDATED" && !r.end.Before(old.end)
	switch r.job.CurrentState {
	case "JOB_STATE_DONE": // Its graph was found valid.
		return wasUpdate
	case "JOB_STATE_FAILED", "JOB_STATE_CANCELLED":
		return wasUpdate && !tookOver
	case "JOB_STATE_PENDING", "JOB_STATE_QUEUED":
		return !tookOver
	}
	return false
}

// settleUpdates drops the attempts from runs that are in order. An update is made some minutes before the old job hands
// over, so it starts only then.
func settleUpdates(all []run) []run {
	runs := slices.DeleteFunc(slices.Clone(all), func(r run) bool { return slices.ContainsFunc(all, r.isAttemptOn) })
	for i, old := range runs {
		later := runs[i+1:]
		next := slices.IndexFunc(later, func(r run) bool {
			outlivesName := shareName(r.job, old.job) && !r.end.Before(old.end)
			return r.job.Id == old.job.ReplacedByJobId || r.job.ReplaceJobId == old.job.Id || outlivesName
		})
		if old.job.CurrentState == "JOB_STATE_UPDATED" && next >= 0 {
			later[next].start = latest(later[next].start, old.end)
		}
	}
	return runs
}

// life is the time from a job's first reading to its last.
type life struct {
	name, region string
	first, last  time.Time
}

// livesOf gives each job id's life, going by the readings that count.
func livesOf(series []timeSeries, counts func(audit.Point) bool) map[string]life {
	lives := map[string]life{}
	for _, s := range series {
		id := s.labels["job_id"]
		for _, point := range s.points {
			if id == "" || !counts(point) {
				continue
			}
			l, seen := lives[id]
			if !seen {
				l = life{s.labels["job_name"], s.labels["region"], point.Time, point.Time}
			}
			l.first = earliest(l.first, point.Time)
			l.last = latest(l.last, point.Time)
			lives[id] = l
		}
	}
	return lives
}

func (l life) follows(old life) bool {
	return l.name == old.name && l.region == old.region && l.first.After(old.first)
}

// withoutAttempts drops the series of a job that came and went beside an older one of its name, with no workers and no pulls.
func withoutAttempts(series []timeSeries) []timeSeries {
	atWork := map[string]bool{}
	for _, s := range series {
		if s.metricType != google.VCPUsMetric && slices.ContainsFunc(s.points, isPositive) {
			atWork[s.labels["job_id"]] = true
		}
	}
	lives := livesOf(series, isKnown)
	return slices.DeleteFunc(slices.Clone(series), func(s timeSeries) bool {
		l, isJob := lives[s.labels["job_id"]]
		if !isJob || atWork[s.labels["job_id"]] || l.last.Sub(l.first) > longestAttempt {
			return false
		}
		for _, old := range lives {
			if l.follows(old) && l.last.Before(old.last) {
				return true
			}
		}
		return false
	})
}

// handovers gives, for each job id that an update took over from, when it did. A reading holds for a step.
func handovers(series []timeSeries, step time.Duration) map[string]time.Time {
	times := map[string]time.Time{}
	lives := livesOf(series, isPositive)
	for id, old := range lives {
		for _, l := range lives {
			tookOver := l.follows(old) && l.last.After(old.last) && old.last.Sub(l.first) <= max(longestHandover, step)
			if at, found := times[id]; tookOver && old.last.Add(step).After(l.first) && (!found || l.first.Before(at)) {
				times[id] = l.first
			}
		}
	}
	return times
}
