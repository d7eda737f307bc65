package pipeline_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/google"
)

func TestAlertCover(t *testing.T) {
	const (
		promAge = "pubsub_googleapis_com:subscription_oldest_unacked_message_age"
		pooled  = `,"aggregations":[{"crossSeriesReducer":"REDUCE_SUM"}]`
		below   = `{"conditionThreshold":{"filter":%q,"comparison":"COMPARISON_LT","thresholdValue":1,"evaluationMissingData":%q}}`
	)
	backlog := above(backlogFilter, 3600)
	filtered := func(terms string) string { return policy("", above(backlogFilter+" "+terms, 3600)) }
	promQL := func(query string) string {
		return policy("", fmt.Sprintf(`{"conditionPrometheusQueryLanguage":{"query":%q}}`, query))
	}
	mql := func(query string) string {
		return policy("", fmt.Sprintf(`{"conditionMonitoringQueryLanguage":{"query":%q}}`, query))
	}
	// want is the cover of the backlog, and then that of the job.
	for _, c := range []struct{ policy, want, says string }{
		{backlogAlert, "covered missing", ""},
		{policy("", backlog, absent(jobFilter, "")), "covered covered", ""},
		{policy(`,"enabled":false`, backlog), "missing missing", "is disabled"},
		{policy(`,"notificationChannels":[]`, backlog), "missing missing", "has no notification channel"},
		{policy(`,"validity":{"code":3}`, backlog), "missing missing", "is invalid"},
		{policy(`,"combiner":"AND"`, backlog, absent(jobFilter, "")), "unknown unknown", "other conditions"},
		{policy("", above(backlogFilter, 604800)), "missing missing", "beyond the retention"},
		{policy("", above(`metric.type="`+google.RegionalBacklogMetric+`"`, 1e6)), "covered missing", ""},
		{policy("", above(`metric.type="pubsub.googleapis.com/subscription/backlog_bytes"`, 1e9)), "covered missing", ""},
		{policy("", above(`metric.type="pubsub.googleapis.com/subscription/unacked_bytes_by_region"`, 1e9)), "covered missing", ""},
		{policy("", absent(backlogFilter, "")), "missing missing", "does not fire on a rise"},
		{filtered(`AND resource.labels.subscription_id = "sub"`), "covered missing", ""},
		{filtered(`AND resource.label."subscription_id"="sub-2"`), "missing missing", "watches something else"},
		{filtered(`resource.labels.subscription_id != "sub"`), "missing missing", ""},
		{filtered(`AND resource.labels.project_id="q"`), "missing missing", ""},
		{filtered(`AND (resource.labels.subscription_id=one_of("a", "sub"))`), "covered missing", ""},
		{filtered(`AND resource.labels.subscription_id=starts_with("su")`), "covered missing", ""},
		{filtered(`AND resource.labels.subscription_id=monitoring.regex.full_match("s.")`), "missing missing", ""},
		{filtered(`AND resource.labels.subscription_id=has_substring("ub")`), "covered missing", ""},
		{filtered(`AND resource.labels.subscription_id=has_substring("UB")`), "missing missing", "watches something else"},
		{filtered(`AND resource.labels.subscription_id=has_substring("UB", false)`), "missing missing", "watches something else"},
		{filtered(`AND resource.labels.subscription_id=has_substring("UB", true)`), "covered missing", ""},
		{filtered(`AND resource.labels.subscription_id!=has_substring("UB")`), "covered missing", ""},
		{filtered(`AND NOT resource.labels.subscription_id="a"`), "unknown missing", "not understood"},
		{filtered(`AND metadata.user_labels.team="a"`), "unknown missing", "selects by metadata.user_labels.team"},
		{promQL(`max by (subscription_id) (max_over_time(` + promAge +
			`{monitored_resource="pubsub_subscription", subscription_id=~"su.*"}[5m])) > 600`), "covered missing", ""},
		{promQL(`{"` + google.BacklogMetric + `", subscription_id="sub"} > 1e5`), "covered missing", ""},
		{promQL(`{"__name__"="` + google.BacklogMetric + `", "subscription_id"!="sub"} > 1`), "missing missing", ""},
		{promQL(promAge + `{subscription_id="else"} > 600`), "missing missing", ""},
		{promQL(promAge + ` > 600 unless up`), "unknown missing", "not understood"},
		{promQL(`absent_over_time(dataflow_googleapis_com:job_current_num_vcpus{job_name="job"}[10m])`), "missing covered", ""},
		{promQL(`absent(dataflow_googleapis_com:job_current_num_vcpus)`), "missing missing", "every job"},
		{mql(`fetch pubsub_subscription | metric '` + google.BacklogMetric + `' | condition val() > 5`), "unknown missing", "not understood"},
		{mql(`fetch gce_instance | metric 'compute.googleapis.com/instance/uptime'`), "missing missing", ""},
		{policy("", absent(`metric.type="dataflow.googleapis.com/job/num_workers"`, "")), "missing missing", "does not exist"},
		{policy("", above(`metric.type="dataflow.googleapis.com/job/is_failed"`, 0)), "missing missing", "only if the job fails"},
		{policy("", absent(`metric.type="`+google.WorkersMetric+`"`, "")), "missing missing", "only Streaming Engine"},
		{policy("", fmt.Sprintf(below, jobFilter, "")), "missing missing", "when the readings stop"},
		{policy("", fmt.Sprintf(below, jobFilter, "EVALUATION_MISSING_DATA_ACTIVE")), "missing covered", ""},
		{policy("", absent(jobFilter, pooled)), "missing missing", "every job"},
		{policy("", absent(jobFilter+` AND resource.labels.job_name="job"`, pooled)), "missing covered", ""},
		{policy("", absent(jobFilter+` AND metric.labels.job_id="an-older-id"`, "")), "missing missing", ""},
	} {
		s := project(t, "{}", "{}", c.policy) // It is on the second page.
		s.Jobs[0] = job(t, "job", `"environment":{"workerPools":[{"dataDisks":[{}]}]}`)
		got := runJSON(t, s, bothNames...)
		equal(t, c.policy, fmt.Sprint(got.Alerts[0].Cover, " ", got.Alerts[1].Cover), c.want)
		equal(t, "a finding on the backlog", strings.Contains(got.codes(), "no_backlog_alert"), strings.HasPrefix(c.want, "missing"))
		equal(t, "a finding on the job", strings.Contains(got.codes(), "no_job_alert"), strings.HasSuffix(c.want, "missing"))
		equal(t, "skipped", strings.Contains(got.skipped(), "alerts"), strings.Contains(c.want, "unknown"))
		says(t, got.stdout, c.says)
	}
}
