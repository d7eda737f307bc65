package history

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"net/http"
	"net/url"
	"slices"
	"strings"
	"time"

	dataflow "google.golang.org/api/dataflow/v1b3"
	"google.golang.org/api/googleapi"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/google"
)

// Dataflow reads the lives of a pipeline's jobs, and their autoscaling events.
type Dataflow struct {
	Access   google.Access
	Pipeline google.Pipeline
}

// Name is the service's.
func (Dataflow) Name() string { return google.Dataflow.Name }

// Fetch reads every job of the pipeline's names that Dataflow still lists.
func (d Dataflow) Fetch(ctx context.Context, period Period) (e Evidence, err error) {
	client, err := d.Access.DataflowClient(ctx)
	if err != nil {
		return e, err
	}
	var jobs []*dataflow.Job
	for _, name := range d.Pipeline.Jobs {
		reply, err := google.ListJobs(ctx, client, d.Pipeline.Project, d.Pipeline.Region, name)
		if err != nil {
			return e, err
		}
		e.noteFailedRegions(reply)
		if len(reply.Jobs) == 0 {
			e.addProblem(google.NoSuchJob(ctx, client, d.Pipeline.Project, d.Pipeline.Region, name),
				"Without it, replacements and overlaps may be missed.")
		}
		jobs = append(jobs, reply.Jobs...)
	}
	runs, err := runsOf(jobs, period.Now)
	if err != nil {
		return e, fmt.Errorf("its reply %w", err)
	}
	e.addRuns(runs, period.Now)
	var workers [][]audit.Point
	for _, run := range runs {
		if run.end.Before(period.From) || run.start.After(period.To) {
			continue
		}
		pages, err := d.listMessages(ctx, client.BasePath, run.job)
		if err != nil {
			return e, google.Dataflow.Explain(d.Pipeline.Project, err)
		}
		counts := workerCounts(pages, run.end.Add(-time.Millisecond))
		// A job whose count is not known yet must not pass for one with none.
		if len(counts) == 0 || counts[0].Time.After(run.start) {
			counts = slices.Insert(counts, 0, audit.Point{Time: run.start})
		}
		workers = append(workers, counts)
	}
	e.set(audit.Workers, overlay(workers, 0, total))
	return e, nil
}

func (e *Evidence) noteFailedRegions(reply *dataflow.ListJobsResponse) {
	for _, region := range withoutNulls(reply.FailedLocation) {
		e.addProblem(fmt.Sprintf("Dataflow's list of jobs is partial: region %s did not answer.", region.Name),
			"Jobs there are unknown. Give --region, or try again later.")
	}
}

// run is the time for which a job was at work.
type run struct {
	job        *dataflow.Job
	start, end time.Time
}

// runsOf lists the jobs' runs in order. One that has not ended runs until now.
func runsOf(jobs []*dataflow.Job, now time.Time) ([]run, error) {
	var runs []run
	for _, job := range jobs {
		start, err := time.Parse(time.RFC3339, job.CreateTime)
		end := now
		if err == nil && google.HasEnded(job) {
			end, err = time.Parse(time.RFC3339, job.CurrentStateTime)
		}
		if err != nil {
			return nil, fmt.Errorf("has a job %s with no readable createTime or currentStateTime", job.Id)
		}
		if !slices.ContainsFunc(runs, func(r run) bool { return job.Id != "" && r.job.Id == job.Id }) {
			runs = append(runs, run{job, start.UTC(), end.UTC()})
		}
	}
	slices.SortStableFunc(runs, func(a, b run) int { return a.start.Compare(b.start) })
	return slices.DeleteFunc(settleUpdates(runs), func(r run) bool { return !r.end.After(r.start) || r.start.After(now) }), nil
}

// addRuns counts the jobs from the first on. Dataflow deletes the earliest to end first, so between listed jobs there was none.
func (e *Evidence) addRuns(runs []run, now time.Time) {
	var changes, replacements []audit.Point
	for i, r := range runs {
		changes = append(changes, pointAt(r.start, 1))
		if google.HasEnded(r.job) {
			changes = append(changes, pointAt(r.end, -1))
		}
		if i > 0 || r.job.ReplaceJobId != "" {
			replacements = append(replacements, pointAt(r.start, 1))
		}
	}
	if len(changes) == 0 {
		return
	}
	jobs := addUp(append(changes, pointAt(now.UTC(), 0)))
	for i := 1; i < len(jobs); i++ {
		*jobs[i].Value += *jobs[i-1].Value
	}
	e.set(audit.Jobs, jobs)
	e.set(audit.Replacements, addUp(replacements))
}

// messagesPage is a reply of jobs.messages.list. It is not the client's own type, which reads an omitted count as 0.
type messagesPage struct {
	Events []struct {
		Time      time.Time   `json:"time"`
		EventType string      `json:"eventType"`
		Current   json.Number `json:"currentNumWorkers"`
	} `json:"autoscalingEvents"`
	NextPageToken string `json:"nextPageToken"`
}

// workerCounts is the log of the counts, the last of which holds until end if that is later.
func workerCounts(pages []*messagesPage, end time.Time) []audit.Point {
	var points []audit.Point
	for _, page := range pages {
		for _, event := range page.Events {
			count, _ := parseValue(event.Current.String())
			// A change to a count that is not given ends what was known. Other events without one say nothing.
			if !event.Time.IsZero() && (count != nil || event.EventType == "CURRENT_NUM_WORKERS_CHANGED") {
				points = append(points, audit.Point{Time: event.Time.UTC(), Value: count})
			}
		}
	}
	slices.Reverse(points) // Of two at one time, the later stands.
	points = inOrder(points)
	if last := len(points) - 1; last >= 0 && end.After(points[last].Time) {
		points = append(points, audit.Point{Time: end, Value: points[last].Value})
	}
	return points
}

// listMessages reads all of a job's events, as the count at any time is that of the last event before it.
func (d Dataflow) listMessages(ctx context.Context, base string, job *dataflow.Job) ([]*messagesPage, error) {
	client, err := d.Access.HTTPClient()
	if err != nil {
		return nil, err
	}
	address := fmt.Sprintf("%s/v1b3/projects/%s/locations/%s/jobs/%s/messages?", strings.TrimSuffix(base, "/"),
		url.PathEscape(d.Pipeline.Project), url.PathEscape(cmp.Or(job.Location, d.Pipeline.Region)), url.PathEscape(job.Id))
	return google.Call(ctx, google.Dataflow.Name, func(ctx context.Context) (pages []*messagesPage, _ error) {
		query := url.Values{"fields": {"autoscalingEvents,nextPageToken"}}
		for {
			page, err := getMessages(ctx, client, address+query.Encode())
			pages = append(pages, &page)
			if err != nil || page.NextPageToken == "" {
				return pages, err
			}
			query.Set("pageToken", page.NextPageToken)
		}
	})
}

func getMessages(ctx context.Context, client *http.Client, address string) (page messagesPage, err error) {
	request, err := http.NewRequestWithContext(ctx, http.MethodGet, address, nil)
	if err != nil {
		return page, err
	}
	response, err := client.Do(request)
	if err != nil {
		return page, err
	}
	defer googleapi.CloseBody(response)
	if err := googleapi.CheckResponse(response); err != nil {
		return page, err
	}
	err = json.NewDecoder(response.Body).Decode(&page)
	return page, err
}
