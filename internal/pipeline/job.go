package pipeline

import (
	"cmp"
	"encoding/json"
	"regexp"
	"slices"
	"strconv"
	"strings"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/internal/google"
)

const stateRunning = "RUNNING"

// disksPerWorker bounds how far a job without Streaming Engine can scale down, as it has a disk for each possible worker.
const disksPerWorker = 15

// Job is the settings of one Dataflow job. Its options may hold secrets, so only these few values are taken from them.
type Job struct {
	Name   string `json:"name"`
	ID     string `json:"id"`
	Region string `json:"region"`
	State  string `json:"state"`
	Batch  bool   `json:"batch"`
	// Named is false for a job that was found by what it reads.
	Named bool `json:"named"`
	// Subscriptions are those that it is seen to read. None means that it does not say.
	Subscriptions   []string        `json:"subscriptions"`
	StreamingMode   Fact[Guarantee] `json:"streaming_mode"`
	StreamingEngine Fact[bool]      `json:"streaming_engine"`
	MinWorkers      Fact[int64]     `json:"min_workers"`
	MaxWorkers      Fact[int64]     `json:"max_workers"`
	// IgnoredMinWorkers is the value of a min_num_workers pipeline option, which Beam does not define.
	IgnoredMinWorkers *int64 `json:"ignored_min_workers,omitempty"`

	created string
}

// summaryOf takes what a list shows of a job, which is none of its settings.
func summaryOf(job *dataflow.Job) Job {
	j := Job{
		Name: job.Name, ID: job.Id, Region: job.Location, State: cmp.Or(strings.TrimPrefix(job.CurrentState, "JOB_STATE_"), "UNKNOWN"),
		Batch: job.Type == "JOB_TYPE_BATCH", Subscriptions: []string{}, created: job.CreateTime,
		StreamingMode: unknown[Guarantee](), StreamingEngine: unknown[bool](), MinWorkers: unknown[int64](), MaxWorkers: unknown[int64](),
	}
	if job.JobMetadata != nil {
		for _, details := range job.JobMetadata.PubsubDetails {
			if details != nil {
				j.addSubscription(details.Subscription)
			}
		}
	}
	return j
}

// jobOf reads a job's full view.
func jobOf(job *dataflow.Job, project string) Job {
	j := summaryOf(job)
	env := cmp.Or(job.Environment, &dataflow.Environment{})
	options := optionsOf(env)
	for key, value := range options {
		if slices.Contains(inputOptions, key) && !strings.Contains(value, "/") {
			value = "projects/" + project + "/subscriptions/" + value
		}
		if !notAnInput.MatchString(key) {
			j.addSubscription(value)
		}
	}
	slices.Sort(j.Subscriptions)
	j.StreamingMode = fact(exactlyOnce, basisDefault)
	if j.Batch {
		return j
	}
	switches := slices.Concat(env.Experiments, env.ServiceOptions)
	switch {
	case env.StreamingMode == "STREAMING_MODE_EXACTLY_ONCE":
		j.StreamingMode = fact(exactlyOnce, basisRead)
	case env.StreamingMode == "STREAMING_MODE_AT_LEAST_ONCE" || slices.Contains(switches, "streaming_mode_at_least_once"):
		j.StreamingMode = fact(atLeastOnce, basisRead)
	}
	pool := &dataflow.WorkerPool{}
	if len(env.WorkerPools) > 0 {
		pool = cmp.Or(env.WorkerPools[0], pool)
	}
	// An option that is false proves nothing, as the service may turn the engine on. Data disks exist only without it.
	if slices.Contains(switches, "enable_streaming_engine") || slices.Contains(switches, "enable_windmill_service") ||
		options["enablestreamingengine"] == "true" || env.UseStreamingEngineResourceBasedBilling {
		j.StreamingEngine = fact(true, basisRead)
	} else if len(pool.DataDisks) > 0 {
		j.StreamingEngine = fact(false, basisRead)
	}
	j.readWorkers(job, pool, switches, options)
	return j
}

