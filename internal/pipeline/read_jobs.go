package pipeline

import (
	"cmp"
	"context"
	"fmt"
	"net/http"
	"slices"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// readDataflow reads the named jobs, and then any other on the subscription. It returns an error only for a wrong name.
func (r *reader) readDataflow(ctx context.Context) error {
	progress.Step(ctx, "Read the jobs")
	client, err := r.access.DataflowClient(ctx)
	var listed *dataflow.ListJobsResponse
	if err == nil {
		listed, err = r.listJobs(ctx, client)
	}
	if err != nil {
		r.fail(err, checkJob, checkOtherJobs)
		return nil
	}
	isSearched := func(l *dataflow.FailedLocation) bool {
		return l != nil && (r.Names.Region == "" || r.Names.Region == l.Name)
	}
	for _, name := range r.Names.Jobs {
		current := currentJobs(listed.Jobs, name, r.Names.Region)
		if len(current) == 0 && slices.ContainsFunc(listed.FailedLocation, isSearched) {
			r.skip(checkJob, name+" may be in a region that did not answer")
		} else if len(current) == 0 {
			return fault.Inputf("%s", google.NoSuchJob(ctx, client, r.Names.Project, r.Names.Region, name))
		}
		for _, summary := range current {
			if !r.has(summary) {
				job, err := r.getJob(ctx, client, summary)
				job.Named = true
				if err != nil {
					r.fail(err, checkJob)
				}
				r.Jobs = append(r.Jobs, job)
			}
		}
	}
	if r.Names.Subscription == "" {
		r.adoptSubscription(ctx)
	}
	if r.Names.Subscription == "" {
		r.skip(checkOtherJobs, r.whyNoSubscription())
		return nil
	}
	r.findOtherJobs(ctx, client, listed.Jobs)
	if len(r.Names.Jobs) == 0 {
		r.adoptJobs()
	}
	return nil
}

// listJobs looks in every region, as a second reader can be in any.
func (r *reader) listJobs(ctx context.Context, client *dataflow.Service) (*dataflow.ListJobsResponse, error) {
	listed, err := google.ListJobs(ctx, client, r.Names.Project, "", "")
	if err != nil && r.Names.Region != "" {
		everywhere := err
		listed, err = google.ListJobs(ctx, client, r.Names.Project, r.Names.Region, "")
		if err == nil {
			r.fail(fmt.Errorf("only region %s could be listed: %w", r.Names.Region, everywhere), checkOtherJobs)
		}
	}
	if err != nil {
		return nil, err
	}
	for _, region := range listed.FailedLocation {
		if region != nil {
			r.fail(fmt.Errorf("the list of Dataflow jobs is partial, as region %s did not answer; try again later", region.Name), checkOtherJobs)
		}
	}
	for _, job := range listed.Jobs {
		job.Location = cmp.Or(job.Location, r.Names.Region)
	}
	return listed, nil
}

// currentJobs picks those of a name that have not ended, or else the last to end. A newer one may have been an update that failed.
func currentJobs(all []*dataflow.Job, name, region string) []*dataflow.Job {
	named := slices.DeleteFunc(slices.Clone(all), func(job *dataflow.Job) bool {
		return job.Name != name || (region != "" && job.Location != region)
	})
	if active := slices.DeleteFunc(slices.Clone(named), google.HasEnded); len(active) > 0 || len(named) == 0 {
		return active
	}
	return []*dataflow.Job{slices.MaxFunc(named, func(a, b *dataflow.Job) int {
		return cmp.Or(cmp.Compare(a.CurrentStateTime, b.CurrentStateTime), cmp.Compare(a.CreateTime, b.CreateTime))
	})}
}

func (r *reader) has(summary *dataflow.Job) bool {
	return slices.ContainsFunc(r.Jobs, func(job Job) bool { return job.ID == summary.Id })
}

// getJob returns the summary's few facts with its error.
func (r *reader) getJob(ctx context.Context, client *dataflow.Service, summary *dataflow.Job) (Job, error) {
	full, err := google.Call(ctx, google.Dataflow.Name, func(ctx context.Context) (*dataflow.Job, error) {
		return client.Projects.Locations.Jobs.Get(r.Names.Project, summary.Location, summary.Id).View("JOB_VIEW_ALL").Context(ctx).Do()
	})
	if err != nil {
		return summaryOf(summary), google.Dataflow.Explain(r.Names.Project, err)
	}
	full.Location = summary.Location
	full.JobMetadata = cmp.Or(full.JobMetadata, summary.JobMetadata)
	return jobOf(full, r.Names.Project), nil
}

// findOtherJobs adds the running streaming jobs of any name that read the subscription. After a failure it asks no more.
func (r *reader) findOtherJobs(ctx context.Context, client *dataflow.Service, listed []*dataflow.Job) {
	subscription := r.Names.SubscriptionPath()
	failed := false
	var unknownInput []string
	for _, summary := range listed {
		job := summaryOf(summary)
		if job.State != stateRunning || job.Batch || r.has(summary) {
			continue
		}
		if !failed && (len(job.Subscriptions) == 0 || job.reads(subscription)) {
			var err error
			job, err = r.getJob(ctx, client, summary)
			failed = err != nil && !google.HasStatus(err, http.StatusNotFound)
			if failed {
				r.fail(err, checkOtherJobs)
			}
		}
		if job.reads(subscription) {
			r.Jobs = append(r.Jobs, job)
		} else if len(job.Subscriptions) == 0 {
			unknownInput = append(unknownInput, job.Name)
		}
	}
	if len(unknownInput) > 0 {
		r.skip(checkOtherJobs, "Dataflow does not show what is read by "+words.List(unknownInput, 5))
	}
}

// adoptJobs takes the jobs that were found on the subscription in place of a --job.
func (r *reader) adoptJobs() {
	for _, job := range r.Jobs {
		if !slices.Contains(r.Names.Jobs, job.Name) {
			r.Names.Jobs = append(r.Names.Jobs, job.Name)
		}
	}
	if len(r.Jobs) == 0 {
		r.skip(checkJob, "no running job of project "+r.Names.Project+" was seen to read the subscription; give --job")
	} else {
		r.Notes = append(r.Notes, fmt.Sprintf("No --job was given, and %s turned up on the subscription.", words.List(r.Names.Jobs, 5)))
	}
}
