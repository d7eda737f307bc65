package history

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"
	"strings"
	"time"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// monitoringRetention is how long the metrics of Pub/Sub and Dataflow are kept.
const monitoringRetention = 42 * day

// Monitoring reads a pipeline's metrics from Cloud Monitoring.
type Monitoring struct {
	Access   google.Access
	Pipeline google.Pipeline
}

// Name is the service's.
func (Monitoring) Name() string { return google.Monitoring.Name }

// monitoringCall is one Fetch. After a call has failed, it makes no more.
type monitoringCall struct {
	google.Pipeline
	client   *monitoring.Service
	period   Period
	evidence Evidence
	err      error
}

// Fetch reads the backlog, its age and the seeks of the subscription, and the workers of the jobs.
func (m Monitoring) Fetch(ctx context.Context, period Period) (Evidence, error) {
	client, err := m.Access.MonitoringClient(ctx)
	if err != nil {
		return Evidence{}, err
	}
	c := &monitoringCall{Pipeline: m.Pipeline, client: client, period: period}
	var series []timeSeries
	if c.Subscription != "" {
		series = c.subscription(ctx)
	}
	for _, job := range c.Jobs {
		series = append(series, c.job(ctx, job)...)
	}
	// A project's metrics scope may take in other projects.
	series, _, err = pickProjects(series, c.Pipeline)
	if err != nil {
		return c.evidence, fmt.Errorf("its reply %w", err)
	}
	err = c.evidence.addSeries(series, "", monitoringStep)
	if err != nil || c.err != nil {
		return c.evidence, cmp.Or(err, c.err)
	}
	// A count of nothing has no points, so where the subscription was watched, none means no seeks.
	if backlog := c.evidence.History[audit.Backlog]; len(backlog) > 0 && len(c.evidence.History[audit.Seeks]) == 0 {
		c.evidence.set(audit.Seeks, []audit.Point{pointAt(backlog[0].Time, 0)})
	}
	c.checkExpiry(series)
	return c.evidence, nil
}

func (c *monitoringCall) subscription(ctx context.Context) []timeSeries {
	list := func(metricType string) []timeSeries {
		return c.list(ctx, c.SubscriptionProject, metricType, "resource.labels.subscription_id", c.Subscription)
	}
	backlog := list(google.BacklogMetric)
	age := list(google.BacklogAgeMetric)
	if !anyIn(c.SubscriptionProject, backlog) || !anyIn(c.SubscriptionProject, age) {
		backlog = append(backlog, list(google.RegionalBacklogMetric)...)
		age = append(age, list(google.RegionalBacklogAgeMetric)...)
	}
	if !anyIn(c.SubscriptionProject, slices.Concat(backlog, age)) {
		c.explainEmpty(ctx, c.SubscriptionProject, google.BacklogMetric, "subscription_id", "subscription", c.Subscription)
	}
	seeks := list(google.SeeksMetric)
	pulls := c.list(ctx, c.Project, google.PullsMetric, "metric.labels.subscription_id", c.Subscription)
	return slices.Concat(backlog, age, seeks, pulls)
}

func (c *monitoringCall) job(ctx context.Context, name string) []timeSeries {
	const label = "resource.labels.job_name"
	series := slices.Concat(c.list(ctx, c.Project, google.WorkersMetric, label, name), c.list(ctx, c.Project, google.VCPUsMetric, label, name))
	series = slices.DeleteFunc(series, func(s timeSeries) bool { return !mayBeIn(s.labels["region"], c.Region) })
	if !anyIn(c.Project, series) {
		c.explainEmpty(ctx, c.Project, google.VCPUsMetric, "job_name", "job", name)
	}
	return series
}

func anyIn(project string, series []timeSeries) bool {
	return slices.ContainsFunc(series, func(s timeSeries) bool { return mayBeIn(s.project(), project) })
}

