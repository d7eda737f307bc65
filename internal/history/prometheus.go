package history

import (
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"net/http"
	"net/url"
	"regexp"
	"slices"
	"strings"
	"time"

	"github.com/prometheus/client_golang/api"
	v1 "github.com/prometheus/client_golang/api/prometheus/v1"
	"github.com/prometheus/common/model"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
)

const (
	prometheusStep = time.Minute
	// prometheusSteps is how many one query asks for. The server allows 11,000.
	prometheusSteps   = 10_000
	prometheusTimeout = 2 * time.Minute
)

// Prometheus reads each metric with a query of its own.
type Prometheus struct {
	// address holds no user or password.
	address string
	api     v1.API
	queries map[audit.Metric]string
	// optional are the metrics whose queries are defaults that may well match nothing.
	optional []audit.Metric
}

// ExportedName is what Prometheus's stackdriver_exporter calls a metric of Cloud Monitoring.
func ExportedName(metricType string) string {
	resource := "dataflow_job"
	if strings.HasPrefix(metricType, "pubsub.") {
		resource = "pubsub_subscription"
	}
	return "stackdriver_" + resource + "_" + notInName.ReplaceAllString(metricType, "_")
}

var notInName = regexp.MustCompile(`\W`)

// Queries reads METRIC=QUERY arguments. With none, they are those of stackdriver_exporter for the pipeline's names.
func Queries(arguments []string, p google.Pipeline) (map[audit.Metric]string, error) {
	queries := map[audit.Metric]string{}
	for _, argument := range arguments {
		name, query, _ := strings.Cut(argument, "=")
		metric, err := parseMetric(name)
		if err != nil || strings.TrimSpace(query) == "" || queries[metric] != "" {
			return nil, fault.Inputf("--prometheus-query %q must be METRIC=QUERY, once for each of %s that you have", argument, metricList())
		}
		queries[metric] = query
	}
	if len(queries) > 0 {
		return queries, nil
	}
	if p.Subscription != "" {
		of := fmt.Sprintf("subscription_id=%q", p.Subscription)
		queries[audit.Backlog] = fmt.Sprintf("max(%s{%s})", ExportedName(google.BacklogMetric), of)
		queries[audit.BacklogAgeSeconds] = fmt.Sprintf("max(%s{%s})", ExportedName(google.BacklogAgeMetric), of)
		queries[audit.Seeks] = fmt.Sprintf(`max(%s{%s,response_code="success"})`, ExportedName(google.SeeksMetric), of)
	}
	if len(p.Jobs) > 0 {
		names := strings.ReplaceAll(strings.Join(p.Jobs, "|"), ".", "[.]")
		workers := fmt.Sprintf("max by (job_id) (%s{job_name=~%q})", ExportedName(google.WorkersMetric), names)
		queries[audit.Workers] = "sum(" + workers + ")"
		queries[audit.Jobs] = "count(" + workers + " > 0)"
	}
	return queries, nil
}

// NewPrometheus checks an address and its queries. A user and password in the address, or else a token, is sent with each call.
func NewPrometheus(address, token string, arguments []string, pipeline google.Pipeline) (*Prometheus, error) {
	parsed, err := url.Parse(address)
	if err != nil || parsed.Host == "" || (parsed.Scheme != "http" && parsed.Scheme != "https") || parsed.RawQuery != "" {
		return nil, fault.Inputf("--prometheus must be the server's URL, like http://localhost:9090")
	}
	login := prometheusLogin{parsed.User, token}
	parsed.User = nil
	parsed.Fragment = ""
	p := &Prometheus{address: parsed.String()}
	p.queries, err = Queries(arguments, pipeline)
	if err != nil {
		return nil, err
	} else if len(p.queries) == 0 {
		return nil, fault.Inputf("--prometheus needs a query for each metric, as in " +
			"--prometheus-query 'backlog=sum(kafka_consumergroup_lag)', or --subscription and --job for stackdriver_exporter's metrics")
	}
	if len(arguments) == 0 {
		p.optional = []audit.Metric{audit.Seeks, audit.Jobs}
	}
	client, err := api.NewClient(api.Config{Address: p.address, Client: &http.Client{
		Transport: login, Timeout: prometheusTimeout,
		// A redirect would carry the login to wherever it pointed.
		CheckRedirect: func(*http.Request, []*http.Request) error { return http.ErrUseLastResponse },
	}})
	p.api = v1.NewAPI(client)
	return p, err
}

type prometheusLogin struct {
	user  *url.Userinfo
	token string
}

func (l prometheusLogin) RoundTrip(request *http.Request) (*http.Response, error) {
	request = request.Clone(request.Context())
	if password, _ := l.user.Password(); l.user != nil {
		request.SetBasicAuth(l.user.Username(), password)
	} else if l.token != "" {
		request.Header.Set("Authorization", "Bearer "+l.token)
	}
	return api.DefaultRoundTripper.RoundTrip(request)
}

