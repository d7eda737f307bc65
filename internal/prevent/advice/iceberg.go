package advice

import (
	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/convention"
)

const forIceberg = "Iceberg enforces no key. Load each batch with MERGE INTO and WHEN NOT MATCHED THEN INSERT, " +
	"from one writer at a time. Or record the batch's id in its snapshot's summary, and look for that before you commit a batch again."

// WithoutSQL is how to keep copies out of a source for which prevent writes no SQL.
func WithoutSQL(t audit.Table) string {
	if storeOf(t) == convention.Iceberg {
		return forIceberg
	}
	return forFiles
}
