package run

import (
	"cmp"
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ledger"
	"github.com/unreplay/unreplay/internal/notify"
	"github.com/unreplay/unreplay/internal/spec"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// longestWait is how long a run waits for another to release the ledger, unless it has a timeout.
const longestWait = time.Hour

// Watch is a run's ledger and its webhook, either of which may be absent. A nil Watch has neither.
type Watch struct {
	ledger  *ledger.File
	webhook *notify.Webhook
	// folder is the ledger's.
	folder string
	// entries has one for each table of the result, which is nil if the ledger knows nothing of it.
	entries []*ledger.Table
}

// Watch opens the run's ledger for the job and those that it makes. The caller must call Close.
func (j *Job) Watch(ctx context.Context) (*Watch, error) {
	w := &Watch{folder: filepath.Dir(safefile.Real(j.Ledger))}
	var err error
	if j.Notify != "" && !j.DryRun {
		if w.webhook, err = notify.New(j.Notify, j.NotifyFormat); err != nil {
			return nil, err
		}
	}
	if j.Ledger != "" {
		ctx, cancel := context.WithTimeout(ctx, cmp.Or(j.Timeout, longestWait))
		defer cancel()
		ctx, stop := j.showProgress(ctx)
		defer stop()
		waiting := func() { progress.Step(ctx, "Wait for the run that holds the ledger") }
		if w.ledger, err = ledger.Open(ctx, j.Ledger, waiting); err != nil {
			return nil, err
		}
	}
	j.watch = w
	return w, nil
}

func (w *Watch) hasLedger() bool { return w != nil && w.ledger != nil }

// Close releases the ledger.
func (w *Watch) Close() {
	if w.hasLedger() {
		w.ledger.Close()
	}
}

func (w *Watch) identity(j *Job) ledger.Identity {
	id := ledger.Identity{Name: j.Name, Source: w.fromFolder(j.Origin.Source), Table: j.Origin.Table, Where: j.Rule.Where}
	id.Scanned = j.Command == spec.Scan
	id.Configured = j.Name != "" && !id.Scanned
	id.Name = cmp.Or(id.Name, id.Table, id.Source)
	return id
}

// fromFolder spells a path from the ledger's folder, so that the two can move together and a job can run from anywhere.
func (w *Watch) fromFolder(source string) string {
	if !w.hasLedger() || source == "" || !isPath(source) {
		return source
	}
	if relative, err := filepath.Rel(w.folder, safefile.Real(source)); err == nil {
		return filepath.ToSlash(relative)
	}
	return source
}

func isPath(source string) bool { return source != fileset.Stdin && !strings.Contains(source, "://") }

// entry returns what the ledger has of a job's table, or nil.
func (w *Watch) entry(j *Job) *ledger.Table {
	if !w.hasLedger() {
		return nil
	}
	return w.ledger.Find(w.identity(j), j.ConfigNames)
}

func (w *Watch) recall(j *Job) *ledger.Memory {
	if !w.hasLedger() {
		return nil
	}
	return w.entry(j).Recall(w.identity(j), j.Tolerance)
}

// settle judges a table's findings by its tolerance and by the ledger. The reading is empty if its rows were not compared.
func (w *Watch) settle(ctx context.Context, j *Job, table *audit.Table, reading ledger.Reading) {
	now, _ := j.Clock() // If it cannot be read, the table has failed.
	if !w.hasLedger() {
		j.Tolerance.Apply(table, audit.DateOf(now))
		return
	}
	entry := w.entry(j)
	if reading.Options.Now.IsZero() {
		entry.Carry(table, j.Tolerance, now)
	} else {
		id := w.identity(j)
		if entry == nil {
			entry = w.ledger.FindRenamed(id, j.ConfigNames, reading.Counts, func(old ledger.Identity) bool { return w.isGone(ctx, j, old) })
		}
		if entry == nil {
			entry = w.ledger.Add(id)
		}
		entry.Settle(id, table, reading, j.Tolerance)
	}
	w.entries = append(w.entries, entry)
}

// isGone reports that a file no longer exists, or that the job's database no longer has a table.
func (w *Watch) isGone(ctx context.Context, j *Job, old ledger.Identity) bool {
	if old.Source != w.identity(j).Source {
		return isPath(old.Source) && !strings.ContainsAny(old.Source, "*?[") && !safefile.Exists(filepath.Join(w.folder, old.Source))
	}
	tables, err := j.driver().Tables(ctx, audit.Origin{Source: j.Origin.Source})
	isOld := func(t engine.Listed) bool { return t.Origin.Table == old.Table || matches(t, old.Table) }
	return err == nil && !slices.ContainsFunc(tables, isOld)
}

// Tell posts a result's news, if there is a webhook.
func (w *Watch) Tell(ctx context.Context, result audit.Result) error {
	if w == nil || w.webhook == nil {
		return nil
	}
	return w.webhook.Post(ctx, result)
}

// Finish tells the news of the result, with any that earlier runs could not deliver, and saves the ledger.
func (w *Watch) Finish(ctx context.Context, result audit.Result) error {
	if !w.hasLedger() {
		return w.Tell(ctx, result)
	}
	result.Tables = slices.Clone(result.Tables)
	for i, entry := range w.entries {
		if entry != nil {
			result.Tables[i] = entry.Untold(result.Tables[i])
		}
	}
	undelivered := w.Tell(ctx, result)
	w.ledger.Notifies = w.ledger.Notifies || w.webhook != nil
	for _, entry := range w.entries {
		if entry != nil && undelivered == nil && (w.webhook != nil || !w.ledger.Notifies) {
			entry.Told()
		}
	}
	if undelivered != nil {
		undelivered = fmt.Errorf("%w; the next run with this ledger will send its news", undelivered)
	}
	return fault.Both(undelivered, w.ledger.Save())
}
