//go:build cgo

package duckdb

import (
	sqldriver "database/sql/driver"
	"errors"
	"unsafe"

	driver "github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// appendTo calls fill with a function that appends to a table, whole columns at a time if it can.
func appendTo(conn sqldriver.Conn, table string, fill func(appendFunc) error) (err error) {
	appender, err := driver.NewAppenderFromConn(conn, "", table)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, appender.Close()) }()
	handle, ok := privateField[mapping.Appender](appender, appenderField)
	if !ok {
		return fill(func(buffer *columnBuffer) error { return appendRowByRow(appender, buffer) })
	}
	types := make([]mapping.LogicalType, mapping.AppenderColumnCount(handle))
	for i := range types {
		types[i] = mapping.AppenderColumnType(handle, mapping.IdxT(i))
		defer mapping.DestroyLogicalType(&types[i])
	}
	chunk := mapping.CreateDataChunk(types)
	defer mapping.DestroyDataChunk(&chunk)
	capacity := driver.GetDataChunkCapacity()
	return fill(func(buffer *columnBuffer) error {
		for from := 0; from < buffer.rows(); from += capacity {
			fillChunk(chunk, buffer, from, min(from+capacity, buffer.rows()))
			if mapping.AppendDataChunk(handle, chunk) == mapping.StateError {
				failure := mapping.AppenderErrorData(handle)
				defer mapping.DestroyErrorData(&failure)
				return &driver.Error{Type: driver.ErrorType(mapping.ErrorDataErrorType(failure)), Msg: mapping.ErrorDataMessage(failure)}
			}
		}
		return nil
	})
}

func fillChunk(chunk mapping.DataChunk, buffer *columnBuffer, from, to int) {
	mapping.DataChunkReset(chunk)
	mapping.DataChunkSetSize(chunk, mapping.IdxT(to-from))
	for i, numbers := range buffer.numbers {
		copy(valuesOf[uint64](chunk, i, to-from), numbers[from:to])
	}
	for i, spans := range buffer.texts {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(len(buffer.numbers)+i))
		mapping.VectorEnsureValidityWritable(vector)
		valid := unsafe.Slice((*uint64)(mapping.VectorGetValidity(vector)), (to-from+63)/64)
		for row, span := range spans[from:to] {
			if span == null {
				valid[row/64] &^= 1 << (row % 64)
			} else {
				mapping.VectorAssignStringElementLen(vector, mapping.IdxT(row), buffer.bytes[span.start:span.end])
			}
		}
	}
}

func appendRowByRow(appender *driver.Appender, buffer *columnBuffer) error {
	for row := range buffer.rows() {
		values := make([]sqldriver.Value, len(buffer.columns))
		for i, numbers := range buffer.numbers {
			values[i] = numbers[row]
			if buffer.columns[i].Type == "BIGINT" {
				values[i] = int64(numbers[row])
			}
		}
		for i, spans := range buffer.texts {
			if span := spans[row]; span != null {
				values[len(buffer.numbers)+i] = buffer.bytes[span.start:span.end]
			}
		}
		if err := appender.AppendRow(values...); err != nil {
			return err
		}
	}
	return nil
}
