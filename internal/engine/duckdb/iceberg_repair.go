package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"strings"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
	"github.com/unreplay/unreplay/internal/ui/progress"
	"github.com/unreplay/unreplay/internal/ui/words"
)

// The largest table that is repaired here. docs/iceberg.md has the estimate.
const mostIcebergRows, mostIcebergFiles = 1_000_000_000, 50_000

func (t *icebergTable) beyondUs(reason error) error {
	return fault.As(fault.Refused, engine.BeyondUs{Reason: fmt.Errorf("cannot repair %s: %w", t.table.Label, reason)})
}

func (t *icebergTable) CheckRepair(ctx context.Context) error {
	if err := t.contents.CheckWritable(); err != nil {
		return t.beyondUs(err)
	}
	rows, _ := t.contents.Size()
	files := int64(len(t.contents.Data) + len(t.contents.Deletes))
	mostRows, mostFiles := cmp.Or(t.driver.MostRows, mostIcebergRows), cmp.Or(t.driver.MostFiles, mostIcebergFiles)
	if rows > mostRows || files > mostFiles {
		return t.beyondUs(fmt.Errorf("it has %s in %s files, and one machine serves up to %s in %s",
			words.Rows(rows), words.Number(files), words.Rows(mostRows), words.Number(mostFiles)))
	}
	if err := t.showRows(ctx); err != nil {
		return err
	}
	isChecked := map[string]bool{}
	for _, file := range t.contents.Data {
		if isChecked[file.Footer.Shape] {
			continue
		}
		isChecked[file.Footer.Shape] = true
		if err := iceberg.CheckRewrite(file, t.mirror.Path(file)); err != nil {
			return t.beyondUs(err)
		}
	}
	return nil
}

func (t *icebergTable) Warnings(context.Context) []string {
	warnings := []string{"A job that streams from this table will not see the copies go. Spark stops at the repair's snapshot unless it has " +
		"streaming-skip-overwrite-snapshots and streaming-skip-delete-snapshots. An undo is an append, so such jobs read its rows again."}
	if strings.Contains(t.origin.Source, "s3tables") {
		warnings = append(warnings, "Amazon S3 Tables expires no snapshot of a table that has a tag, such as the quarantine's.")
	}
	return warnings
}

// OwnEngineSQL implements engine.Delegator.
func (t *icebergTable) OwnEngineSQL(source *sqlgen.Source, days audit.Range, isPlainTable bool) (string, error) {
	if err := t.contents.CheckForSpark(); err != nil {
		return "", err
	}
	for _, field := range t.contents.Schema().Fields() {
		if !isPlainTable && source.Rule.DiffColumn == "" && t.contents.MayBeSigns(field) {
			return "", fmt.Errorf("%s may hold only 1 and -1, as in a change stream, where a row that returns is no copy; "+
				"if it is none, add --plain-table", field.Name)
		}
	}
	if !t.contents.HasCatalog() {
		return source.SparkRemoval([]string{"YOUR_NAMESPACE", t.name.Table}, days)
	}
	return source.SparkRemoval(t.contents.Name.Parts(), days)
}

// Run implements engine.Runner. The script runs on the view and the scratch tables, but its changes to the table's rows are made
// by writing files, which the view then shows. So the proofs read what was written, and only then is it committed.
func (t *icebergTable) Run(ctx context.Context, script sqlgen.Script) error {
	for _, step := range script.Steps {
		if err := t.fetchFor(ctx, step.SQL); err != nil {
			return err
		}
	}
	var draft *iceberg.Draft
	var logged []iceberg.LogRow
	prove := func() (err error) {
		draft = t.contents.Draft()
		logged, err = t.prove(ctx, script, draft)
		if err != nil {
			draft.Discard(context.WithoutCancel(ctx))
		}
		return err
	}
	err := t.withAllIfNeeded(ctx, prove)
	if t.reduceMemoryAfter(ctx, err) {
		err = prove()
	}
	if err != nil {
		return err
	}
	progress.Step(ctx, "Commit")
	err = draft.Commit(ctx, logged)
	switch {
	case err == nil:
		// The scratch log now says what the table's does.
		if err := t.endScratch(ctx, "COMMIT"); err != nil {
			return fmt.Errorf("%w: %w", engine.ErrCommitUnknown, err)
		}
		return nil
	case errors.Is(err, iceberg.ErrMoved):
		err = engine.ErrMoved
	case errors.Is(err, iceberg.ErrUnconfirmed):
		err = fmt.Errorf("%w: %w", engine.ErrCommitUnknown, err)
	}
	_ = t.endScratch(ctx, "ROLLBACK") // If this fails, closing the session rolls back.
	return err
}

func (t *icebergTable) endScratch(ctx context.Context, statement string) error {
	t.inTransaction = false
	return t.Exec(context.WithoutCancel(ctx), statement)
}

// prove runs a script, and returns what it adds to the log. It leaves the transaction open unless it fails.
func (t *icebergTable) prove(ctx context.Context, script sqlgen.Script, draft *iceberg.Draft) (logged []iceberg.LogRow, err error) {
	if err := t.Exec(ctx, "BEGIN TRANSACTION"); err != nil {
		return nil, err
	}
	t.inTransaction = true
	change := &icebergChange{icebergTable: t, draft: draft, quarantine: script.Quarantine}
	byFiles := map[sqlgen.Effect]func(context.Context) error{
		sqlgen.EffectQuarantine: change.setAside, sqlgen.EffectDelete: change.remove, sqlgen.EffectRestore: change.restore,
	}
	err = engine.RunSteps(ctx, script, func(step sqlgen.Step) error {
		if run, found := byFiles[step.Effect()]; found {
			return run(ctx)
		}
		return t.runStep(ctx, step)
	})
	if err == nil {
		logged, err = t.newLogRows(ctx)
	}
	if err == nil && len(logged) == 0 {
		err = errors.New("a script that adds nothing to the log cannot be committed to an Iceberg table")
	}
	if errors.Is(err, iceberg.ErrUnwritable) {
		err = t.beyondUs(err)
	}
	if err != nil {
		_ = t.endScratch(ctx, "ROLLBACK") // If this fails, closing the session rolls back.
	}
	return logged, err
}