// readWorkers takes a count of 0 to mean that it was not set.
func (j *Job) readWorkers(job *dataflow.Job, pool *dataflow.WorkerPool, switches []string, options map[string]string) {
	updated := cmp.Or(job.RuntimeUpdatableParams, &dataflow.RuntimeUpdatableParams{})
	scaling := cmp.Or(pool.AutoscalingSettings, &dataflow.AutoscalingSettings{})
	if scaling.Algorithm == "AUTOSCALING_ALGORITHM_NONE" && pool.NumWorkers > 0 {
		j.MinWorkers = fact(pool.NumWorkers, basisRead)
		j.MaxWorkers = j.MinWorkers
		return
	}
	most := cmp.Or(updated.MaxNumWorkers, scaling.MaxNumWorkers, count(options["maxnumworkers"]))
	if most > 0 {
		j.MaxWorkers = fact(most, basisRead)
	}
	least := updated.MinNumWorkers
	for _, text := range switches {
		if value, found := strings.CutPrefix(text, "min_num_workers="); found {
			least = cmp.Or(least, count(value))
		}
	}
	switch {
	case least > 0:
		j.MinWorkers = fact(least, basisRead)
		return
	case is(j.StreamingEngine, false):
		j.MinWorkers = fact(max(1, (most+disksPerWorker-1)/disksPerWorker), basisDefault)
	default:
		j.MinWorkers = fact[int64](1, basisDefault)
	}
	if value, found := options["minnumworkers"]; found {
		j.IgnoredMinWorkers = new(count(value))
	}
}

func count(text string) int64 {
	n, _ := strconv.ParseInt(text, 10, 32) // What is not a count was not set.
	return max(0, n)
}

// optionsOf gives the pipeline options that are set, as text, under keys that Java and Python spell alike.
func optionsOf(env *dataflow.Environment) map[string]string {
	var sdk struct {
		Options map[string]json.RawMessage `json:"options"`
		Display []struct {
			Key   string          `json:"key"`
			Value json.RawMessage `json:"value"`
		} `json:"display_data"`
	}
	_ = json.Unmarshal(env.SdkPipelineOptions, &sdk) // The form is free, and what does not fit it is not known.
	options := map[string]string{}
	set := func(key string, raw json.RawMessage) {
		text := string(raw)
		_ = json.Unmarshal(raw, &text) // A number or a truth value is its own text.
		if text != "" && text != "null" {
			options[strings.ToLower(strings.ReplaceAll(key, "_", ""))] = text
		}
	}
	for _, item := range sdk.Display {
		set(item.Key, item.Value)
	}
	for key, value := range sdk.Options {
		set(key, value)
	}
	return options
}

var (
	inputOptions = []string{"subscription", "inputsubscription", "pubsubsubscription", "subscriptionname"}
	notAnInput   = regexp.MustCompile(`output|dead|dlq`)
	// subscriptionPath also has Beam's older form, /subscriptions/PROJECT/NAME.
	subscriptionPath = regexp.MustCompile(`^(?:projects/([a-z0-9][a-z0-9.:-]*)/subscriptions|/subscriptions/([a-z0-9][a-z0-9.:-]*))` +
		`/([A-Za-z][\w.~+%-]*)$`)
)

func splitSubscription(path string) (project, name string, ok bool) {
	parts := subscriptionPath.FindStringSubmatch(path)
	if parts == nil {
		return "", "", false
	}
	return parts[1] + parts[2], parts[3], true
}

// addSubscription ignores what is not a subscription's path, and the one that Dataflow makes to track event times.
func (j *Job) addSubscription(path string) {
	project, name, ok := splitSubscription(path)
	path = "projects/" + project + "/subscriptions/" + name
	if ok && !strings.Contains(name, "__streaming_dataflow_internal") && !slices.Contains(j.Subscriptions, path) {
		j.Subscriptions = append(j.Subscriptions, path)
	}
}

// reads reports whether the job is seen to read a subscription.
func (j Job) reads(subscription string) bool {
	project, name, _ := splitSubscription(subscription)
	return slices.ContainsFunc(j.Subscriptions, func(path string) bool {
		itsProject, itsName, _ := splitSubscription(path)
		return itsName == name && google.MayBeSameProject(itsProject, project)
	})
}