// list reads the series of one metric type that have a label's value.
func (c *monitoringCall) list(ctx context.Context, project, metricType, label, value string) []timeSeries {
	if c.err != nil {
		return nil
	}
	request := c.request(project, fmt.Sprintf("metric.type = %q AND %s = %q", metricType, label, value)).View("FULL")
	if metricType == google.PullsMetric {
		// Only the count is read, and the buckets would make the reply many times larger.
		request.Fields("timeSeries(metric,resource,points(interval,value/distributionValue/count))",
			"nextPageToken", "executionErrors", "unreachable")
	}
	pages, err := google.AllPages(ctx, google.Monitoring, request.Pages)
	// Every project has the backlog and the vCPUs, so a 404 for those is the project's. For another it is the metric's.
	if google.HasStatus(err, http.StatusNotFound) && metricType != google.BacklogMetric && metricType != google.VCPUsMetric {
		return nil
	} else if err != nil {
		c.err = google.Monitoring.Explain(project, err)
		return nil
	}
	if reason := whyPartial(pages); reason != "" {
		c.evidence.addProblem(fmt.Sprintf("Cloud Monitoring's reply was partial (%s).", reason),
			"What it lacks counts as unknown. Run this again later.")
	}
	series, err := joinPages(pages)
	if err != nil {
		c.err = fmt.Errorf("its reply %w", err)
	}
	name := label[strings.LastIndex(label, ".")+1:]
	return slices.DeleteFunc(series, func(s timeSeries) bool {
		return s.metricType != metricType || len(s.points) == 0 || (s.labels[name] != "" && s.labels[name] != value)
	})
}

func (c *monitoringCall) request(project, filter string) *monitoring.ProjectsTimeSeriesListCall {
	return c.client.Projects.TimeSeries.List("projects/" + project).Filter(filter).
		IntervalStartTime(c.period.From.UTC().Format(time.RFC3339)).IntervalEndTime(c.period.To.UTC().Format(time.RFC3339))
}

// explainEmpty says why a name may have no readings. A wrong name and expired data give the same empty reply.
func (c *monitoringCall) explainEmpty(ctx context.Context, project, metricType, label, noun, name string) {
	if c.err != nil {
		return
	}
	advice := fmt.Sprintf("Check --%s and --project. Readings are deleted after 6 weeks.", noun)
	request := c.request(project, fmt.Sprintf("metric.type = %q", metricType)).View("HEADERS")
	pages, err := google.AllPages(ctx, google.Monitoring, request.Pages)
	var others []timeSeries
	if err == nil {
		others, _ = joinPages(pages) // A damaged reply just offers no names.
	}
	var names []string
	for _, s := range others {
		switch other := s.labels[label]; {
		case other == name && !mayBeIn(s.project(), project):
			advice = "It has some in project " + s.project() + "."
		case other == name && s.labels["region"] != "":
			advice = "It has some with --region " + s.labels["region"] + "."
		case other != "" && other != name:
			names = appendOnce(names, other)
		}
	}
	if len(names) > 0 {
		advice = words.Suggest(name, names) + " " + advice
	}
	c.evidence.addProblem(fmt.Sprintf("Cloud Monitoring has no readings for %s %s of project %s, %s.", noun, name, project, c.period),
		advice)
}

// checkExpiry says which incidents are older than the readings, and when the next will be.
func (c *monitoringCall) checkExpiry(series []timeSeries) {
	oldest := c.period.Now.Add(-monitoringRetention)
	for _, s := range series {
		oldest = earliest(oldest, s.points[0].Time)
	}
	kept, _ := slices.BinarySearchFunc(c.period.Incidents, oldest, time.Time.Compare)
	if kept > 0 {
		c.evidence.addProblem(fmt.Sprintf("Cloud Monitoring keeps 6 weeks, so its evidence from before %s has expired, and copies begin at %s.",
			c.period.clock(oldest), c.period.clock(c.period.Incidents[kept-1])),
			"Give a saved copy with --history. Next time, keep one with --save-history.")
	}
	if kept < len(c.period.Incidents) && len(series) > 0 {
		c.evidence.Expires = c.period.Incidents[kept].Add(monitoringRetention)
	}
}
