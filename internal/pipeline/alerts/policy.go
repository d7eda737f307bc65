package alerts

import (
	"fmt"
	"strconv"
	"strings"

	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
)

// policies are the rules that have a name to watch, as Cloud Monitoring takes them.
func (s *Set) policies() []*monitoring.AlertPolicy {
	policies := []*monitoring.AlertPolicy{}
	for _, r := range s.writable(Gcloud) {
		policies = append(policies, s.policy(r))
	}
	return policies
}

// policy joins its conditions with OR even for an absence. One on a metric that the job never reports is never
// armed, so AND could not fire.
func (s *Set) policy(r rule) *monitoring.AlertPolicy {
	policy := &monitoring.AlertPolicy{
		DisplayName: s.displayName(r), Combiner: "OR", Severity: strings.ToUpper(r.severity), NotificationChannels: s.channels,
		Documentation: &monitoring.Documentation{Content: r.advice(), MimeType: "text/markdown"},
		UserLabels:    map[string]string{"unreplay": r.id},
	}
	wait := number(r.wait.Seconds()) + "s"
	for _, c := range r.conditions {
		written := &monitoring.Condition{DisplayName: r.describe(c)}
		reducer := "REDUCE_" + strings.ToUpper(c.combine)
		aggregations := []*monitoring.Aggregation{{AlignmentPeriod: "60s", PerSeriesAligner: "ALIGN_MAX", CrossSeriesReducer: reducer}}
		if r.comparison == absent {
			written.ConditionAbsent = &monitoring.MetricAbsence{Filter: s.filter(c), Duration: wait, Aggregations: aggregations}
		} else {
			written.ConditionThreshold = &monitoring.MetricThreshold{
				Filter: s.filter(c), Duration: wait, Aggregations: aggregations,
				Comparison: map[comparison]string{above: "COMPARISON_GT", below: "COMPARISON_LT"}[r.comparison], ThresholdValue: c.threshold,
				// Missing data passes no threshold, as in Prometheus and in the replay.
				EvaluationMissingData: "EVALUATION_MISSING_DATA_INACTIVE",
				ForceSendFields:       []string{"ThresholdValue"},
			}
		}
		policy.Conditions = append(policy.Conditions, written)
	}
	return policy
}

func (s *Set) filter(c condition) string {
	terms := []string{fmt.Sprintf("resource.type = %q", google.ResourceType(c.metricTypes[0]))}
	for _, l := range s.pipeline.Labels(c.metricTypes[0]) {
		value := joinQuoted(l.Values, strconv.Quote, ", ")
		if len(l.Values) > 1 {
			value = "one_of(" + value + ")"
		}
		terms = append(terms, "resource.labels."+l.Name+" = "+value)
	}
	return strings.Join(append(terms, fmt.Sprintf("metric.type = %q", c.metricTypes[0])), " AND ")
}

func joinQuoted(values []string, quote func(string) string, separator string) string {
	quoted := make([]string, len(values))
	for i, value := range values {
		quoted[i] = quote(value)
	}
	return strings.Join(quoted, separator)
}

// checkLengths refuses names that pass Cloud Monitoring's limits on a display name or a filter.
func (s *Set) checkLengths() error {
	const longestName, longestFilter = 512, 2048
	for _, r := range s.rules {
		for _, c := range r.conditions {
			if len(s.displayName(r)) > longestName || len(s.filter(c)) > longestFilter {
				return fault.Inputf("what %s names is too long for one policy; give fewer or shorter names", r.subject)
			}
		}
	}
	return nil
}
