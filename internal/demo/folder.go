package demo

import (
	"os"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/fault"
)

// MakeFolder makes the folder for Write, unless this build could not fill it.
func MakeFolder(folder string) error {
	if err := duckdb.CheckLinked(); err != nil {
		return err
	}
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return fault.Writing(folder, err)
	}
	return nil
}
