package pipeline_test

import (
	"fmt"
	"slices"
	"testing"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/audit"
)

func TestRules(t *testing.T) {
	const (
		update   = "gcloud pubsub subscriptions update sub --project=p "
		onJob    = " --project=p --region=us-central1"
		fourDays = "time,workers\n2026-10-02T00:00:00Z,0\n2026-10-06T00:00:00Z,4\n2026-10-07T00:00:00Z,4\n"
		pyFloor  = `"sdkPipelineOptions":{"options":{"min_num_workers":3}}`
		ended    = `"currentState":"JOB_STATE_CANCELLED"`
	)
	for name, c := range map[string]struct {
		subscription, job, other, history string
		args                              []string
		want, command, says               string
	}{
		"healthy":         {},
		"detached":        {subscription: `"detached":true`, want: "subscription_broken"},
		"topic deleted":   {subscription: `"topic":"_deleted-topic_"`, want: "subscription_broken"},
		"resource error":  {subscription: `"state":"RESOURCE_ERROR"`, want: "subscription_broken"},
		"stall over half": {history: fourDays, want: "retention_short", command: update + "--message-retention-duration=9d"},
		"stall half":      {history: fourDays, subscription: `"messageRetentionDuration":"691200s"`},
		"stall over all":  {history: fourDays, subscription: `"messageRetentionDuration":"345600s"`, want: "retention_exceeded"},
		"topic retention counts": {history: fourDays,
			subscription: `"messageRetentionDuration":"600s","topicMessageRetentionDuration":"864000s"`, want: "replay_possible"},
		"short retention": {subscription: `"messageRetentionDuration":"600s"`, want: "retention_short",
			command: update + "--message-retention-duration=7d"},
		"longer than the expiry": {history: fourDays, subscription: `"expirationPolicy":{"ttl":"777600s"}`, want: "retention_short",
			command: update + "--message-retention-duration=9d --expiration-period=never"},
		"retention at its most": {history: "time,workers\n2026-09-10T00:00:00Z,0\n2026-09-30T00:00:00Z,4\n",
			subscription: `"messageRetentionDuration":"2678400s","expirationPolicy":{}`,
			want:         "retention_short", command: "unreplay alerts --project p --subscription sub --job job --format gcloud"},
		"expires": {subscription: `"expirationPolicy":{"ttl":"604800s"}`, want: "subscription_expires",
			command: update + "--expiration-period=never"},
		"retains acked": {subscription: `"retainAckedMessages":true`, want: "replay_possible",
			command: update + "--no-retain-acked-messages"},
		"exactly once": {subscription: `"enableExactlyOnceDelivery":true`, want: "exactly_once_delivery",
			command: update + "--no-enable-exactly-once-delivery"},
		"dead letters": {subscription: `"deadLetterPolicy":{"deadLetterTopic":"t"}`, want: "dead_letter_topic",
			command: update + "--clear-dead-letter-policy"},
		"backoff":     {subscription: `"retryPolicy":{}`, want: "retry_backoff", command: update + "--clear-retry-policy"},
		"cancelled":   {job: ended, want: "job_not_running", command: "gcloud dataflow jobs describe job-id" + onJob},
		"restarted":   {other: `"name":"job","createTime":"2026-10-15T05:56:00Z"`, job: ended},
		"mode field":  {job: `"environment":{"streamingMode":"STREAMING_MODE_AT_LEAST_ONCE"}`, want: "at_least_once_mode"},
		"mode option": {job: `"environment":{"serviceOptions":["streaming_mode_at_least_once"]}`, want: "at_least_once_mode"},
		"floor, no engine": {job: `"environment":{` + pyFloor + `}`, want: "worker_floor_ignored",
			says: `--experiments=min_num_workers=3 instead."`},
		"floor of one": {job: `"environment":{"sdkPipelineOptions":{"options":{"min_num_workers":"1"}}}`, want: "worker_floor_ignored",
			says: "Remove the option"},
		"floor really set": {job: `"environment":{"experiments":["min_num_workers=3"],` + pyFloor + `}`},
		"floor with engine": {job: `"environment":{"experiments":["enable_streaming_engine"],` + pyFloor + `}`, want: "worker_floor_ignored",
			command: "gcloud dataflow jobs update-options job-id" + onJob + " --min-num-workers=3"},
		"reads elsewhere":    {job: reading("projects/p/subscriptions/else"), subscription: `"retryPolicy":{}`, want: "job_reads_elsewhere"},
		"second by metadata": {other: reading(subscriptionPath), want: "two_jobs", command: "gcloud dataflow jobs drain other-id" + onJob},
		"second by option": {other: `"location":"europe-west1","environment":{"sdkPipelineOptions":{"options":{"input_subscription":"sub"}}}`,
			args: []string{"--region", "us-central1"},
			want: "two_jobs", command: "gcloud dataflow jobs drain other-id --project=p --region=europe-west1"},
		"second by project number": {other: reading("projects/123/subscriptions/sub"), want: "two_jobs"},
		"second by history":        {history: "time,jobs\n2026-10-15T05:00:00Z,2\n2026-10-15T05:58:00Z,2\n", want: "two_jobs"},
		"second is draining":       {other: reading(subscriptionPath) + `,"currentState":"JOB_STATE_DRAINING"`},
		"second reads a namesake":  {other: reading("projects/q/subscriptions/sub")},
		"second does not say":      {other: `"projectId":"p"`, says: "does not show what is read by other"},
		"past overlap": {history: "time,jobs\n2026-10-03T00:00:00Z,2\n2026-10-03T02:00:00Z,1\n", want: "overlap_seen",
			says: "2 h from 2026-10-03"},
		"past seek": {history: "time,seeks\n2026-10-03T00:00:00Z,1\n", want: "seek_seen"},
		"stalled now": {history: "time,workers\n2026-10-15T00:00:00Z,0\n2026-10-15T06:00:00Z,0\n", want: "stalled",
			says: "retention at 2026-10-22 00:00"},
		"streaming inserts":        {args: []string{"--write-method", "streaming-inserts"}, want: "write_at_least_once"},
		"write API, at least once": {args: []string{"--write-method", "Storage_API-at-least-once"}, want: "write_at_least_once"},
		"no id attribute":          {args: []string{"--id-attribute", "None"}, want: "no_id_attribute"},
		"unguarded calls":          {args: []string{"--external-calls", "unguarded"}, want: "external_calls_repeat"},
		"all stated and sound": {
			args: []string{"--write-method", "STORAGE_WRITE_API", "--id-attribute", "id", "--external-calls", "idempotent"}},
	} {
		t.Run(name, func(t *testing.T) {
			s, args := project(t), slices.Concat(bothNames, c.args)
			s.Subscriptions["sub"], s.Jobs[0] = "{"+c.subscription+"}", job(t, "job", c.job)
			if c.other != "" {
				s.Jobs = append(s.Jobs, job(t, "other", c.other))
			}
			if c.history != "" {
				args = append(args, historyFile(t, c.history)...)
			}
			got := runJSON(t, s, args...)
			if got.codes() != c.want {
				t.Fatalf("got %q, want %q\n%s", got.codes(), c.want, got.stdout)
			}
			says(t, got.stdout, c.says)
			isError := slices.Contains([]string{"subscription_broken", "retention_exceeded", "job_not_running", "two_jobs", "stalled"}, c.want)
			equal(t, "exit code", got.code, map[bool]int{true: 1}[isError])
			equal(t, "clean", got.Status == audit.StatusClean, c.want == "")
			if c.command != "" {
				equal(t, "command", got.Findings[0].Command, c.command)
			}
		})
	}
}

