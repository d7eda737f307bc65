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

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/canonjson"
	"github.com/unreplay/unreplay/internal/google"
)

// isJSON goes by a file's content, as a reply is saved under any name.
func isJSON(text []byte) bool { return bytes.IndexAny(bytes.TrimSpace(text), "{[") == 0 }

// maxReplyDepth bounds the times that lists and recordings within one another are decoded again.
const maxReplyDepth = 32

// replies is what the pages in one file hold.
type replies struct {
	series     []*seriesPage
	jobs       []*dataflow.ListJobsResponse
	messages   []*messagesPage
	prometheus []prometheusReply
	saved      savedJSON
	// more is set if the last page says that another follows.
	more    bool
	failure error
}

// add reads one page, or a list of them.
func (r *replies) add(page json.RawMessage) error {
	var list []json.RawMessage
	if err := json.Unmarshal(page, &list); err == nil {
		for _, element := range list {
			if err := r.add(element); err != nil {
				return err
			}
		}
		return nil
	}
	var members map[string]json.RawMessage
	if err := json.Unmarshal(page, &members); err != nil {
		return err
	}
	has := func(names ...string) bool {
		return slices.ContainsFunc(names, func(name string) bool { return members[name] != nil })
	}
	r.more = len(members["nextPageToken"]) > len(`""`)
	switch {
	case has("body"): // An HTTP recording.
		return r.add(members["body"])
	case has(versionName):
		return json.Unmarshal(page, &r.saved)
	case has("status"):
		return appendDecoded(&r.prometheus, page)
	case has("error"):
		var reply struct{ Message string }
		err := json.Unmarshal(members["error"], &reply)
		r.failure = errors.New("it is an error reply: " + reply.Message)
		return err
	case has("timeSeries", "executionErrors", "unreachable", "unit"):
		return appendDecoded(&r.series, page)
	case has("jobs", "failedLocation"):
		return appendDecoded(&r.jobs, page)
	case has("currentState"): // A single job is a list of one.
		one := &dataflow.ListJobsResponse{}
		r.jobs = append(r.jobs, one)
		return appendDecoded(&one.Jobs, page)
	case has("creationTime") && has("state"):
		var listed listedJob
		err := json.Unmarshal(page, &listed)
		r.jobs = append(r.jobs, &dataflow.ListJobsResponse{Jobs: []*dataflow.Job{listed.asJob()}})
		return err
	case has("autoscalingEvents", "jobMessages"):
		return appendDecoded(&r.messages, page)
	case len(members) > 0 && !has("nextPageToken"):
		names := slices.Sorted(maps.Keys(members))
		return fmt.Errorf("it has the members %s", strings.Join(names[:min(5, len(names))], ", "))
	}
	return nil
}

func appendDecoded[Page any](pages *[]Page, text []byte) error {
	var page Page
	err := json.Unmarshal(text, &page)
	*pages = append(*pages, page)
	return err
}

// withoutNulls drops the nulls of a decoded list, in place.
func withoutNulls[Item any](list []*Item) []*Item {
	return slices.DeleteFunc(list, func(item *Item) bool { return item == nil })
}

// decodeReplies reads one page or several, one after another or in a list.
func decodeReplies(text []byte) (r replies, err error) {
	decoder := json.NewDecoder(bytes.NewReader(text))
	for {
		var page json.RawMessage
		if err := decoder.Decode(&page); errors.Is(err, io.EOF) {
			return r, nil
		} else if err != nil {
			return r, err
		}
		if canonjson.Measure(page).Depth > maxReplyDepth {
			return r, fmt.Errorf("it is nested more than %d deep", maxReplyDepth)
		}
		if err := r.add(page); err != nil {
			return r, err
		}
	}
}

// readReplies reads a file of saved replies, of whatever services they are.
func (f *File) readReplies(text []byte, only audit.Metric, pipeline google.Pipeline, now time.Time) error {
	r, err := decodeReplies(text)
	if err != nil {
		return fault.Inputf("the history %s is cut short, or is not a reply of Cloud Monitoring's timeSeries.list, "+
			"Dataflow's jobs or messages, or a Prometheus query (%w)", f.Path, err)
	}
	jobs := google.JoinJobs(r.jobs)
	f.failure = r.failure
	f.HasNames = len(jobs.Jobs) > 0 || slices.ContainsFunc(r.series, func(page *seriesPage) bool { return len(page.TimeSeries) > 0 })
	if r.more {
		f.evidence.addProblem(fmt.Sprintf("The history %s is only part of a reply: it ends with a nextPageToken.", f.Path),
			"Add the other pages to the file.")
	}
	f.evidence.set(audit.Workers, workerCounts(r.messages, time.Time{}))
	err = cmp.Or(f.readSaved(r.saved), f.readSeries(r.series, only, pipeline),
		f.readJobs(jobs, pipeline, now), f.readPrometheus(r.prometheus, only, pipeline))
	if err != nil {
		return fault.Inputf("the history %s %w", f.Path, err)
	}
	return nil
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
func (f *File) readSeries(pages []*seriesPage, only audit.Metric, pipeline google.Pipeline) error {
	if reason := whyPartial(pages); reason != "" {
		f.evidence.addProblem(fmt.Sprintf("The history %s is a partial reply (%s).", f.Path, reason),
			"What it lacks counts as unknown. Export it again.")
	}
	series, err := joinPages(pages)
	if err == nil {
		series, err = f.pick(series, pipeline)
	}
	if err != nil {
		return err
	}
	return f.evidence.addSeries(series, only, 0)
}
