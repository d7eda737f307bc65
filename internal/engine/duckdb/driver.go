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

// Only the driver*.go files may import the driver, so that the rest of the package builds without cgo.

// CheckLinked explains, in a build without DuckDB, what is missing and how to get it.
func CheckLinked() error { return nil }

func asFailure(err error) (driverFailure, bool) {
	failure, ok := errors.AsType[*driver.Error](err)
	if !ok {
		return driverFailure{}, false
	}
	return driverFailure{failure.Msg, failure.Type == driver.ErrorTypeOutOfMemory, failure.Type == driver.ErrorTypeConstraint}, true
}

// sink is a function of SQL that hands its arguments to Go. Its result means nothing.
type sink struct {
	config  driver.ScalarFuncConfig
	receive func(batch)
}

// registerSink defines a function of a time with or without a zone, and optionally of a hash and a boolean.
func registerSink(conn *sql.Conn, name string, receive func(batch)) error {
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
			overloads = append(overloads, &sink{config, receive})
		}
	}
	return driver.RegisterScalarUDFSet(conn, name, overloads...)
}

func (s *sink) Config() driver.ScalarFuncConfig { return s.config }

func (s *sink) Executor() driver.ScalarFuncExecutor {
	return driver.ScalarFuncExecutor{ChunkContextExecutor: s.execute}
}

// execute reads the vectors in place. The driver only offers their numbers boxed one by one, which takes longer than
// the scan itself, so the handle is taken from its private field. Should that move, no rows arrive and the plain SQL runs.
func (s *sink) execute(_ context.Context, state *driver.ChunkIteratorState) error {
	input := state.GetInputChunk()
	handle := reflect.ValueOf(input).Elem().FieldByName("chunk")
	if !handle.IsValid() || handle.Type() != reflect.TypeFor[mapping.DataChunk]() {
		return nil
	}
	chunk, size := *(*mapping.DataChunk)(unsafe.Pointer(handle.UnsafeAddr())), input.GetSize()
	rows := batch{micros: values[int64](chunk, 0, size)}
	if input.ColumnCount() > 1 {
		rows.hashes, rows.keyless = values[uint64](chunk, 1, size), values[bool](chunk, 2, size)
	}
	if mask := mapping.VectorGetValidity(mapping.DataChunkGetVector(chunk, 0)); mask != nil {
		rows.dated = unsafe.Slice((*uint64)(mask), (size+63)/64)
	}
	s.receive(rows)
	return nil
}

func values[T uint64 | int64 | bool](chunk mapping.DataChunk, column mapping.IdxT, size int) []T {
	return unsafe.Slice((*T)(mapping.VectorGetData(mapping.DataChunkGetVector(chunk, column))), size)
}