func TestAReplacedJobIsNoStall(t *testing.T) {
	s := project(t)
	s.Series = s.Series[:2]
	s.Jobs = []*dataflow.Job{job(t, "job", `"currentState":"JOB_STATE_DRAINED","currentStateTime":"2026-10-02T00:00:00Z"`),
		job(t, "next", reading(subscriptionPath))}
	got := runJSON(t, s, bothNames...)
	equal(t, "findings", got.codes(), "job_not_running")
	equal(t, "exit code", got.code, 0)
	s.Jobs = s.Jobs[:1]
	equal(t, "findings with no successor", runJSON(t, s, bothNames...).codes(), "job_not_running retention_exceeded stalled")
}

func TestWorkerFloor(t *testing.T) {
	const pool = `"environment":{"workerPools":[{"numWorkers":5,%s}]}`
	for fields, want := range map[string]string{
		``: "1 default",
		`"runtimeUpdatableParams":{"maxNumWorkers":8}`:                                                     "1 default",
		`"runtimeUpdatableParams":{"minNumWorkers":4},"environment":{"experiments":["min_num_workers=2"]}`: "4 read",
		`"environment":{"serviceOptions":["min_num_workers=2"]}`:                                           "2 read",
		`"environment":{"sdkPipelineOptions":{"display_data":[{"key":"min_num_workers","value":9}]}}`:      "1 default",
		fmt.Sprintf(pool, `"dataDisks":[{}],"autoscalingSettings":{"maxNumWorkers":31}`):                   "3 default",
		fmt.Sprintf(pool, `"autoscalingSettings":{"algorithm":"AUTOSCALING_ALGORITHM_NONE"}`):              "5 read",
	} {
		s := project(t)
		s.Jobs[0] = job(t, "job", fields)
		floor := runJSON(t, s, bothNames...).Jobs[0].MinWorkers
		equal(t, fields, fmt.Sprint(*floor.Value, " ", floor.Basis), want)
	}
}

