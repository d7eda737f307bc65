package duckdb

import (
	"context"
	"regexp"

	"github.com/unreplay/unreplay/internal/fault"
)

// decodingFailure matches the kinds of error that DuckDB gives for a page that it cannot read. Few of them name the file.
var decodingFailure = regexp.MustCompile(`(?i)(IO|Invalid|Invalid Input|Not implemented|Serialization|Internal|Out of Range) Error`)

// nameUndecodable reads each file on its own after a statement has failed, and blames the first that cannot be read.
// It does so in a new session, as the failure may have spoiled this one.
func (f *parquetFiles) nameUndecodable(ctx context.Context, failure error) error {
	if ctx.Err() != nil || !decodingFailure.MatchString(failure.Error()) {
		return failure
	}
	probe, err := Engine{MemoryLimit: f.memoryLimit}.Connect(ctx)
	if err != nil {
		return failure
	}
	defer probe.Close()
	for _, file := range f.set.Files {
		_, err := probe.Query(ctx, "SELECT max(hash(COLUMNS(*))) FROM "+f.reader(file.Path))
		if err == nil {
			continue
		}
		if !decodingFailure.MatchString(err.Error()) || systemFailure.MatchString(err.Error()) {
			break
		}
		return fault.Inputf("%s cannot be read as Parquet (%w); write it again, or name the other files with a quoted pattern", file.Name(), err)
	}
	return failure
}

// systemFailure matches the errors that are no fault of a file's content.
var systemFailure = regexp.MustCompile(`Permission denied|No such file|No files found|Input/output error|Too many open files|disk is full`)
