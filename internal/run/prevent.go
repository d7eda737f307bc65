package run

import (
	"context"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/prevent"
)

// Prevent audits the job's table, and writes the text of one kind for it.
func (j *Job) Prevent(ctx context.Context, wanted prevent.Request) (text prevent.Text, err error) {
	request, err := j.preventRequest(ctx, wanted)
	if err != nil {
		return text, err
	}
	if !j.takesOurSQL() {
		return text, fault.Inputf("--as writes SQL for a table in DuckDB, PostgreSQL, ClickHouse or BigQuery, and %s is not one; "+
			"name the table that it is loaded into, or leave out --as for advice", j.shownSource())
	}
	if err := prevent.CheckRule(request.Input, wanted.Kind); err != nil {
		return text, err
	}
	request.Options.Checks = audit.DuplicatesOnly
	request.AddHistory = nil
	manifest, err := j.finder.Manifest(j.Manifest)
	if err != nil {
		return text, err
	}
	err = j.withAuditedTable(ctx, request, func(ctx context.Context, table prevent.Table) (err error) {
		if wanted.Kind == prevent.DBT && wanted.Name == "" {
			wanted.Name = table.NameIn(manifest)
		}
		text, err = table.Write(ctx, wanted)
		return err
	})
	return text, err
}

// WaysToPrevent audits the job's table, and says what fits it.
func (j *Job) WaysToPrevent(ctx context.Context, wanted prevent.Request) (overview prevent.Overview, err error) {
	request, err := j.preventRequest(ctx, wanted)
	if err != nil {
		return overview, err
	}
	if !j.takesOurSQL() {
		audited, err := j.collect(ctx, request)
		return prevent.ForOtherSource(audited.Table), err
	}
	// A dbt test accepts the most rules, so a rule that it refuses suits no kind.
	if err := prevent.CheckRule(request.Input, prevent.DBT); err != nil {
		return overview, err
	}
	err = j.withAuditedTable(ctx, request, func(ctx context.Context, table prevent.Table) (err error) {
		overview, err = table.Overview(ctx, wanted)
		return err
	})
	overview.Audit.BytesBilled = j.wholeBill()
	return overview, err
}

// takesOurSQL reports a database whose users can run the SQL that we write for it.
func (j *Job) takesOurSQL() bool {
	driver, isDatabase := j.driver().(engine.DatabaseDriver)
	return isDatabase && !driver.About().HasOwnEngines
}

func (j *Job) preventRequest(ctx context.Context, wanted prevent.Request) (collect.Request, error) {
	switch {
	case wanted.Staging != "" && wanted.Kind != prevent.Merge && wanted.Kind != "":
		return collect.Request{}, fault.Inputf("--staging-table is for --as merge")
	case wanted.Name != "" && (wanted.Kind == prevent.Merge || wanted.Kind == ""):
		return collect.Request{}, fault.Inputf("--name is for --as view, index or dbt")
	}
	request, _, err := j.request()
	if err != nil {
		return request, err
	}
	return request, j.CheckOutputs(ctx, j.inputs(), Output{"--output", j.Output}, j.historyOutput())
}

// withAuditedTable keeps a database's table open, read-only, while it is used.
func (j *Job) withAuditedTable(ctx context.Context, request collect.Request, use func(context.Context, prevent.Table) error) error {
	ctx, done := j.Work(ctx)
	defer done()
	db, err := j.driver().(engine.DatabaseDriver).OpenTable(ctx, request.Input.Origin)
	if err != nil {
		return err
	}
	defer db.Close()
	audited, err := collect.Audit(ctx, db, request)
	if err != nil {
		return err
	}
	return use(ctx, prevent.Table{DB: db, Audited: audited})
}
