package history

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"
	"slices"
	"strings"
	"time"

	dataflow "google.golang.org/api/dataflow/v1b3"
	monitoring "google.golang.org/api/monitoring/v3"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/canonjson"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/words"
)

// isJSON goes by a file's content, as a reply is saved under any name.
func isJSON(text []byte) bool { return bytes.IndexAny(bytes.TrimSpace(text), "{[") == 0 }

// maxReplyDepth bounds the times that lists and recordings within one another are decoded again.
const maxReplyDepth = 32

// replies is what the pages in one file hold.
type replies struct {
	series     monitoring.ListTimeSeriesResponse
	jobs       dataflow.ListJobsResponse
	messages   messages
	prometheus []prometheusReply
	saved      savedJSON
	// more is set if the last page says that another follows.
	more    bool
	failure error
}

// members is a JSON object whose values have not been read.
type members map[string]json.RawMessage

func (m members) has(names ...string) bool {
	return slices.ContainsFunc(names, func(name string) bool { return m[name] != nil })
}

// add reads one page, or a list of them.
func (r *replies) add(page json.RawMessage) error {
	var list []json.RawMessage
	if json.Unmarshal(page, &list) == nil {
		for _, element := range list {
			if err := r.add(element); err != nil {
				return err
			}
		}
		return nil
	}
	var m members
	if err := json.Unmarshal(page, &m); err != nil {
		return err
	}
	r.more = len(m["nextPageToken"]) > len(`""`)
	switch {
	case m.has("body"): // An HTTP recording.
		return r.add(m["body"])
	case m.has(versionName):
		return json.Unmarshal(page, &r.saved)
	case m.has("status"):
		return decodeInto(page, func(reply prometheusReply) { r.prometheus = append(r.prometheus, reply) })
	case m.has("error"):
		return decodeInto(m["error"], func(e struct{ Message string }) { r.failure = errors.New("it is an error reply: " + e.Message) })
	case m.has("timeSeries", "executionErrors", "unreachable", "unit"):
		return decodeInto(page, func(reply monitoring.ListTimeSeriesResponse) { addPage(&r.series, &reply) })
	case m.has("jobs", "failedLocation"):
		return decodeInto(page, func(reply dataflow.ListJobsResponse) {
			r.jobs.Jobs, r.jobs.FailedLocation = append(r.jobs.Jobs, reply.Jobs...), append(r.jobs.FailedLocation, reply.FailedLocation...)
		})
	case m.has("currentState"):
		return decodeInto(page, func(job dataflow.Job) { r.jobs.Jobs = append(r.jobs.Jobs, &job) })
	case m.has("autoscalingEvents", "jobMessages"):
		return decodeInto(page, func(reply messages) { r.messages.Events = append(r.messages.Events, reply.Events...) })
	case len(m) > 0 && !m.has("nextPageToken"):
		return fmt.Errorf("it has the members %s", strings.Join(slices.Sorted(maps.Keys(m))[:min(5, len(m))], ", "))
	}
	return nil
}

func decodeInto[Reply any](text []byte, use func(Reply)) error {
	var reply Reply
	if err := json.Unmarshal(text, &reply); err != nil {
		return err
	}
	use(reply)
	return nil
}

