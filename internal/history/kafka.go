package history

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"
	"time"

	"github.com/prometheus/common/model"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// This file reads a consumer group's lag and committed offsets, as Kafka's exporters give them for each partition.

// committedOffset is read and never kept, as a history has one series a metric and an offset means something only in its partition.
// What it shows is kept as kafkaMetrics.
const committedOffset audit.Metric = "committed_offset"

var kafkaMetrics = []audit.Metric{audit.StalledPartitions, audit.RewoundOffsets, audit.RewoundSeconds}

// kafkaExporter is what one exporter calls its two metrics, and the label of a group.
type kafkaExporter struct{ lag, offset, group string }

// kafkaExporters are kafka_exporter and kafka-lag-exporter.
var kafkaExporters = []kafkaExporter{
	{"kafka_consumergroup_lag", "kafka_consumergroup_current_offset", "consumergroup"},
	{"kafka_consumergroup_group_lag", "kafka_consumergroup_group_offset", "group"},
}

// kafkaMeaning returns the metric that a name of an exporter's stands for, or "".
func kafkaMeaning(name string) audit.Metric {
	for _, exporter := range kafkaExporters {
		switch name {
		case exporter.lag:
			return audit.Backlog
		case exporter.offset:
			return committedOffset
		}
	}
	return ""
}

func (s timeSeries) kafkaMetric() audit.Metric { return kafkaMeaning(s.labels[model.MetricNameLabel]) }

func areKafkas(streams []timeSeries) bool {
	return !slices.ContainsFunc(streams, func(s timeSeries) bool { return s.kafkaMetric() == "" })
}

// consumerGroup is empty for a series that names none. Other exporters have a label called group too.
func (s timeSeries) consumerGroup() string {
	if s.kafkaMetric() != "" || s.labels["partition"] != "" {
		return cmp.Or(s.labels["consumergroup"], s.labels["group"])
	}
	return s.labels["consumergroup"]
}

// pickGroup keeps the series of one consumer group, as the offsets of two would look like jumps.
func pickGroup(streams []timeSeries, wanted string) ([]timeSeries, error) {
	var groups []string
	for _, s := range streams {
		if group := s.consumerGroup(); group != "" {
			groups = appendOnce(groups, group)
		}
	}
	picked, err := chooseGroup(groups, wanted)
	isOther := func(s timeSeries) bool { return s.consumerGroup() != "" && s.consumerGroup() != picked }
	return slices.DeleteFunc(streams, isOther), err
}

// chooseGroup returns the group that is wanted, or else the only one, or "" if there are none.
func chooseGroup(groups []string, wanted string) (string, error) {
	picked, err := pickNames(groups, slices.DeleteFunc([]string{wanted}, func(name string) bool { return name == "" }), "--consumer-group")
	if len(picked) == 0 {
		return "", err
	}
	return picked[0], err
}

// addKafka reads the exporters' own series of one group. What two exporters both report counts once.
func (e *Evidence) addKafka(streams []timeSeries) {
	byMetric := map[audit.Metric][]timeSeries{}
	for _, s := range streams {
		byMetric[s.kafkaMetric()] = append(byMetric[s.kafkaMetric()], s)
	}
	e.addPartitions(committedOffset, byMetric[committedOffset])
	e.addPartitions(audit.Backlog, byMetric[audit.Backlog])
	var lags [][]audit.Point
	for _, p := range e.partitions {
		if len(p.lags) > 0 {
			lags = append(lags, highestOf(p.lags))
		}
	}
	e.add(audit.Backlog, overlay(lags, longestStep(lags, 0), total))
}

// addQueried reads the series that a user's query gave for a metric. A step of 0 is taken from the points.
func (e *Evidence) addQueried(metric audit.Metric, streams []timeSeries, group string, step time.Duration) (err error) {
	if metric == committedOffset || group != "" {
		streams, err = pickGroup(streams, group)
	}
	if err != nil {
		return err
	}
	if metric == committedOffset || metric == audit.Backlog {
		e.addPartitions(metric, streams)
	}
	if metric != committedOffset {
		e.set(metric, combineStreams(metric, streams, step))
	}
	return nil
}

// fetchKafka reads the lag and the offsets of the group that was named, or of the only one there is.
func (p *Prometheus) fetchKafka(ctx context.Context, period Period) (e Evidence, err error) {
	exporter, group, err := p.findGroup(ctx, period)
	if err != nil {
		return e, err
	}
	if group == "" {
		e.addProblem(fmt.Sprintf("Prometheus has no %s %s.", kafkaExporters[0].offset, period),
			"Give a --prometheus-query for each metric that it has, or --subscription and --job for stackdriver_exporter's. "+
				"Prometheus keeps 15 days unless it is told otherwise.")
		return e, nil
	}
	if p.pipeline.ConsumerGroup == "" {
		e.Notes = append(e.Notes, fmt.Sprintf("The history is that of %q, the only consumer group that Prometheus has.", group))
	}
	var streams []timeSeries
	for _, name := range []string{exporter.lag, exporter.offset} {
		if _, isQueried := p.queries[kafkaMeaning(name)]; isQueried || err != nil {
			continue
		}
		var matrix model.Matrix
		matrix, err = p.queryRange(ctx, fmt.Sprintf("%s{%s=%q}", name, exporter.group, group), period, &e)
		streams = append(streams, joinStreams(matrix)...)
	}
	e.addKafka(streams)
	return e, explainReply(err)
}

// findGroup asks which groups each exporter reported in the period. The group is empty if none did.
func (p *Prometheus) findGroup(ctx context.Context, period Period) (kafkaExporter, string, error) {
	exporterOf := map[string]kafkaExporter{}
	for _, exporter := range slices.Backward(kafkaExporters) {
		groups, _, _, err := p.api.LabelValues(ctx, exporter.group, []string{exporter.offset}, period.From, period.To)
		if err != nil {
			return exporter, "", explainReply(err)
		}
		for _, group := range groups {
			exporterOf[string(group)] = exporter
		}
	}
	groups := slices.Sorted(maps.Keys(exporterOf))
	if len(groups) > 1 && p.pipeline.ConsumerGroup == "" {
		return kafkaExporter{}, "", fmt.Errorf("it has the consumer groups %s; pick with --consumer-group", words.List(groups, 10))
	}
	group, err := chooseGroup(groups, p.pipeline.ConsumerGroup)
	if err != nil {
		return kafkaExporter{}, "", fmt.Errorf("it %w", err)
	}
	if len(groups) == 0 {
		return kafkaExporter{}, "", nil
	}
	return exporterOf[group], group, nil
}
