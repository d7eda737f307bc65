//go:build cgo

package duckdb

import (
	"context"
	"database/sql"
	"errors"
	"reflect"
	"unsafe"

	driver "github.com/duckdb/duckdb-go/v2"
	"github.com/duckdb/duckdb-go/v2/mapping"
)

// Only this file and driver_append.go may import the driver, so that the rest of the package builds without cgo.

// CheckLinked explains, in a build without DuckDB, what is missing and how to get it.
func CheckLinked() error { return nil }

func asFailure(err error) (driverFailure, bool) {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return driverFailure{}, false
	}
	return driverFailure{failure.Msg, failure.Type == driver.ErrorTypeOutOfMemory, failure.Type == driver.ErrorTypeConstraint}, true
}

// The driver's public API converts numbers one by one, which takes longer than reading them from a file.
// So DuckDB's handles are taken from these private fields. Each use has a slower way, in case its field has moved.
var chunkField, appenderField = "chunk", "appender"

func privateField[Value any](owner any, name string) (value Value, ok bool) {
	field := reflect.ValueOf(owner).Elem().FieldByName(name)
	if !field.IsValid() || field.Type() != reflect.TypeFor[Value]() {
		return value, false
	}
	return *(*Value)(field.Addr().UnsafePointer()), true
}

// rowFunction is a function of SQL that hands its arguments to Go. Its result means nothing.
type rowFunction struct {
	config  driver.ScalarFuncConfig
	receive func(scannedRows)
}

// registerRowFunction defines a function of a time with or without a zone, and optionally of a hash and a boolean.
func registerRowFunction(conn *sql.Conn, name string, receive func(scannedRows)) error {
	var overloads []driver.ScalarFunc
	for _, time := range []driver.Type{driver.TYPE_TIMESTAMP, driver.TYPE_TIMESTAMP_TZ} {
		var types []driver.TypeInfo
		for _, kind := range []driver.Type{time, driver.TYPE_UBIGINT, driver.TYPE_BOOLEAN, driver.TYPE_UTINYINT} {
			info, err := driver.NewTypeInfo(kind)
			if err != nil {
				return err
			}
			types = append(types, info)
		}
		for _, arguments := range []int{1, 3} {
			config := driver.ScalarFuncConfig{InputTypeInfos: types[:arguments], ResultTypeInfo: types[3], Volatile: true, SpecialNullHandling: true}
			overloads = append(overloads, &rowFunction{config, receive})
		}
	}
	return driver.RegisterScalarUDFSet(conn, name, overloads...)
}

func (f *rowFunction) Config() driver.ScalarFuncConfig { return f.config }

func (f *rowFunction) Executor() driver.ScalarFuncExecutor {
	return driver.ScalarFuncExecutor{ChunkContextExecutor: f.execute}
}

func (f *rowFunction) execute(_ context.Context, state *driver.ChunkIteratorState) error {
	input := state.GetInputChunk()
	chunk, ok := privateField[mapping.DataChunk](input, chunkField)
	if !ok {
		return nil // countRows sees that rows are missing, and the plain SQL runs.
	}
	size := input.GetSize()
	rows := scannedRows{micros: valuesOf[int64](chunk, 0, size)}
	if input.ColumnCount() > 1 {
		rows.hashes = valuesOf[uint64](chunk, 1, size)
		rows.keyless = valuesOf[bool](chunk, 2, size)
	}
	if mask := mapping.VectorGetValidity(mapping.DataChunkGetVector(chunk, 0)); mask != nil {
		rows.dated = unsafe.Slice((*uint64)(mask), (size+63)/64)
	}
	f.receive(rows)
	return nil
}

// valuesOf returns a column's values in place.
func valuesOf[Value uint64 | int64 | bool](chunk mapping.DataChunk, column, size int) []Value {
	return unsafe.Slice((*Value)(mapping.VectorGetData(mapping.DataChunkGetVector(chunk, mapping.IdxT(column)))), size)
}
