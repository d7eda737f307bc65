package run

import (
	"cmp"
	"context"
	"errors"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/downstream"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/spec"
)

// CheckAuditOutputs refuses outputs that would harm what the audits of some jobs read, or each other.
func (j *Job) CheckAuditOutputs(ctx context.Context, jobs ...*Job) error {
	var inputs []string
	outputs := []Output{{"--output", j.Output}, {"--save", j.Save}, {"--ledger", j.Ledger}}
	for _, job := range jobs {
		inputs = append(inputs, job.inputs()...)
		outputs = append(outputs, job.historyOutput(), Output{"--missing-file", job.MissingFile})
	}
	return j.CheckOutputs(ctx, inputs, outputs...)
}

// Audit audits the job's table. With an error it still returns an entry, which is failed unless only the history or
// the check for missing rows was lost.
func (j *Job) Audit(ctx context.Context) (audit.Table, error) {
	var audited collect.Audited
	var subject *downstream.Subject
	request, past, err := j.request()
	if err == nil {
		subject, err = j.subjectOf(&request)
	}
	if err == nil {
		request.Memory = j.watch.recall(j)
		audited, err = j.collect(ctx, request)
	}
	table := audited.Table
	if table.Status == "" {
		table = j.Failed(ctx, request.Input, err)
	}
	table.Owner = j.Owner
	table.BytesBilled = j.wholeBill()
	table.FailOn = j.FailOn
	j.watch.settle(ctx, j, &table, audited.Reading)
	if table.Status != audit.StatusFailed {
		j.addDownstream(ctx, &table, *subject)
		err = cmp.Or(err, past.evidence.Failure())
	}
	return table, err
}

// Failed is the entry of a job that ended in an error. The input has no name if that came before the source was found.
func (j *Job) Failed(ctx context.Context, in audit.Input, err error) audit.Table {
	if in.Name == "" {
		in.Origin = audit.Origin{Source: j.shownSource(), Table: j.Origin.Table}
		in.Name = cmp.Or(j.Name, in.Origin.Table, in.Origin.Source)
	}
	table := failedTable(in, Explain(ctx, j.Spec, err))
	table.Owner = j.Owner
	return table
}

func (j *Job) collect(ctx context.Context, request collect.Request) (collect.Audited, error) {
	ctx, done := j.Work(ctx)
	defer done()
	if j.Command == spec.Missing {
		return j.auditMissing(ctx, request)
	}
	if j.SeeksMissing() && request.Memory != nil {
		request.Memory.Open = request.Memory.Open.With(j.uncomparedDays(request))
	}
	audited, err := j.openAndAudit(ctx, request)
	if err == nil && j.SeeksMissing() {
		j.addMissingFlags(&audited.Table)
		err = j.addMissing(ctx, request, &audited)
		return audited, err
	}
	if err == nil && j.Command == spec.Audit {
		noteOffsets(&audited)
	}
	if _, lacksKey := errors.AsType[collect.NoKeyColumn](err); lacksKey && !j.Has("key") && j.Origin.Source != fileset.Stdin {
		request.Memory = nil
		err = j.suggestKey(ctx, request, err)
	}
	return audited, err
}

func (j *Job) openAndAudit(ctx context.Context, request collect.Request) (collect.Audited, error) {
	reader, err := j.driver().Open(ctx, request.Input.Origin, request.Input.Rule)
	if err != nil {
		return collect.Audited{}, err
	}
	defer reader.Close()
	audited, err := collect.Audit(ctx, reader, request)
	if err != nil {
		return collect.Audited{}, err
	}
	audited.NarrowPlan(reader, request.Options)
	j.noteViews(ctx, reader, audited.Table)
	return audited, nil
}

// failedTable is the entry of a table that could not be audited. Analyze gives it empty lists where JSON would have null.
func failedTable(in audit.Input, message string) audit.Table {
	t := audit.Analyze(audit.Input{Name: in.Name, Origin: in.Origin}, audit.Options{})
	t.Status = audit.StatusFailed
	t.Error = message
	t.Key = append(t.Key, in.Rule.Key...)
	t.TimeColumn, t.TZ = in.Rule.TimeColumn, in.Rule.TZ
	t.Range, t.RequestedRange = in.Range, in.Range
	t.Findings, t.Skipped = []audit.Finding{}, []audit.Skip{}
	t.Command, t.Args = "", nil
	return t
}
