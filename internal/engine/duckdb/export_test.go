//go:build cgo

package duckdb

import "testing"

// HidePrivateFields stands for a driver whose private fields have moved, until the test ends. The test must not be parallel.
func HidePrivateFields(t *testing.T) {
	chunk, appender := chunkField, appenderField
	chunkField, appenderField = "moved", "moved"
	t.Cleanup(func() { chunkField, appenderField = chunk, appender })
}
