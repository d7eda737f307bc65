package engine

import (
	"context"
	"time"

	"github.com/unreplay/unreplay/internal/sqlgen"
)

// Tracker is a Reader whose catalog knows when its rows were written, and how many there are, for next to nothing.
type Tracker interface {
	// CheckTracked says why it does not know that of this table, as of a view.
	CheckTracked() error
	// Partitions lists them by running CatalogQuery, once. A table that is not partitioned has one, with every number.
	Partitions(ctx context.Context) ([]Partition, error)
	CatalogQuery() string
	// FindBuffered looks for rows that have landed and are in no partition yet, outside the partitions that will be read anyway.
	FindBuffered(ctx context.Context, read sqlgen.Days) (Buffered, error)
}

// Partition is what a catalog says of one.
type Partition struct {
	ID string
	// Numbers are those that Partitioning.Number gives its rows.
	Numbers sqlgen.Days
	// Rows includes copies, and leaves out buffered rows. It is -1 if a query would see another number, as under a row policy.
	Rows int64
	// Modified may not move at a delete.
	Modified time.Time
}

// Buffered is where the rows are that wait for their partition.
type Buffered struct {
	Partitions sqlgen.Days
	// Unfound is how many are known to be elsewhere, where it would cost too much to look.
	Unfound int64
	// Doubt, if set, says why there may be more.
	Doubt string
}

// PartTracker is a Reader that knows when its rows were last written, though only for many at once.
type PartTracker interface {
	// WrittenSince is true of each row written since then, and may be of any other. It returns false if that is not known of this table.
	WrittenSince(since time.Time) (condition string, known bool)
}

// WrittenSince returns false unless the reader is a PartTracker that knows.
func WrittenSince(reader Reader, since time.Time) (string, bool) {
	if tracker, ok := reader.(PartTracker); ok {
		return tracker.WrittenSince(since)
	}
	return "", false
}
