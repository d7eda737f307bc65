package run

import (
	"cmp"
	"context"
	"errors"
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/downstream"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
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

// Batch is the audit of every table of a configuration. Its own Job has the settings of the whole run.
type Batch struct {
	*Job
	Tables []*Job
	// ownCap marks the tables that have a max_bytes_billed of their own.
	ownCap map[*Job]bool
	// uncompared are the tables that audit missing has nothing to check by.
	uncompared []*Job
}

// Batch reads every table's settings, so that a mistake in the file stops the run before any work.
func (r Runner) Batch(s spec.Spec) (*Batch, error) {
	file, err := s.LoadConfig()
	if err != nil {
		return nil, err
	}
	s.ChangedIfKnown = true
	b := &Batch{ownCap: map[*Job]bool{}}
	finder := &downstream.Finder{}
	for _, name := range file.Names() {
		table, err := file.Table(name)
		if err != nil {
			return nil, err
		}
		own := s
		if table.HasOwn("count_column") && s.Command == spec.Audit {
			own = s.As(spec.Volume)
		}
		job, err := r.configure(own, file, table)
		if err != nil {
			return nil, err
		}
		if s.Command == spec.Missing && !job.SeeksMissing() {
			b.uncompared = append(b.uncompared, job)
			continue
		}
		if err := job.Check(); err != nil {
			return nil, file.Errorf(table.Line, "%s: %w", name, err)
		}
		if _, err := finder.Manifest(job.Manifest); err != nil {
			return nil, file.Errorf(table.Line, "%s: %w", name, err)
		}
		job.unattended, job.finder = true, finder
		b.Tables = append(b.Tables, job)
		b.ownCap[job] = table.HasOwn("max_bytes_billed")
	}
	if len(b.Tables) == 0 && len(b.uncompared) > 0 {
		return nil, fault.Inputf("no table of %s has against or sequence_column, by which to tell what it lacks; add one of them", file.Path)
	}
	defaults, _ := file.Defaults() // Each table has read them.
	b.Job, err = r.configure(s, file, defaults)
	return b, err
}

// Audit returns an entry for each table, as one that fails stops no other. Only after an interrupt are there none.
func (b *Batch) Audit(ctx context.Context) ([]audit.Table, error) {
	var tables []audit.Table
	var unfinished []string
	var billed int64
	for _, job := range b.Tables {
		b.shareCap(job, billed)
		job.watch = b.watch
		table, err := job.Audit(ctx)
		if ctx.Err() != nil {
			return nil, ctx.Err()
		}
		if table.BytesBilled != nil {
			billed += *table.BytesBilled
		}
		if err != nil {
			unfinished = append(unfinished, table.Name)
		}
		tables = append(tables, table)
	}
	for _, job := range b.uncompared {
		unread := failedTable(audit.Input{Name: job.Name, Origin: audit.Origin{Source: job.shownSource(), Table: job.Origin.Table}}, "")
		tables = append(tables, unchecked(unread, "it has no against or sequence_column, by which to tell what it lacks"))
	}
	return tables, unfinishedError(unfinished, len(tables))
}

// unfinishedError is nil if no table is named.
func unfinishedError(names []string, all int) error {
	if len(names) == 0 {
		return nil
	}
	return fmt.Errorf("%s of %d could not be finished: %s", words.Count(len(names), "table", "tables"), all, words.List(names, 10))
}

// shareCap holds a table to what is left of the run's cap. Where the run has only the default, a table's own cap stands.
func (b *Batch) shareCap(job *Job, billed int64) {
	billing, ok := job.billing()
	switch {
	case !ok:
	case !b.ownCap[job]:
		billing.SetCap(billing.Cap() - billed)
	case b.MaxBytesBilled > 0:
		billing.SetCap(min(billing.Cap(), b.MaxBytesBilled-billed))
	}
}
