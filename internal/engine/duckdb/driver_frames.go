//go:build cgo

package duckdb

import (
	sqldriver "database/sql/driver"
	"errors"
	"reflect"
	"unsafe"

	driver "github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// appendFrames calls fill with a function that appends a frame to a table.
//
// The driver's appender boxes and converts each value, which takes longer than reading it from a file.
// So vectors are filled here, and given to the handle in the appender's private field.
func appendFrames(conn sqldriver.Conn, table string, fill func(add func(*frame) error) error) (err error) {
	appender, err := driver.NewAppenderFromConn(conn, "", table)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, appender.Close()) }()
	field := reflect.ValueOf(appender).Elem().FieldByName("appender")
	if !field.IsValid() || field.Type() != reflect.TypeFor[mapping.Appender]() {
		return errors.New("this build's DuckDB driver is not the one that go.mod names")
	}
	handle := mapping.Appender{Ptr: field.FieldByName("Ptr").UnsafePointer()}
	types := make([]mapping.LogicalType, mapping.AppenderColumnCount(handle))
	for i := range types {
		types[i] = mapping.AppenderColumnType(handle, mapping.IdxT(i))
		defer mapping.DestroyLogicalType(&types[i])
	}
	chunk, capacity := mapping.CreateDataChunk(types), driver.GetDataChunkCapacity()
	defer mapping.DestroyDataChunk(&chunk)
	return fill(func(f *frame) error {
		for from := 0; from < f.rows(); from += capacity {
			fillChunk(chunk, f, from, min(from+capacity, f.rows()))
			if mapping.AppendDataChunk(handle, chunk) == mapping.StateError {
				failure := mapping.AppenderErrorData(handle)
				defer mapping.DestroyErrorData(&failure)
				return &driver.Error{Type: driver.ErrorType(mapping.ErrorDataErrorType(failure)), Msg: mapping.ErrorDataMessage(failure)}
			}
		}
		return nil
	})
}

func fillChunk(chunk mapping.DataChunk, f *frame, from, to int) {
	mapping.DataChunkReset(chunk)
	mapping.DataChunkSetSize(chunk, mapping.IdxT(to-from))
	for i, numbers := range f.numbers {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(i))
		copy(unsafe.Slice((*uint64)(mapping.VectorGetData(vector)), to-from), numbers[from:to])
	}
	for i, spans := range f.texts {
		vector := mapping.DataChunkGetVector(chunk, mapping.IdxT(len(f.numbers)+i))
		mapping.VectorEnsureValidityWritable(vector)
		valid := unsafe.Slice((*uint64)(mapping.VectorGetValidity(vector)), (to-from+63)/64)
		for row, span := range spans[from:to] {
			if span == null {
				valid[row/64] &^= 1 << (row % 64)
			} else {
				mapping.VectorAssignStringElementLen(vector, mapping.IdxT(row), f.bytes[span.start:span.end])
			}
		}
	}
}
