package google

import (
	"context"
	"fmt"
	"slices"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/internal/ui/words"
)

// DataflowClient connects to Dataflow.
func (a Access) DataflowClient(ctx context.Context) (*dataflow.Service, error) {
	options, err := a.Options(rootPath)
	if err != nil {
		return nil, err
	}
	return dataflow.NewService(ctx, options...)
}

// ListJobs returns the summaries of a project's jobs in a region, or in all if that is empty: those of one name,
// or of any. Finished jobs are kept for 30 days. The regions that did not answer are listed in the reply.
func ListJobs(ctx context.Context, client *dataflow.Service, project, region, name string) (*dataflow.ListJobsResponse, error) {
	eachPage := client.Projects.Jobs.Aggregated(project).Filter("ALL").Pages
	if region != "" {
		request := client.Projects.Locations.Jobs.List(project, region).Filter("ALL")
		if name != "" {
			request.Name(name)
		}
		eachPage = request.Pages
	}
	pages, err := AllPages(ctx, Dataflow, eachPage)
	if err != nil {
		return nil, Dataflow.Explain(project, err)
	}
	all := JoinJobs(pages)
	all.Jobs = slices.DeleteFunc(all.Jobs, func(job *dataflow.Job) bool { return name != "" && job.Name != name })
	return all, nil
}

// JoinJobs makes one list of its pages.
func JoinJobs(pages []*dataflow.ListJobsResponse) *dataflow.ListJobsResponse {
	all := &dataflow.ListJobsResponse{}
	for _, page := range pages {
		all.Jobs = append(all.Jobs, page.Jobs...)
		all.FailedLocation = append(all.FailedLocation, page.FailedLocation...)
	}
	return all
}

// HasEnded reports whether a job is over for good. Its CurrentStateTime is then its end.
func HasEnded(job *dataflow.Job) bool {
	final := []string{"JOB_STATE_DONE", "JOB_STATE_FAILED", "JOB_STATE_CANCELLED", "JOB_STATE_UPDATED", "JOB_STATE_DRAINED"}
	return slices.Contains(final, job.CurrentState)
}

// JobNames lists the names that the jobs have, in order and once each.
func JobNames(jobs []*dataflow.Job) []string {
	var names []string
	for _, job := range jobs {
		names = append(names, job.Name)
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// NoSuchJob is the sentence for a name that no job has. It looks for a near one, in every region.
func NoSuchJob(ctx context.Context, client *dataflow.Service, project, region, name string) string {
	text := fmt.Sprintf("Dataflow has no job named %s in project %s", name, project)
	if region != "" {
		text += ", region " + region
	}
	others, err := ListJobs(ctx, client, project, "", "")
	if err != nil && region != "" {
		others, err = ListJobs(ctx, client, project, region, "")
	}
	if err != nil || len(others.Jobs) == 0 {
		return text + ". Check --job, --region and --project; finished jobs are deleted after 30 days."
	}
	if i := slices.IndexFunc(others.Jobs, func(job *dataflow.Job) bool { return job.Name == name }); i >= 0 {
		return fmt.Sprintf("%s. There is one with --region %s.", text, others.Jobs[i].Location)
	}
	return text + ". " + words.Suggest(name, JobNames(others.Jobs))
}
