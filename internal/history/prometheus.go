package history

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"net/http"
	"net/url"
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
	// prometheusSpan is how much one query asks for. The server allows 11,000 steps.
	prometheusSpan    = 10_000 * prometheusStep
	prometheusTimeout = 2 * time.Minute
)

// Prometheus reads each metric with a query of its own. With no queries, it reads stackdriver_exporter's series of a pipeline
// that is named, or else a Kafka consumer group's. A group that is named is read beside the rest.
type Prometheus struct {
	// address holds no user or password.
	address  string
	api      v1.API
	queries  map[audit.Metric]string
	pipeline google.Pipeline
}

// Queries reads METRIC=QUERY arguments.
func Queries(arguments []string) (map[audit.Metric]string, error) {
	queries := map[audit.Metric]string{}
	for _, argument := range arguments {
		name, query, _ := strings.Cut(argument, "=")
		metric, err := parseMetric(name)
		if err != nil || strings.TrimSpace(query) == "" || queries[metric] != "" {
			return nil, fault.Inputf("--prometheus-query %q must be METRIC=QUERY, once for each of %s that you have", argument, metricList())
		}
		queries[metric] = query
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
	p := &Prometheus{address: parsed.String(), pipeline: pipeline}
	p.queries, err = Queries(arguments)
	if err != nil {
		return nil, err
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

// Fetch reads the period, a week at a time.
func (p *Prometheus) Fetch(ctx context.Context, period Period) (e Evidence, err error) {
	switch {
	case len(p.queries) > 0:
		e, err = p.fetchQueried(ctx, period)
	case p.pipeline.IsNamed():
		e, err = p.fetchExported(ctx, period)
	default:
		return p.fetchKafka(ctx, period)
	}
	if p.pipeline.ConsumerGroup == "" {
		return e, err
	}
	ofGroup, groupErr := p.fetchKafka(ctx, period)
	e.join(ofGroup)
	return e, cmp.Or(err, groupErr)
}

// fetchQueried runs each query. One that the server rejects does not stop the others.
func (p *Prometheus) fetchQueried(ctx context.Context, period Period) (e Evidence, failure error) {
	for _, metric := range Metrics() {
		query, asked := p.queries[metric]
		if !asked {
			continue
		}
		matrix, err := p.queryRange(ctx, query, period, &e)
		if mixed := e.addQueried(metric, joinStreams(matrix), p.pipeline.ConsumerGroup, prometheusStep); mixed != nil {
			failure = cmp.Or(failure, fmt.Errorf("its reply for %s %w", metric, mixed))
			continue
		}
		e.keepSince(metric, period.From)
		reply, answered := errors.AsType[*v1.Error](err)
		switch {
		case answered && (reply.Type == v1.ErrBadData || reply.Type == v1.ErrExec):
			failure = cmp.Or(failure, fmt.Errorf("it rejected the query for %s (%s)", metric, reply.Msg))
		case err != nil:
			return e, explainReply(err)
		case !e.has(metric):
			e.noteNoReadings(metric, query, period)
		}
	}
	e.undoLookback()
	return e, failure
}

func (e *Evidence) keepSince(metric audit.Metric, from time.Time) {
	points := since(e.History[metric], from)
	delete(e.History, metric)
	e.set(metric, points)
}

func explainReply(err error) error {
	switch reply, answered := errors.AsType[*v1.Error](err); {
	case !answered:
		return err
	case reply.Type == v1.ErrBadData || reply.Type == v1.ErrExec:
		return fmt.Errorf("it rejected a query (%s)", reply.Msg)
	default:
		return fmt.Errorf("it answered with %s; check the URL and the login", reply.Msg)
	}
}

func (e *Evidence) noteNoReadings(metric audit.Metric, query string, period Period) {
	e.addProblem(fmt.Sprintf("Prometheus has no readings for %s %s, with the query %s.", metric, period, query),
		fmt.Sprintf("Set it with --prometheus-query '%s=QUERY'. Prometheus keeps 15 days unless it is told otherwise.", metric))
}

// queryRange starts before the period, so that a total from before it is not taken for events at its start.
func (p *Prometheus) queryRange(ctx context.Context, query string, period Period, e *Evidence) (all model.Matrix, err error) {
	for start := period.From.Add(-sameEvent); !start.After(period.To); start = start.Add(prometheusSpan) {
		end := earliest(start.Add(prometheusSpan-prometheusStep), period.To)
		value, warnings, _, err := p.api.QueryRange(ctx, query, v1.Range{Start: start, End: end, Step: prometheusStep})
		if err != nil {
			return all, err
		}
		all = append(all, e.matrixOf(value, warnings)...)
	}
	return all, nil
}

func (e *Evidence) matrixOf(value model.Value, warnings []string) model.Matrix {
	e.noteWarnings(warnings)
	matrix, _ := value.(model.Matrix)
	return withoutNulls(matrix)
}

func (e *Evidence) noteWarnings(warnings []string) {
	for _, warning := range warnings {
		e.addProblem(fmt.Sprintf("Prometheus's reply may be partial (%s).", warning), "What it lacks counts as unknown.")
	}
}

// joinStreams joins the parts of each series.
func joinStreams(matrix model.Matrix) []timeSeries {
	joined := map[string]timeSeries{}
	for _, stream := range matrix {
		s := timeSeries{labels: map[string]string{}}
		for name, value := range stream.Metric {
			s.labels[string(name)] = string(value)
		}
		s.points = joined[s.key()].points
		for _, sample := range stream.Values {
			s.points = append(s.points, audit.Point{Time: sample.Timestamp.Time().UTC(), Value: validReading(float64(sample.Value))})
		}
		joined[s.key()] = s
	}
	return inOrderOfKeys(joined)
}

// combineStreams makes a metric of the series of one query. A step of 0 is taken from the points.
func combineStreams(metric audit.Metric, streams []timeSeries, step time.Duration) []audit.Point {
	var parts [][]audit.Point
	for _, s := range streams {
		if isTally(metric) {
			s.points = rises(s.points)
		}
		parts = append(parts, s.points)
	}
	return combine(metric, parts, cmp.Or(step, longestStep(parts, 0)))
}
