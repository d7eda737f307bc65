package bigquery

import (
	"context"

	bq "google.golang.org/api/bigquery/v2"
)

// rowPolicies is what is known of the row access policies that a table's rows are read through.
type rowPolicies struct {
	// apply is set if there are some. BigQuery then hides the bytes of every job too.
	apply bool
	// listErr is why they could not be listed, and areUnknown is set if a dry run did not tell either.
	listErr    error
	areUnknown bool
}

// findRowPolicies asks a dry run where it may not list them, which few readers may, and for a view.
func (t *table) findRowPolicies(ctx context.Context) (found rowPolicies) {
	if t.resource.Type == "TABLE" {
		policies, err := call(ctx, func(ctx context.Context) (*bq.ListRowAccessPoliciesResponse, error) {
			return t.metadata.RowAccessPolicies.List(t.name.Project, t.name.Dataset, t.name.Table).Context(ctx).Do()
		})
		if err == nil {
			return rowPolicies{apply: len(policies.RowAccessPolicies) > 0}
		}
		found.listErr = explain(err)
	} else if !t.IsView() {
		return found
	}
	job, err := call(ctx, func(ctx context.Context) (*bq.Job, error) {
		return t.metadata.Jobs.Insert(t.jobs.Project(), &bq.Job{
			JobReference: &bq.JobReference{Location: t.resource.Location},
			Configuration: &bq.JobConfiguration{DryRun: true, Labels: jobLabels(), Query: &bq.JobConfigurationQuery{
				Query: "SELECT * FROM " + t.table.From + " AS t WHERE " + t.table.All(), UseLegacySql: new(false),
			}},
		}).Context(ctx).Do()
	})
	if err != nil || job.Statistics == nil {
		found.areUnknown = found.listErr != nil
		return found
	}
	said := job.Statistics.RowLevelSecurityStatistics
	hasNoPrice := job.Statistics.TotalBytesProcessed == 0
	found.apply = (said != nil && said.RowLevelSecurityApplied) || (hasNoPrice && t.resource.NumRows > 0)
	found.areUnknown = found.listErr != nil && hasNoPrice && !found.apply
	return found
}
