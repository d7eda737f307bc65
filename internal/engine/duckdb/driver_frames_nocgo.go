//go:build !cgo

package duckdb

import sqldriver "database/sql/driver"

func appendFrames(sqldriver.Conn, string, func(func(*frame) error) error) error { return CheckLinked() }
