package run

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/downstream"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/words"
)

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
