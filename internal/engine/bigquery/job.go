package bigquery

import (
	"context"
	"crypto/rand"
	"errors"
	"fmt"
	"math/big"
	"net/http"
	"strings"
	"time"

	"cloud.google.com/go/bigquery"
	"google.golang.org/api/iterator"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/google"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	// longestJob is BigQuery's own limit on a script.
	longestJob = 24 * time.Hour
	// cancelPatience is how long a cancelled job is given to end.
	cancelPatience = time.Minute
)

func (t *table) newQuery(sql string) *bigquery.Query {
	query := t.jobs.Query(sql)
	query.Location = t.resource.Location
	query.Labels = jobLabels()
	query.ConnectionProperties = []*bigquery.ConnectionProperty{{Key: "time_zone", Value: "UTC"}}
	return query
}

func jobLabels() map[string]string { return map[string]string{"tool": "unreplay"} }

func (t *table) newJob() dedupe.Job {
	return dedupe.Job{Project: t.jobs.Project(), Location: t.resource.Location, ID: "unreplay_" + strings.ToLower(rand.Text())}
}

// Query implements engine.Reader.
func (t *table) Query(ctx context.Context, sql string) ([]engine.Row, error) {
	return engine.Retry(ctx, func() ([]engine.Row, error) { return t.queryOnce(ctx, sql) })
}

func (t *table) queryOnce(ctx context.Context, sql string) ([]engine.Row, error) {
	job, err := t.runQuery(ctx, sql)
	if err != nil {
		return nil, err
	}
	rows, err := call(ctx, func(ctx context.Context) ([]engine.Row, error) { return readRows(ctx, job) })
	return rows, explain(err)
}

// runQuery sees a query to its end, if it can be afforded.
func (t *table) runQuery(ctx context.Context, sql string) (*bigquery.Job, error) {
	estimate, err := t.dryRun(ctx, sql)
	if err != nil {
		return nil, err
	}
	allowance, err := t.afford(estimate)
	if err != nil {
		return nil, err
	}
	job, _, err := t.execute(ctx, t.newJob(), sql, allowance)
	return job, err
}

func readRows(ctx context.Context, job *bigquery.Job) ([]engine.Row, error) {
	results, err := job.Read(ctx)
	var rows []engine.Row
	for err == nil {
		var values []bigquery.Value
		err = results.Next(&values)
		if err != nil {
			break
		}
		rows = append(rows, asRow(values))
	}
	if errors.Is(err, iterator.Done) {
		return rows, nil
	}
	return nil, err
}

func asRow(values []bigquery.Value) engine.Row {
	row := make(engine.Row, len(values))
	for i, value := range values {
		if number, ok := value.(*big.Rat); ok {
			row[i] = number.RatString()
		} else if value != nil {
			row[i] = fmt.Sprint(value)
		}
	}
	return row
}

// Run implements engine.Runner. The whole script is one job, as a transaction must be.
func (t *table) Run(ctx context.Context, script sqlgen.Script) error {
	progress.Step(ctx, "Estimate the cost")
	estimate, err := t.EstimateScript(ctx, script)
	if err != nil {
		return err
	}
	allowance, err := t.afford(estimate)
	if err != nil {
		return err
	}
	name := t.newJob()
	if script.Announce != nil {
		if err := script.Announce(name); err != nil {
			return err
		}
	}
	progress.Step(ctx, "Run the job "+name.ID)
	_, ended, err := t.execute(ctx, name, script.Text(), allowance-leastBilled)
	switch {
	case err == nil:
		return nil
	case !ended:
		return fmt.Errorf("%w, as the job %s may still be running: %w", engine.ErrCommitUnknown, name.ID, err)
	}
	return script.Explain(err)
}

