package pipeline

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// Cover says whether anyone would be told.
type Cover string

const (
	covered Cover = "covered"
	missing Cover = "missing"
	// coverUnknown means that only a policy which is not understood might tell.
	coverUnknown Cover = "unknown"
)

// Alert is something that someone should be told of: the backlog of a subscription, or the stop of a job.
type Alert struct {
	Need    string `json:"need"`
	Subject string `json:"subject"`
	Cover   Cover  `json:"cover"`
	// Policies are those on a metric that bears on the need.
	Policies []Policy `json:"policies"`
}

// Policy is one alert policy's part in a need.
type Policy struct {
	Name  string `json:"name"`
	Cover Cover  `json:"cover"`
	// Reason completes a sentence about a policy that does not count.
	Reason string `json:"reason,omitempty"`
}

const (
	needBacklog, needJob = "backlog", "job_stopped"
	jobMetric            = "dataflow.googleapis.com/job/"
	// inventedMetric is often advised, and does not exist. failedMetric says nothing of a job that was cancelled.
	inventedMetric, failedMetric = jobMetric + "num_workers", jobMetric + "is_failed"
)

// need is what a condition must watch to count.
type need struct {
	metrics []string
	// labels are those of the series that it must select.
	labels map[string]string
	// flaw says why a condition on the right series would not fire, or is empty.
	flaw func(c condition, metric string) string
}

func (a *auditor) checkAlerts() []Alert {
	alerts := []Alert{}
	check := func(alert Alert, project string, n need, code, message string) {
		if policies, read := a.Policies[project]; read {
			alert.judge(policies, n)
			a.reportAlert(alert, code, message)
			alerts = append(alerts, alert)
		}
	}
	if name := a.Names.Subscription; name != "" {
		check(Alert{Need: needBacklog, Subject: name}, a.Names.SubscriptionProject, a.backlogNeed(),
			"no_backlog_alert", fmt.Sprintf("No alert tells anyone when the backlog of %s grows.", name))
	}
	for i, name := range a.Names.Jobs {
		job := Job{Name: name, Region: a.Names.Region}
		if found := slices.IndexFunc(a.Jobs, func(job Job) bool { return job.Name == name }); found >= 0 {
			job = a.Jobs[found]
		}
		if !job.Batch && !slices.Contains(a.Names.Jobs[:i], name) {
			check(Alert{Need: needJob, Subject: name}, a.Names.Project, a.jobNeed(job),
				"no_job_alert", fmt.Sprintf("No alert tells anyone when the job %s stops.", name))
		}
	}
	return alerts
}

func (a *auditor) reportAlert(alert Alert, code, message string) {
	if alert.Cover == coverUnknown {
		unclear := words.List(alert.policiesWith(coverUnknown), 3)
		a.skip(checkAlerts, fmt.Sprintf("no policy is known to watch %s, but %s; read it yourself", alert.Subject, unclear))
	}
	if alert.Cover != missing {
		return
	}
	if near := alert.policiesWith(missing); len(near) > 0 {
		message += " Of the policies that come close, " + words.List(near, 3) + "."
	}
	a.addWarning(code, message, "Add --notification-channel to this, and run the script that it prints:", a.createAlerts()...)
}

// policiesWith names the policies with one cover, each with its reason if it has one.
func (alert Alert) policiesWith(cover Cover) (names []string) {
	for _, policy := range alert.Policies {
		if policy.Cover == cover {
			names = append(names, strings.TrimSpace(`"`+policy.Name+`" `+policy.Reason))
		}
	}
	return names
}

func (a *auditor) backlogNeed() need {
	return need{
		metrics: []string{google.BacklogAgeMetric, google.RegionalBacklogAgeMetric, google.BacklogMetric, google.RegionalBacklogMetric,
			google.BacklogBytesMetric, google.RegionalBacklogBytesMetric},
		labels: map[string]string{"resource.type": "pubsub_subscription", "subscription_id": a.Names.Subscription,
			"project_id": a.Names.SubscriptionProject, "project": a.Names.SubscriptionProject},
		flaw: func(c condition, metric string) string {
			isAge := metric == google.BacklogAgeMetric || metric == google.RegionalBacklogAgeMetric
			if c.above == nil {
				return "does not fire on a rise"
			} else if isAge && a.Subscription != nil && *c.above >= float64(a.Subscription.Retention) {
				return "waits for an age beyond the retention"
			}
			return ""
		},
	}
}

