package pipeline_test

import (
	"encoding/json"
	"os"
	"path"
	"strings"
	"testing"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/internal/google/googletest"
	"github.com/unreplay/unreplay/internal/pipeline"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

func recorded[Reply any](t *testing.T, name string) (reply Reply) {
	t.Helper()
	text, err := os.ReadFile(testenv.Shared(t, "google-cloud/"+name+".json"))
	if err == nil {
		err = json.Unmarshal(text, &reply)
	}
	if err != nil {
		t.Fatal(err)
	}
	return reply
}

func TestRecordedSubscriptions(t *testing.T) {
	inList := recorded[struct{ Subscriptions []json.RawMessage }](t, "gcpdiag_pubsub_subscriptions_list").Subscriptions
	for _, c := range []struct {
		reply             json.RawMessage
		delivery          pipeline.Delivery
		findings, toTable string
	}{
		{recorded[json.RawMessage](t, "gcpdiag_pubsub_pull_subscription"), "pull", "", "unknown"},
		// These two have dead-letter topics, which are sound without Dataflow.
		{recorded[json.RawMessage](t, "gcpdiag_pubsub_bq_subscription"), "bigquery", "write_at_least_once", "at_least_once"},
		{inList[0], "cloud_storage", "", "at_least_once"},
	} {
		s := project(t)
		s.Subscriptions["sub"] = string(c.reply)
		got := runJSON(t, s, "--subscription", "sub")
		equal(t, "exit code", got.code, 0)
		equal(t, "delivery", got.Subscription.Delivery, c.delivery)
		equal(t, "retention", got.Subscription.Retention, 604800)
		equal(t, "topic", path.Base(got.Subscription.Topic), "gcpdiag-pubsub1topic-9pm6hng1")
		equal(t, "findings", got.codes(), c.findings)
		equal(t, "job to table", string(got.Boundaries[3].Guarantee), c.toTable)
		equal(t, "the job was skipped", strings.Contains(got.skipped(), "job"), c.delivery == "pull")
		if c.delivery == "bigquery" {
			t.Log("\n" + run(t, s, "--subscription", "sub").stdout)
			s.Subscriptions["sub"] = strings.Replace(string(c.reply), "ACTIVE", "SCHEMA_MISMATCH", 1)
			says(t, run(t, s, "--subscription", "sub").stdout, "ERROR The subscription's state is SCHEMA_MISMATCH",
				"bq://gcpdiag-pubsub1-aaaa.pubsub1_dataset.pubsub1_table")
		}
	}
}

func TestRecordedJobs(t *testing.T) {
	full := recorded[struct{ Body *dataflow.Job }](t, "c7n_dataflow_job_full_view").Body
	for job, want := range map[*dataflow.Job]string{
		full: "test is RUNNING in us-central1, in exactly-once mode (by default), without Streaming Engine. " +
			"Workers At least 1 (by default), at most 3.",
		recorded[*dataflow.Job](t, "gcpdiag_dataflow_job_streaming"): "gcs_to_pubsub is RUNNING in us-central1, " +
			"in exactly-once mode (by default). Workers At least 1 (by default).",
		recorded[*dataflow.Job](t, "gcpdiag_dataflow_job_batch"): "wordcount is DONE in us-central1, a batch job.",
	} {
		s := googletest.Start(t, job.ProjectId)
		s.Jobs = []*dataflow.Job{job}
		s.ServeAlertPolicies()
		got := run(t, s, "--job", job.Name)
		equal(t, "exit code", got.code, 0)
		says(t, got.stdout, want, "give --subscription")
		equal(t, "options were saved", strings.Contains(runJSON(t, s, "--job", job.Name).stdout, "gs://"), false)
	}
	s := project(t)
	s.Jobs = recorded[dataflow.ListJobsResponse](t, "gcpdiag_dataflow_jobs_list").Jobs
	says(t, run(t, s, "--subscription", "sub").stdout, "Dataflow does not show what is read by gcs_to_pubsub.")
}