// readReplies reads a file of one page or several, one after another or in a list.
func (f *File) readReplies(text []byte, only audit.Metric, pipeline google.Pipeline, now time.Time) error {
	var r replies
	for decoder := json.NewDecoder(bytes.NewReader(text)); ; {
		var page json.RawMessage
		err := decoder.Decode(&page)
		if errors.Is(err, io.EOF) {
			break
		}
		if err == nil && canonjson.Measure(page).Depth > maxReplyDepth {
			err = fmt.Errorf("it is nested more than %d deep", maxReplyDepth)
		}
		if err == nil {
			err = r.add(page)
		}
		if err != nil {
			return fault.Inputf("the history %s is cut short, or is not a reply of Cloud Monitoring's timeSeries.list, Dataflow's jobs or messages, or a Prometheus query (%w)", f.Path, err)
		}
	}
	f.failure, f.HasNames = r.failure, len(r.series.TimeSeries)+len(r.jobs.Jobs) > 0
	if r.more {
		f.evidence.lacks(fmt.Sprintf("The history %s is only part of a reply: it ends with a nextPageToken.", f.Path), "Add the other pages to the file.")
	}
	f.evidence.set(audit.Workers, r.messages.workers(time.Time{}))
	err := cmp.Or(f.readSaved(r.saved), f.readSeries(&r.series, only, pipeline), f.readJobs(&r.jobs, pipeline, now), f.readPrometheus(r.prometheus, only))
	if err != nil {
		return fault.Inputf("the history %s %w", f.Path, err)
	}
	if only != "" {
		maps.DeleteFunc(f.evidence.History, func(metric audit.Metric, _ []audit.Point) bool { return metric != only && !standsIn(metric, only) })
	}
	return nil
}

// standsIn reports whether a metric comes with the one that was asked for, as the jobs do with their workers' series.
func standsIn(metric, asked audit.Metric) bool {
	return (asked == audit.Workers || asked == audit.Jobs) && slices.Contains([]audit.Metric{audit.VCPUs, audit.Jobs, audit.Replacements}, metric)
}

func (f *File) readSaved(saved savedJSON) error {
	if saved.Version > version {
		return fmt.Errorf("has %s %d, which needs a newer unreplay", versionName, saved.Version)
	}
	for metric, points := range saved.History {
		if !slices.Contains(Metrics(), metric) {
			return fmt.Errorf("has a series %q, which is not a metric; use %s", metric, metricList())
		}
		f.evidence.set(metric, inOrder(points))
	}
	return nil
}

// readSeries reads a saved reply, which may be of more subscriptions or jobs than this pipeline's.
func (f *File) readSeries(reply *monitoring.ListTimeSeriesResponse, only audit.Metric, pipeline google.Pipeline) error {
	if reason := partial(reply); reason != "" {
		f.evidence.lacks(fmt.Sprintf("The history %s is a partial reply (%s).", f.Path, reason), "What it lacks counts as unknown. Export it again.")
	}
	series, err := joinPages(reply)
	for _, pick := range []struct {
		label, flag string
		wanted      []string
	}{{"subscription_id", "--subscription", strings.Fields(pipeline.Subscription)}, {"job_name", "--job", pipeline.Jobs}} {
		// The pulls of other jobs are what shows an overlap.
		named := func(s timeSeries) bool {
			return s.labels[pick.label] != "" && (pick.label != "job_name" || s.metricType != google.PullsMetric)
		}
		var names []string
		for _, s := range series {
			if named(s) && !slices.Contains(names, s.labels[pick.label]) {
				names = append(names, s.labels[pick.label])
			}
		}
		wanted, problem := pickNames(names, pick.wanted, pick.flag)
		err = cmp.Or(err, problem)
		series = slices.DeleteFunc(series, func(s timeSeries) bool { return named(s) && !slices.Contains(wanted, s.labels[pick.label]) })
	}
	if err != nil || len(series) == 0 {
		return err
	}
	return f.evidence.addSeries(series, only, 0)
}

// pickNames chooses among the subscriptions or jobs of a saved reply. It never mixes those of several pipelines.
func pickNames(names, wanted []string, flag string) ([]string, error) {
	switch {
	case len(wanted) == 0 && len(names) > 1:
		return nil, fmt.Errorf("is of %s; pick with %s", words.List(names, 10), flag)
	case len(wanted) == 0:
		return names, nil
	case len(names) > 0 && !slices.ContainsFunc(wanted, func(name string) bool { return slices.Contains(names, name) }):
		return nil, fmt.Errorf("has nothing for %s %s. %s", flag, wanted[0], words.Suggest(wanted[0], names))
	}
	return wanted, nil
}