func (a *auditor) jobNeed(job Job) need {
	return need{
		metrics: []string{google.WorkersMetric, google.VCPUsMetric, jobMetric + "system_lag", jobMetric + "data_watermark_age",
			failedMetric, inventedMetric},
		labels: map[string]string{"resource.type": "dataflow_job", "job_name": job.Name, "job_id": job.ID, "region": job.Region,
			"project_id": a.Names.Project, "project": a.Names.Project},
		flaw: func(c condition, metric string) string {
			switch {
			case metric == inventedMetric:
				return "watches job/num_workers, which does not exist"
			case metric == failedMetric:
				return "fires only if the job fails"
			case metric == google.WorkersMetric && is(job.StreamingEngine, false):
				return "watches a metric that only Streaming Engine jobs have"
			case !c.onAbsence:
				return "does not fire when the readings stop"
			case c.pooled && !slices.ContainsFunc(c.terms, func(t term) bool { return t.label == "job_name" || t.label == "job_id" }):
				return "fires only when every job has stopped"
			}
			return ""
		},
	}
}

// judge gives the alert the best cover of any policy, and each policy the best of any of its conditions.
func (alert *Alert) judge(policies []*monitoring.AlertPolicy, n need) {
	alert.Cover, alert.Policies = missing, []Policy{}
	for _, policy := range policies {
		if policy == nil {
			continue
		}
		var verdicts []Policy
		for _, written := range policy.Conditions {
			c := conditionOf(written)
			if i := slices.IndexFunc(n.metrics, c.isOn); i >= 0 {
				cover, reason := n.verdict(policy, c, n.metrics[i])
				verdicts = append(verdicts, Policy{cmp.Or(policy.DisplayName, policy.Name), cover, reason})
			}
		}
		if len(verdicts) > 0 {
			alert.Policies = append(alert.Policies, slices.MinFunc(verdicts, bestFirst))
		}
	}
	slices.SortStableFunc(alert.Policies, bestFirst)
	if len(alert.Policies) > 0 {
		alert.Cover = alert.Policies[0].Cover
	}
}

const watchesAnother = "watches something else"

// bestFirst puts last the policies that were never meant for this pipeline.
func bestFirst(x, y Policy) int {
	rank := func(p Policy) int {
		if p.Reason == watchesAnother {
			return 3
		}
		return slices.Index([]Cover{covered, coverUnknown, missing}, p.Cover)
	}
	return cmp.Compare(rank(x), rank(y))
}

func (n need) verdict(policy *monitoring.AlertPolicy, c condition, metric string) (Cover, string) {
	unsure := ""
	for _, t := range c.terms {
		switch value := n.labels[t.label]; {
		case t.isMetric():
		case value == "":
			unsure = t.label
		case !t.holds(value):
			return missing, watchesAnother
		}
	}
	switch {
	case !policy.Enabled:
		return missing, "is disabled"
	case policy.Validity != nil && policy.Validity.Code != 0:
		return missing, "is invalid"
	case len(policy.NotificationChannels) == 0:
		return missing, "has no notification channel"
	case !c.understood && metric != inventedMetric:
		return coverUnknown, "has a condition that is not understood"
	case n.flaw(c, metric) != "":
		return missing, n.flaw(c, metric)
	case unsure != "":
		return coverUnknown, "selects by " + unsure + ", which is not understood"
	case len(policy.Conditions) > 1 && policy.Combiner != "OR":
		return coverUnknown, "needs other conditions to hold too, which is not understood"
	}
	return covered, ""
}

func (a *auditor) createAlerts() []string {
	args := []string{"unreplay", "alerts", "--project", a.Names.Project}
	if name := a.Names.Subscription; name != "" {
		if a.Names.SubscriptionProject != a.Names.Project {
			name = a.Names.SubscriptionPath()
		}
		args = append(args, "--subscription", name)
	}
	for _, job := range slices.Compact(slices.Clone(a.Names.Jobs)) {
		args = append(args, "--job", job)
	}
	return append(args, "--format", "gcloud")
}
