package history

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"time"

	dataflow "google.golang.org/api/dataflow/v1b3"

	"github.com/unreplay/unreplay/internal/google"
)

// listedJob is a job as gcloud dataflow jobs list and show print it.
type listedJob struct {
	ID, Name, Location string
	// Type and State are words like Streaming and Running.
	Type, State string
	// The times are in UTC, and do not say so.
	CreationTime, StateTime string
}

// asJob gives it in the form of the API.
func (j listedJob) asJob() *dataflow.Job {
	inUTC := func(text string) string { return strings.Replace(text, " ", "T", 1) + "Z" }
	return &dataflow.Job{
		Id: j.ID, Name: j.Name, Location: j.Location,
		Type: "JOB_TYPE_" + strings.ToUpper(j.Type), CurrentState: "JOB_STATE_" + strings.ToUpper(j.State),
		CreateTime: inUTC(j.CreationTime), CurrentStateTime: inUTC(j.StateTime),
	}
}

// readJobs reads a saved list, or single jobs.
func (f *File) readJobs(reply *dataflow.ListJobsResponse, pipeline google.Pipeline, now time.Time) error {
	f.evidence.noteFailedRegions(reply)
	jobs, err := f.pickJobs(withoutNulls(reply.Jobs), pipeline)
	if err != nil {
		return err
	}
	runs, err := runsOf(jobs, now)
	f.evidence.addRuns(runs, now)
	if len(runs) > 0 {
		f.note(fmt.Sprintf("The jobs in %s are taken to be as it shows them until now.", f.Path))
	}
	return err
}

// pickJobs keeps the pipeline's jobs. With no --job, a list's streaming jobs are taken before its batch jobs.
func (f *File) pickJobs(jobs []*dataflow.Job, p google.Pipeline) ([]*dataflow.Job, error) {
	candidates := slices.DeleteFunc(slices.Clone(jobs), func(job *dataflow.Job) bool { return job.Type != "JOB_TYPE_STREAMING" })
	if len(p.Jobs) > 0 || len(candidates) == 0 {
		candidates = jobs
	}
	wanted, err := pickNames(google.JobNames(candidates), p.Jobs, "--job")
	if err != nil {
		return nil, err
	}
	if len(p.Jobs) == 0 && len(google.JobNames(jobs)) > 1 {
		f.note(fmt.Sprintf("Of the jobs in %s, only the streaming job %s was read; name another with --job.", f.Path, wanted[0]))
	}
	jobs = slices.DeleteFunc(jobs, func(job *dataflow.Job) bool {
		return !slices.Contains(wanted, job.Name) || !mayBeIn(job.Location, p.Region)
	})
	var projects []string
	for _, job := range jobs {
		projects = appendOnce(projects, job.ProjectId)
	}
	others, err := otherProjects(projects, p.Project, p.IsNamed())
	jobs = slices.DeleteFunc(jobs, func(job *dataflow.Job) bool { return slices.Contains(others, job.ProjectId) })
	return jobs, cmp.Or(err, f.noteOtherProjects(others, len(jobs), p))
}
