package duckdb

import (
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"

	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/iceberg"
	"github.com/unreplay/unreplay/internal/sqlgen"
)

// listDeleted fills the table of deleted rows, in which one may stand more than once.
func (t *icebergTable) listDeleted(ctx context.Context, rows *liveRows) error {
	if err := t.Exec(ctx, "CREATE TEMP TABLE "+rows.deleted+" (row_id BIGINT)"); err != nil {
		return err
	}
	var vectors, positions []*iceberg.File
	byFields := map[string][]*iceberg.File{}
	for _, file := range rows.Deletes {
		switch {
		case file.IsEquality():
			key := fmt.Sprint(slices.Sorted(slices.Values(file.EqualityFieldIDs())))
			byFields[key] = append(byFields[key], file)
		case file.IsVector():
			vectors = append(vectors, file)
		default:
			positions = append(positions, file)
		}
	}
	withoutVector, err := t.applyVectors(ctx, rows, vectors)
	if err != nil {
		return err
	}
	if err := t.applyPositions(ctx, rows, withoutVector, positions); err != nil {
		return err
	}
	for _, files := range byFields {
		if err := t.applyValues(ctx, rows, files); err != nil {
			return err
		}
	}
	return nil
}

// applyVectors returns the data files that have no vector. One that has is past the reach of position deletes.
func (t *icebergTable) applyVectors(ctx context.Context, rows *liveRows, vectors []*iceberg.File) (others []*iceberg.File, err error) {
	const batchBytes = 1 << 20
	byTarget := map[string][]*iceberg.File{}
	for _, vector := range vectors {
		if vector.Target() == "" {
			return nil, fault.Inputf("the deletion vector in %s does not say which file it is for", vector.FilePath())
		}
		byTarget[vector.Target()] = append(byTarget[vector.Target()], vector)
	}
	var batch []byte
	flush := func() error {
		list := strings.TrimSuffix(string(batch), ",")
		batch = batch[:0]
		return t.Exec(ctx, "INSERT INTO "+rows.deleted+" SELECT unnest(CAST('["+list+"]' AS BIGINT[]))")
	}
	for _, file := range rows.Data {
		own := slices.DeleteFunc(slices.Clone(byTarget[file.FilePath()]), func(v *iceberg.File) bool { return v.Sequence < file.Sequence })
		if len(own) == 0 {
			others = append(others, file)
		}
		for _, vector := range own {
			positions, err := rows.Positions(ctx, vector)
			if err != nil {
				return nil, err
			}
			for position := range positions {
				if position < uint64(file.Count()) {
					batch = append(strconv.AppendInt(batch, rows.firstRow(file)+int64(position), 10), ',')
				}
			}
		}
		if len(batch) > batchBytes {
			if err := flush(); err != nil {
				return nil, err
			}
		}
	}
	return others, flush()
}

func (t *icebergTable) applyPositions(ctx context.Context, rows *liveRows, data, deletes []*iceberg.File) error {
	if len(data) == 0 || len(deletes) == 0 {
		return nil
	}
	listed := make([]string, len(deletes))
	for i, file := range deletes {
		listed[i] = fmt.Sprintf("(%d, %d, %s, %t)", i, file.Sequence, Literal(file.Scope), file.Target() != "")
	}
	query := sqlgen.Render(inMemory, "deleted_by_position", struct{ Reader, DeleteFiles, DataFiles string }{
		t.reader(deletes, ", union_by_name = true"), strings.Join(listed, ", "),
		sqlgen.SpellList(data, func(file *iceberg.File) string {
			return fmt.Sprintf("(%s, %d, %d, %d, %s)", Literal(file.FilePath()), rows.firstRow(file), file.Count(), file.Sequence,
				Literal(file.Scope))
		}),
	})
	return t.Exec(ctx, "INSERT INTO "+rows.deleted+" "+query)
}

// applyValues applies equality deletes on one set of fields, which may have been dropped from the table since.
func (t *icebergTable) applyValues(ctx context.Context, rows *liveRows, deletes []*iceberg.File) error {
	ids := deletes[0].EqualityFieldIDs()
	var names []string
	var tops []int
	var newest int64
	for _, id := range ids {
		path := rows.FieldPath(id)
		if path == nil || duckType(path[len(path)-1].Type) == "" {
			return fault.Inputf("%s deletes rows by the field %d, which no schema of the table has in a form that can be read",
				deletes[0].FilePath(), id)
		}
		names, tops = append(names, fmt.Sprint("field_", id)), append(tops, path[0].ID)
	}
	for _, file := range deletes {
		newest = max(newest, file.Sequence)
		if len(ids) == 0 || slices.ContainsFunc(ids, func(id int) bool { return !file.Footer.Stores(id) }) {
			return fault.Inputf("%s lacks a field by which it is to delete rows", file.FilePath())
		}
	}
	data := slices.DeleteFunc(slices.Clone(rows.Data), func(file *iceberg.File) bool { return file.Sequence >= newest })
	if len(data) == 0 {
		return nil
	}
	if err := t.mirror.Fetch(ctx, data, func(id int) bool { return slices.Contains(tops, id) }); err != nil {
		return err
	}
	selection := func(p projection) ([]string, error) {
		selected := []string{
			rows.rowID(p) + " AS row_id", p.perFile(func(file *iceberg.File) string { return Literal(file.Scope) }) + " AS scope",
			p.perFile(func(file *iceberg.File) string { return fmt.Sprint(file.Sequence) }) + " AS sequence_number",
		}
		for i, id := range ids {
			value, err := p.leaf(rows.FieldPath(id))
			if err != nil {
				return nil, err
			}
			selected = append(selected, value+" AS "+names[i])
		}
		return selected, nil
	}
	dataRows, err := t.union(data, selection)
	if err != nil {
		return err
	}
	deleteRows, err := t.union(deletes, selection)
	if err != nil {
		return err
	}
	return t.Exec(ctx, "INSERT INTO "+rows.deleted+" "+sqlgen.Render(inMemory, "deleted_by_value", struct {
		Rows, Deletes string
		Fields        []string
	}{dataRows, deleteRows, names}))
}