func TestBoundaries(t *testing.T) {
	const publish, calls = "at_least_once/default ", " at_least_once/default"
	const loose = `"environment":{"streamingMode":"STREAMING_MODE_AT_LEAST_ONCE"}`
	for _, c := range []struct {
		job, other string
		args       []string
		want       string
	}{
		{want: publish + "exactly_once/default exactly_once/default unknown/unknown" + calls},
		{args: []string{"--write-method", "storage-write-api", "--id-attribute", "id", "--external-calls", "none"},
			want: publish + "exactly_once/default exactly_once/default exactly_once/stated not_applicable/stated"},
		{job: loose, args: []string{"--write-method", "streaming_inserts"},
			want: publish + "at_least_once/read at_least_once/read at_least_once/stated" + calls},
		{job: loose, args: []string{"--write-method", "file_loads"},
			want: publish + "at_least_once/read at_least_once/read unknown/unknown" + calls},
		{other: reading(subscriptionPath), want: publish + "at_least_once/read exactly_once/default unknown/unknown" + calls},
		{job: `"type":"JOB_TYPE_BATCH"`, want: publish + "unknown/unknown unknown/unknown unknown/unknown" + calls},
	} {
		s := project(t)
		s.Jobs = append(s.Jobs, job(t, "other", c.other))
		s.Jobs[0] = job(t, "job", c.job)
		equal(t, fmt.Sprint(c.job, c.other, c.args), runJSON(t, s, slices.Concat(bothNames, c.args)...).guarantees(), c.want)
	}
}

func TestAValidationDoesNotPassForTheJobThatStopped(t *testing.T) {
	s := project(t)
	s.Jobs = []*dataflow.Job{job(t, "job", `"currentState":"JOB_STATE_CANCELLED"`), job(t, "job",
		`"id":"check","currentState":"JOB_STATE_DONE","createTime":"2026-10-02T00:00:00Z","currentStateTime":"2026-10-02T00:04:00Z"`)}
	says(t, run(t, s, bothNames...).stdout, "The job job is CANCELLED")
}
