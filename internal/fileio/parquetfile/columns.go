package parquetfile

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/apache/arrow-go/v18/parquet/file"
)

// batchSize is how many values of a column are held at a time.
const batchSize = 4096

// copyGroups copies each row group that keeps a row, and returns their numbers.
func copyGroups(ctx context.Context, source *file.Reader, writer *file.Writer, dropped []int64) (copied []int, err error) {
	var first int64
	for number := range source.NumRowGroups() {
		group := source.RowGroup(number)
		within, _ := slices.BinarySearch(dropped, first+group.NumRows())
		if int64(within) < group.NumRows() {
			if err := copyGroup(ctx, group, writer, rowFilter{next: first, dropped: dropped[:within]}); err != nil {
				return nil, err
			}
			copied = append(copied, number)
		}
		first += group.NumRows()
		dropped = dropped[within:]
	}
	return copied, nil
}

func copyGroup(ctx context.Context, group *file.RowGroupReader, writer *file.Writer, rows rowFilter) error {
	out, err := writer.AppendRowGroupChecked()
	if err != nil {
		return err
	}
	for i := range group.NumColumns() {
		from, err := group.Column(i)
		if err != nil {
			return err
		}
		to, err := out.NextColumn()
		if err != nil {
			return err
		}
		if err := cmp.Or(copyColumn(from, to, rows), from.Err(), from.Close(), ctx.Err()); err != nil {
			return err
		}
	}
	return out.Close()
}

// rowFilter says of each row in turn whether it stays.
type rowFilter struct {
	next    int64
	dropped []int64
}

func (f *rowFilter) keepsNext() bool {
	drops := len(f.dropped) > 0 && f.dropped[0] == f.next
	if drops {
		f.dropped = f.dropped[1:]
	}
	f.next++
	return !drops
}

func copyColumn(from file.ColumnChunkReader, to file.ColumnChunkWriter, rows rowFilter) error {
	switch from := from.(type) {
	case *file.BooleanColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.BooleanColumnChunkWriter).WriteBatch, rows)
	case *file.Int32ColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.Int32ColumnChunkWriter).WriteBatch, rows)
	case *file.Int64ColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.Int64ColumnChunkWriter).WriteBatch, rows)
	case *file.Int96ColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.Int96ColumnChunkWriter).WriteBatch, rows)
	case *file.Float32ColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.Float32ColumnChunkWriter).WriteBatch, rows)
	case *file.Float64ColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.Float64ColumnChunkWriter).WriteBatch, rows)
	case *file.ByteArrayColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.ByteArrayColumnChunkWriter).WriteBatch, rows)
	case *file.FixedLenByteArrayColumnChunkReader:
		return copyValues(from, from.ReadBatch, to.(*file.FixedLenByteArrayColumnChunkWriter).WriteBatch, rows)
	}
	return fmt.Errorf("column %s has an unknown type", from.Descriptor().Path())
}

// batch is a run of a column. Each entry has a definition and a repetition level, and only those that are not NULL have a value.
type batch[Value any] struct {
	values                   []Value
	definitions, repetitions []int16
}

// copyValues writes whole rows at a time, as a page index requires. A row starts at each repetition level of 0.
func copyValues[Value any](column file.ColumnChunkReader, read func(int64, []Value, []int16, []int16) (int64, int, error),
	write func([]Value, []int16, []int16) (int64, error), rows rowFilter,
) error {
	// The levels that a column does not store stay 0.
	in := batch[Value]{make([]Value, batchSize), make([]int16, batchSize), make([]int16, batchSize)}
	present := column.Descriptor().MaxDefinitionLevel()
	var kept batch[Value]
	var keeps bool
	for column.HasNext() {
		clear(in.values) // A decoder may write into the bytes of a value that is still held.
		entries, _, err := read(batchSize, in.values, in.definitions, in.repetitions)
		if err != nil {
			return err
		}
		if entries == 0 {
			return fmt.Errorf("column %s has a page that holds less than it declares", column.Descriptor().Path())
		}
		values := in.values
		for i := range entries {
			if in.repetitions[i] == 0 {
				keeps = rows.keepsNext()
			}
			if in.repetitions[i] == 0 && len(kept.definitions) >= batchSize {
				if _, err := write(kept.values, kept.definitions, kept.repetitions); err != nil {
					return err
				}
				kept = batch[Value]{kept.values[:0], kept.definitions[:0], kept.repetitions[:0]}
			}
			if keeps {
				kept.definitions = append(kept.definitions, in.definitions[i])
				kept.repetitions = append(kept.repetitions, in.repetitions[i])
			}
			if in.definitions[i] == present {
				if keeps {
					kept.values = append(kept.values, values[0])
				}
				values = values[1:]
			}
		}
	}
	_, err := write(kept.values, kept.definitions, kept.repetitions)
	return err
}