// Address is the server's URL without its login.
func (p *Prometheus) Address() string { return p.address }

// Name says which server it is.
func (p *Prometheus) Name() string { return "Prometheus at " + p.address }

// Fetch runs each query over the period, a week at a time. A query that the server rejects does not stop the others.
func (p *Prometheus) Fetch(ctx context.Context, period Period) (e Evidence, failure error) {
	for _, metric := range Metrics() {
		query, asked := p.queries[metric]
		if !asked {
			continue
		}
		matrix, err := p.queryRange(ctx, query, period, &e)
		e.set(metric, combine(metric, joinStreams(matrix), prometheusStep))
		reply, answered := errors.AsType[*v1.Error](err)
		switch {
		case answered && (reply.Type == v1.ErrBadData || reply.Type == v1.ErrExec):
			failure = cmp.Or(failure, fmt.Errorf("it rejected the query for %s (%s)", metric, reply.Msg))
		case answered:
			return e, fmt.Errorf("it answered with %s; check the URL and the login", reply.Msg)
		case err != nil:
			return e, err
		case len(e.History[metric]) == 0 && !slices.Contains(p.optional, metric):
			e.addProblem(fmt.Sprintf("Prometheus has no readings for %s %s, with the query %s.", metric, period, query),
				fmt.Sprintf("Set it with --prometheus-query '%s=QUERY'. Prometheus keeps 15 days unless it is told otherwise.", metric))
		}
	}
	return e, failure
}

func (p *Prometheus) queryRange(ctx context.Context, query string, period Period, e *Evidence) (all model.Matrix, err error) {
	for start := period.From; !start.After(period.To); start = start.Add(prometheusSteps * prometheusStep) {
		end := earliest(start.Add((prometheusSteps-1)*prometheusStep), period.To)
		value, warnings, _, err := p.api.QueryRange(ctx, query, v1.Range{Start: start, End: end, Step: prometheusStep})
		if err != nil {
			return all, err
		}
		e.noteWarnings(warnings)
		matrix, _ := value.(model.Matrix)
		all = append(all, withoutNulls(matrix)...)
	}
	return all, nil
}

func (e *Evidence) noteWarnings(warnings []string) {
	for _, warning := range warnings {
		e.addProblem(fmt.Sprintf("Prometheus's reply may be partial (%s).", warning), "What it lacks counts as unknown.")
	}
}

// joinStreams joins the parts of each series.
func joinStreams(matrix model.Matrix) (series [][]audit.Point) {
	var names []string
	byName := map[string][]audit.Point{}
	for _, stream := range matrix {
		name := stream.Metric.String()
		names = appendOnce(names, name)
		for _, sample := range stream.Values {
			byName[name] = append(byName[name], audit.Point{Time: sample.Timestamp.Time().UTC(), Value: validReading(float64(sample.Value))})
		}
	}
	for _, name := range names {
		series = append(series, inOrder(byName[name]))
	}
	return series
}

// prometheusReply is the envelope that the client opens for a live call.
type prometheusReply struct {
	Status, ErrorType, Error string
	Warnings                 []string
	Data                     struct {
		ResultType string
		Result     json.RawMessage
	}
}

func (f *File) readPrometheus(replies []prometheusReply, metric audit.Metric) error {
	var all model.Matrix
	for _, reply := range replies {
		var matrix model.Matrix
		f.evidence.noteWarnings(reply.Warnings)
		if reply.Status != "success" {
			f.failure = fmt.Errorf("it is an error reply of Prometheus (%s: %s)", reply.ErrorType, reply.Error)
			continue
		}
		if kind := cmp.Or(reply.Data.ResultType, "reply"); kind != model.ValMatrix.String() {
			return fmt.Errorf("is a Prometheus %s, which has no history; save the reply of /api/v1/query_range", kind)
		}
		if err := json.Unmarshal(reply.Data.Result, &matrix); err != nil {
			return errors.New("is a Prometheus reply whose result is damaged")
		}
		all = append(all, withoutNulls(matrix)...)
	}
	if len(all) == 0 {
		return nil
	}
	metric = cmp.Or(metric, meaningOf(all))
	if metric == "" {
		return fmt.Errorf("is a Prometheus reply, which does not say what it measures; give it as --history METRIC=FILE, with one of %s",
			metricList())
	}
	series := joinStreams(all)
	f.evidence.set(metric, combine(metric, series, longestStep(series, 0)))
	return nil
}

// meaningOf returns the metric that every series is named for, or "".
func meaningOf(matrix model.Matrix) audit.Metric {
	allNamed := func(name string) bool {
		return !slices.ContainsFunc(matrix, func(s *model.SampleStream) bool { return string(s.Metric[model.MetricNameLabel]) != name })
	}
	for _, m := range meanings {
		if allNamed(string(m.metric)) || allNamed(ExportedName(m.metricType)) {
			return m.metric
		}
	}
	return ""
}
