package duckdb

import (
	"context"
	"errors"
	"slices"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Of a table in an object store, only the columns and the files that a statement names are fetched. That is a guess from its text,
// but no answer rests on it: a read of anything else fails, and is tried again once all has been fetched.

// fetchFor makes ready what a statement seems to read.
func (t *icebergTable) fetchFor(ctx context.Context, sql string) error {
	reads := strings.Count(sql, t.table.From)
	if reads == 0 {
		return nil
	}
	if err := t.showRows(ctx); err != nil || !t.mirror.IsRemote() {
		return err
	}
	var files []*iceberg.File
	for condition, own := range t.pruned {
		if count := strings.Count(sql, condition); count > 0 {
			reads -= count
			files = append(files, own...)
		}
	}
	if reads > 0 {
		files = t.contents.Data
	}
	var named []int
	for _, field := range t.contents.Schema().Fields() {
		if strings.Contains(sql, "t."+Quote(field.Name)) {
			named = append(named, field.ID)
		}
	}
	return t.mirror.Fetch(ctx, files, func(id int) bool { return slices.Contains(named, id) })
}

// withAllIfNeeded does some work, and again with every file whole if it may have failed for want of a part.
func (t *icebergTable) withAllIfNeeded(ctx context.Context, work func() error) error {
	err := work()
	if err != nil && ctx.Err() == nil && t.mirror.HasHoles() && fault.KindOf(err) != fault.Refused {
		if err := t.mirror.Fetch(ctx, t.contents.Data, iceberg.EveryField); err != nil {
			return err
		}
		err = work()
	}
	if err != nil && t.mirror.Reword(err.Error()) != err.Error() {
		return fault.As(fault.KindOf(err), errors.New(t.mirror.Reword(err.Error())))
	}
	return err
}

// Query implements engine.Reader.
func (t *icebergTable) Query(ctx context.Context, sql string) (rows []engine.Row, err error) {
	if err := t.fetchFor(ctx, sql); err != nil {
		return nil, err
	}
	err = t.withAllIfNeeded(ctx, func() error {
		rows, err = t.Session.Query(ctx, sql)
		return err
	})
	return rows, err
}

// Stream implements engine.Streamer. The files have been read by the time that the first row is handed over.
func (t *icebergTable) Stream(ctx context.Context, sql string, each func(engine.Row) error) error {
	if err := t.fetchFor(ctx, sql); err != nil {
		return err
	}
	var hasBegun bool
	var late error
	err := t.withAllIfNeeded(ctx, func() error {
		err := t.Session.Stream(ctx, sql, func(row engine.Row) error {
			hasBegun = true
			return each(row)
		})
		if hasBegun {
			late, err = err, nil
		}
		return err
	})
	return errors.Join(err, late)
}

// Survey implements engine.Surveyor.
func (t *icebergTable) Survey(ctx context.Context, source *sqlgen.Source, parts []sqlgen.Part) (rows []engine.Row, suits bool, err error) {
	for _, part := range parts {
		if part.RowsOnly {
			part.Days = part.Days.Coarsen(1) // As the quick scan reads them.
		}
		if err := t.fetchFor(ctx, source.Survey([]sqlgen.Part{part})); err != nil {
			return nil, false, err
		}
	}
	err = t.withAllIfNeeded(ctx, func() error {
		rows, suits, err = t.Session.Survey(ctx, source, parts)
		return err
	})
	return rows, suits, err
}
