// Package alerts defines the alerts that catch a stalled pipeline, once, as data. Cloud Monitoring's policies,
// Prometheus's rules and the replay over a history are all derived from that.
package alerts

import (
	"fmt"
	"strconv"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Limits are the thresholds, and how long each must be passed before its alert fires.
type Limits struct {
	Age                                       time.Duration
	Backlog, Workers                          int64
	AgeFor, BacklogFor, WorkersFor, AbsentFor time.Duration
}

// DefaultLimits waits longest for absent data, as Dataflow's metrics can be 7 minutes late.
func DefaultLimits() Limits {
	const wait = 5 * time.Minute
	return Limits{Age: time.Hour, Backlog: 100_000, Workers: 1, AgeFor: wait, BacklogFor: wait, WorkersFor: wait, AbsentFor: 2 * wait}
}

// comparison is what a rule looks for in a reading.
type comparison string

const (
	above  comparison = "above"
	below  comparison = "below"
	absent comparison = "absent"
)

// subject is what a rule watches, spelled as the flag that names it.
type subject string

const (
	subscription subject = "--subscription"
	job          subject = "--job"
)

// signal is one metric, as each system knows it.
type signal struct {
	metric audit.Metric
	// metricTypes are Cloud Monitoring's names. A policy uses the first, and Prometheus the first that it has.
	metricTypes []string
	// part is the label that splits the metric into several series, and combine is "sum" or "max" of those.
	part, combine string
	noun          string
}

var (
	ageSignal = signal{audit.BacklogAgeSeconds, []string{google.RegionalBacklogAgeMetric, google.BacklogAgeMetric},
		"region", "max", "backlog age"}
	backlogSignal = signal{audit.Backlog, []string{google.RegionalBacklogMetric, google.BacklogMetric}, "region", "sum", "backlog"}
	// A redeploy changes job_id. Summed over it, the series carries on.
	workersSignal = signal{audit.Workers, []string{google.WorkersMetric}, "job_id", "sum", "workers"}
	vcpusSignal   = signal{audit.VCPUs, []string{google.VCPUsMetric}, "job_id", "sum", "vCPUs"}
)

// condition is a signal with its threshold, which an absence does not have.
type condition struct {
	signal
	threshold float64
}

// rule is one alert. A threshold is passed when any of its conditions is, and data is absent when all are.
type rule struct {
	id         string
	subject    subject
	comparison comparison
	conditions []condition
	// wait is how long the rule must hold before it fires, and waitFlag sets it.
	wait     time.Duration
	waitFlag string
	severity string
	// meaning is for whoever is woken by it.
	meaning string
}

// rules lists the alerts. A job without Streaming Engine reports no workers, so its vCPUs are watched as well.
func (l Limits) rules() []rule {
	return []rule{{
		id: "backlog_age", subject: subscription, comparison: above, wait: l.AgeFor, waitFlag: "--age-for", severity: "critical",
		conditions: []condition{{ageSignal, l.Age.Seconds()}},
		meaning:    "The oldest message has waited too long, so the consumer has stalled or a seek has brought old messages back.",
	}, {
		id: "backlog_size", subject: subscription, comparison: above, wait: l.BacklogFor, waitFlag: "--backlog-for", severity: "warning",
		conditions: []condition{{backlogSignal, float64(l.Backlog)}},
		meaning:    "Messages are piling up faster than they are read.",
	}, {
		id: "workers_low", subject: job, comparison: below, wait: l.WorkersFor, waitFlag: "--workers-for", severity: "critical",
		conditions: []condition{{workersSignal, float64(l.Workers)}, {vcpusSignal, 1}},
		meaning:    "The job has lost its workers, or they cannot start.",
	}, {
		id: "workers_absent", subject: job, comparison: absent, wait: l.AbsentFor, waitFlag: "--absent-for", severity: "critical",
		conditions: []condition{{signal: workersSignal}, {signal: vcpusSignal}},
		meaning:    "The job has stopped reporting, as one that has failed or was cancelled does.",
	}}
}

// Cloud Monitoring's bounds on an absence. The upper one suits a threshold too.
const (
	shortestAbsence = 2 * time.Minute
	longestWait     = 23*time.Hour + 30*time.Minute
)

// check refuses what Cloud Monitoring would, whatever the format, so that all formats mean the same.
func (l Limits) check() error {
	switch {
	case l.Age < time.Second || l.Age%time.Second != 0:
		return fault.Inputf("--max-age must be whole seconds, like 3600s or 1h")
	case l.Backlog < 0:
		return fault.Inputf("--max-backlog must be a number of messages, from 0")
	case l.Workers < 1:
		return fault.Inputf("--min-workers must be 1 or more, or its alert could never fire")
	}
	for _, r := range l.rules() {
		least := time.Minute
		if r.comparison == absent {
			least = shortestAbsence
		}
		if r.wait < least || r.wait > longestWait || r.wait%time.Minute != 0 {
			return fault.Inputf("%s must be whole minutes from %s to %s, to suit Cloud Monitoring; write it like 5m or 300s",
				r.waitFlag, words.Duration(least), words.Duration(longestWait))
		}
	}
	return nil
}

// describe puts one of the rule's conditions in words: "backlog over 100,000".
func (r rule) describe(c condition) string {
	amount := words.Number(int64(c.threshold))
	if c.metric == audit.BacklogAgeSeconds {
		amount += " s"
		if int64(c.threshold)%60 == 0 {
			amount = words.Duration(time.Duration(c.threshold) * time.Second)
		}
	}
	switch r.comparison {
	case above:
		return c.noun + " over " + amount
	case below:
		return c.noun + " below " + amount
	}
	return "no data on " + c.noun
}

func (r rule) title() string {
	return fmt.Sprintf("%s for %s", r.describe(r.conditions[0]), words.Duration(r.wait))
}

// advice is the text of a notification.
func (r rule) advice() string {
	return r.meaning + " Once the backlog has drained, check the table for copies with unreplay audit."
}

// number spells a threshold with no exponent.
func number(n float64) string { return strconv.FormatFloat(n, 'f', -1, 64) }
