package history

import (
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"slices"

	"github.com/prometheus/common/model"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
)

// prometheusReply is the envelope that the client opens for a live call.
type prometheusReply struct {
	Status, ErrorType, Error string
	Warnings                 []string
	Data                     struct {
		ResultType string
		Result     json.RawMessage
	}
}

func (f *File) readPrometheus(replies []prometheusReply, only audit.Metric, pipeline google.Pipeline) error {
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
	return f.readStreams(joinStreams(all), only, pipeline)
}

// readStreams reads series that a query gave, and that were saved as its reply or through Grafana.
func (f *File) readStreams(streams []timeSeries, only audit.Metric, pipeline google.Pipeline) (err error) {
	var e Evidence
	switch {
	case areExported(streams):
		e, err = f.readExported(streams, pipeline)
	case areKafkas(streams) && (only == "" || !areAlike(streams)):
		streams, err = pickGroup(streams, pipeline.ConsumerGroup)
		e.addKafka(streams)
	default:
		e, err = f.readQueried(streams, cmp.Or(only, namedMetric(streams)), pipeline)
	}
	e.undoLookback()
	f.evidence.join(e)
	return err
}

func (f *File) readExported(streams []timeSeries, pipeline google.Pipeline) (e Evidence, err error) {
	series, err := f.pick(fromExporter(streams), pipeline)
	if err == nil {
		err = e.addSeries(series, "", 0)
	}
	return e, err
}

func (f *File) readQueried(streams []timeSeries, metric audit.Metric, pipeline google.Pipeline) (e Evidence, err error) {
	if metric == "" {
		return e, errNoMetric("a Prometheus reply")
	}
	for _, s := range streams {
		// Kubernetes labels its own jobs so, and they are parts of one count.
		if s.labels["job_id"] == "" && s.project() == "" {
			delete(s.labels, "job_name")
		}
	}
	streams, err = f.pick(streams, pipeline)
	if err == nil {
		err = e.addQueried(metric, streams, pipeline.ConsumerGroup, 0)
	}
	return e, err
}

// namedMetric returns the metric that every series is named for, or "".
func namedMetric(streams []timeSeries) audit.Metric {
	for _, metric := range Metrics() {
		if !slices.ContainsFunc(streams, func(s timeSeries) bool { return s.labels[model.MetricNameLabel] != string(metric) }) {
			return metric
		}
	}
	return ""
}
