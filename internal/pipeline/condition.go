package pipeline

import (
	"regexp"
	"slices"
	"strconv"
	"strings"

	monitoring "google.golang.org/api/monitoring/v3"
)

// condition is an alert's condition, in whichever language it was written.
type condition struct {
	// text is the filter or the query. If it is not understood, nothing else is set.
	text       string
	understood bool
	// terms must all hold of a series. They include its metric type.
	terms []term
	// above is the value beyond which it fires, if it is of that kind.
	above *float64
	// onAbsence means that it fires when readings stop.
	onAbsence bool
	// pooled means that the series of several jobs are made one, which goes on when one job stops.
	pooled bool
}

// term is a test of one label.
type term struct {
	label   string
	pattern *regexp.Regexp
	negated bool
}

const metricLabel = "metric.type"

func (t term) holds(value string) bool {
	if t.label == promMetricLabel {
		value = promName(value)
	}
	return t.pattern.MatchString(value) != t.negated
}

// isOn reports whether the condition selects a metric. One that is not understood may, if it holds the metric's name.
func (c condition) isOn(metric string) bool {
	if !c.understood {
		return strings.Contains(c.text, metric[strings.LastIndex(metric, "/")+1:])
	}
	return slices.ContainsFunc(c.terms, func(t term) bool { return t.isMetric() && !t.negated && t.holds(metric) })
}

func (t term) isMetric() bool { return t.label == metricLabel || t.label == promMetricLabel }

func conditionOf(c *monitoring.Condition) condition {
	switch {
	case c == nil:
	case c.ConditionThreshold != nil:
		t := c.ConditionThreshold
		if t.DenominatorFilter != "" {
			return condition{text: t.Filter}
		}
		parsed := parseFilter(t.Filter)
		if t.Comparison == "COMPARISON_GT" || t.Comparison == "COMPARISON_GE" {
			parsed.above = &t.ThresholdValue
		}
		parsed.onAbsence = t.EvaluationMissingData == "EVALUATION_MISSING_DATA_ACTIVE"
		parsed.pooled = pools(t.Aggregations)
		return parsed
	case c.ConditionAbsent != nil:
		parsed := parseFilter(c.ConditionAbsent.Filter)
		parsed.onAbsence = true
		parsed.pooled = pools(c.ConditionAbsent.Aggregations)
		return parsed
	case c.ConditionPrometheusQueryLanguage != nil:
		return parsePromQL(c.ConditionPrometheusQueryLanguage.Query)
	case c.ConditionMonitoringQueryLanguage != nil:
		return condition{text: c.ConditionMonitoringQueryLanguage.Query}
	}
	return condition{}
}

func pools(aggregations []*monitoring.Aggregation) bool {
	return slices.ContainsFunc(aggregations, func(a *monitoring.Aggregation) bool {
		keepsJobsApart := func(field string) bool {
			return strings.Contains(field, "job_name") || strings.Contains(field, "job_id")
		}
		return a != nil && a.CrossSeriesReducer != "" && a.CrossSeriesReducer != "REDUCE_NONE" &&
			!slices.ContainsFunc(a.GroupByFields, keepsJobsApart)
	})
}

const quoted = `"(?:[^"\\]|\\.)*"`
const quotedList = quoted + `(?:\s*,\s*` + quoted + `)*`

// ignoreCase is the second argument of has_substring, which is false unless it is given.
const ignoreCase = `(?:,\s*(true|false)\s*)?`

var (
	quotedText = regexp.MustCompile(quoted)
	filterTerm = regexp.MustCompile(`([a-z][\w."]*)\s*(!?=)\s*(?:(` + quoted + `)|([a-z_.]+)\(\s*(` + quotedList + `)\s*` + ignoreCase + `\))`)
	// conjunction is all that may lie between the terms of a filter that is understood.
	conjunction = regexp.MustCompile(`^(?:AND|[\s()])*$`)
	labelPrefix = regexp.MustCompile(`^(?:resource|metric)\.labels?\.`)
)

// parseFilter understands a Monitoring filter whose terms are joined by AND.
func parseFilter(filter string) condition {
	unread := condition{text: filter}
	if !conjunction.MatchString(filterTerm.ReplaceAllString(filter, " ")) {
		return unread
	}
	c := condition{text: filter, understood: true}
	for _, parts := range filterTerm.FindAllStringSubmatch(filter, -1) {
		var values []string
		for _, text := range quotedText.FindAllString(parts[3]+parts[5], -1) {
			value, err := strconv.Unquote(text)
			if err != nil {
				return unread
			}
			if parts[4] != "monitoring.regex.full_match" {
				value = regexp.QuoteMeta(value)
			}
			values = append(values, value)
		}
		around, known := map[string][2]string{"": {}, "one_of": {}, "monitoring.regex.full_match": {},
			"starts_with": {"", ".*"}, "ends_with": {".*", ""}, "has_substring": {".*", ".*"}}[parts[4]]
		if parts[6] == "true" {
			around[0] = "(?i)" + around[0]
		}
		label := labelPrefix.ReplaceAllString(strings.ReplaceAll(parts[1], `"`, ""), "")
		if !known || !c.addTerm(label, around[0]+"(?:"+strings.Join(values, "|")+")"+around[1], parts[2] == "!=") {
			return unread
		}
	}
	return c
}

// addTerm reports whether the pattern, which must match a whole value, is a valid one.
func (c *condition) addTerm(label, pattern string, negated bool) bool {
	compiled, err := regexp.Compile("^(?:" + pattern + ")$")
	if err == nil {
		c.terms = append(c.terms, term{label, compiled, negated})
	}
	return err == nil
}
