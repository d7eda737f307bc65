//go:build !cgo

package duckdb

import (
	"database/sql"
	"database/sql/driver"
	"errors"

	"github.com/unreplay/unreplay/internal/fault"
)

type notLinked struct{}

func (notLinked) Error() string {
	return "this build has no DuckDB, which files, DuckDB databases and the demo need, as it was made without cgo. " +
		"It can read bq://, postgres:// and clickhouse:// sources. For the rest, install a C and C++ compiler on this machine " +
		"and run this in a clone, with CGO_ENABLED=1 in the environment: go install ."
}

func (notLinked) Unwrap() error { return errors.ErrUnsupported }

// CheckLinked explains, in a build without DuckDB, what is missing and how to get it.
func CheckLinked() error { return fault.As(fault.Input, notLinked{}) }

func asFailure(error) (driverFailure, bool) { return driverFailure{}, false }

func registerRowFunction(*sql.Conn, string, func(scannedRows)) error { return CheckLinked() }

func appendTo(driver.Conn, string, func(appendFunc) error) error { return CheckLinked() }