// execute sends a job under a name of our own, and sees it to its end. The name is what makes it safe to
// send again: BigQuery answers 409 if it has the job already. ended is false if its fate is not known.
func (t *table) execute(ctx context.Context, name dedupe.Job, sql string, allowance int64) (job *bigquery.Job, ended bool, err error) {
	if ctx.Err() != nil {
		return nil, true, ctx.Err()
	}
	query := t.newQuery(sql)
	query.JobID, query.MaxBytesBilled = name.ID, allowance
	job, err = call(ctx, query.Run)
	if err != nil {
		// The reply may be all that was lost.
		refusal := err
		lookup, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelPatience)
		defer cancel()
		job, err = t.find(lookup, name)
		if err != nil {
			// A request that was cut off may still arrive, so only one that was turned down is known to be dead.
			return nil, google.HasStatus(err, http.StatusNotFound) && wasTurnedDown(refusal), explain(refusal)
		}
	}
	status, err := t.watch(ctx, job)
	if err != nil {
		return job, false, err
	}
	if t.policies.apply {
		t.hiddenBills.Add(1)
	} else if status.Statistics != nil {
		if details, ok := status.Statistics.Details.(*bigquery.QueryStatistics); ok {
			t.billed.Add(details.TotalBytesBilled)
		}
	}
	if status.Err() != nil && ctx.Err() != nil {
		return job, true, ctx.Err()
	}
	return job, true, explain(status.Err())
}

func (t *table) find(ctx context.Context, name dedupe.Job) (*bigquery.Job, error) {
	return call(ctx, func(ctx context.Context) (*bigquery.Job, error) {
		return t.jobs.JobFromProject(ctx, name.Project, name.ID, name.Location)
	})
}

// watch waits for a job's end. If ctx ends first it cancels the job, and still waits a while to see what became of it.
func (t *table) watch(ctx context.Context, job *bigquery.Job) (*bigquery.JobStatus, error) {
	status, err := poll(ctx, job, longestJob)
	if err == nil || ctx.Err() == nil {
		return status, err
	}
	progress.Step(ctx, "Cancel the job "+job.ID())
	patient, cancel := context.WithTimeout(context.WithoutCancel(ctx), cancelPatience)
	defer cancel()
	// Whether or not the request is heard, only the job's status says what happened.
	_, _ = call(patient, func(ctx context.Context) (struct{}, error) { return struct{}{}, job.Cancel(ctx) })
	status, err = poll(patient, job, cancelPatience)
	if err != nil {
		return nil, ctx.Err()
	}
	return status, nil
}

// poll asks for the status, as the client's Wait can spin for ever on a job that has failed.
func poll(ctx context.Context, job *bigquery.Job, limit time.Duration) (*bigquery.JobStatus, error) {
	deadline := time.Now().Add(limit)
	var saidQueued bool
	for pause := 5 * time.Millisecond; time.Now().Before(deadline); pause = min(pause*3/2, 2*time.Second) {
		status, err := call(ctx, job.Status)
		if err != nil {
			return nil, explain(err)
		}
		if status.Done() {
			return status, nil
		}
		// Every job is pending for a moment.
		if status.State == bigquery.Pending && pause > time.Second && !saidQueued {
			progress.Step(ctx, "Wait in BigQuery's queue, behind other jobs or other changes to the table")
			saidQueued = true
		}
		google.Sleep(ctx, pause)
	}
	return nil, fmt.Errorf("the job %s has not ended after %s", job.ID(), limit)
}

// Await implements engine.Database. It never cancels the job, which another run may be waiting for.
func (t *table) Await(ctx context.Context, name *dedupe.Job) error {
	if name == nil {
		return nil
	}
	progress.Step(ctx, "Wait for the earlier job "+name.ID)
	job, err := t.find(ctx, *name)
	switch {
	case google.HasStatus(err, http.StatusNotFound):
		return nil
	case err == nil:
		_, err = poll(ctx, job, longestJob)
	}
	if err != nil {
		return fmt.Errorf("%w, as the earlier job %s may still be running: %w", engine.ErrCommitUnknown, name.ID, explain(err))
	}
	return nil
}
