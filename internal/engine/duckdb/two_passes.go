package duckdb

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/repeats"
	"github.com/unreplay/unreplay/internal/parse"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// An audit compares only the rows whose key's hash repeats, and loading a payload costs far more than passing over it.
// So every row is staged without its key and payload, and then those rows are read again, whole, into a second table.

const (
	comparedTable = "unreplay_compared"
	repeatedTable = "unreplay_repeated"
	hashRepeats   = "t.key_hash IN (SELECT key_hash FROM " + repeatedTable + ")"
)

// stageInTwoPasses makes the table of every row and that of the rows to compare.
func (f *textFiles) stageInTwoPasses(ctx context.Context) error {
	f.staged.hashesOnly = true
	f.staged.dropsTime = f.rule.TimeColumn != "" && (f.rule.TimeFormat == "" || f.rule.TimeFormat == parse.FormatISO)
	if err := f.stageHashes(ctx); err != nil {
		return err
	}
	return f.stageCompared(ctx, f.staged, hashRepeats)
}

// stageHashes makes the table of every row, and that of the hashes that repeat.
func (f *textFiles) stageHashes(ctx context.Context) error {
	finder := repeats.New(f.scratch, f.memoryLimit/8)
	writer := finder.Writer()
	var dropped, kept int64
	var keyed []uint64
	err := f.load(ctx, stagedTable, f.staged, func(b *rowBatch) {
		dropped += b.droppedTimes
		kept += b.keptTimes
		keyed = slices.DeleteFunc(append(keyed[:0], b.hashes()...), func(hash uint64) bool { return hash == keyless })
		writer.Add(0, keyed...)
	})
	if err == nil {
		err = f.stageRepeated(ctx, finder)
	}
	if err := errors.Join(err, finder.Close()); err != nil {
		return err
	}
	// Unless most of the times are ISO, every other format will be tried on them all.
	if dropped > 0 && (dropped <= kept || f.readsTimeAsText()) {
		f.staged.dropsTime = false
		return f.stageHashes(ctx)
	}
	return nil
}

// readsTimeAsText reports whether the rule reads the time column as something else too.
func (f *textFiles) readsTimeAsText() bool {
	others := append([]string{f.rule.CountColumn, f.rule.RevisionColumn, f.rule.ByColumn}, f.rule.MeasureColumns...)
	timeColumn := f.text.Column(f.rule.TimeColumn)
	return slices.ContainsFunc(others, func(name string) bool { return name != "" && f.text.Column(name) == timeColumn })
}

func (f *textFiles) stageRepeated(ctx context.Context, finder *repeats.Finder) error {
	columns := []sqlgen.Column{hashColumn}
	return f.createTable(ctx, repeatedTable, columns, func(add appendFunc) error {
		hashes := newColumnBuffer(columns)
		var failed error
		err := finder.Each(ctx, nil, func(seen repeats.Repeat) {
			hashes.addNumber(0, seen.Hash)
			if !hashes.hasRoom() {
				failed = errors.Join(failed, add(&hashes))
				hashes.reset()
			}
		})
		return errors.Join(err, failed, add(&hashes))
	})
}

// stageCompared makes the table of whole rows, with at least those that meet a condition.
func (f *textFiles) stageCompared(ctx context.Context, layout staging, condition string) error {
	layout.hashesOnly = false
	offsets, few, err := f.offsetsWhere(ctx, condition)
	if err != nil {
		return err
	}
	if few {
		return f.loadAt(ctx, comparedTable, layout, offsets)
	}
	err = f.load(ctx, comparedTable, layout, nil)
	return cmp.Or(f.text.CheckUnchanged(), err)
}

// offsetsWhere returns false if the rows are so many that all the cores would sooner read every row than one core those.
func (f *textFiles) offsetsWhere(ctx context.Context, condition string) (offsets []int64, few bool, err error) {
	all, err := engine.SelectOne[int64](ctx, f, "SELECT COUNT(*) FROM "+stagedTable)
	if err != nil {
		return nil, false, err
	}
	most := min(all/3, int64(f.memoryLimit/128))
	// The driver hands over one long text far sooner than as many rows.
	wanted, err := engine.SelectOne[struct {
		Count int64
		List  string
	}](ctx, f, fmt.Sprintf("SELECT COUNT(*), string_agg(position, ' ') FROM (SELECT position FROM %s AS t WHERE %s LIMIT %d)",
		stagedTable, condition, most+1))
	if err != nil || wanted.Count > most {
		return nil, false, err
	}
	offsets = make([]int64, 0, wanted.Count)
	for digits := range strings.FieldsSeq(wanted.List) {
		offset, err := strconv.ParseInt(digits, 10, 64)
		if err != nil {
			return nil, false, err
		}
		offsets = append(offsets, offset)
	}
	slices.Sort(offsets)
	return offsets, true, nil
}

// Fill implements engine.Sparse.
func (f *textFiles) Fill(ctx context.Context, source *sqlgen.Source, days sqlgen.Days) error {
	if !f.staged.hashesOnly {
		return nil
	}
	withTimes := f.staged
	withTimes.dropsTime = false
	return f.stageCompared(ctx, withTimes, fmt.Sprintf("%s OR (%s)", hashRepeats, source.OnDays(days)))
}
