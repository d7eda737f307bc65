package duckdb

// driverFailure is an error that DuckDB itself reported.
type driverFailure struct {
	message                 string
	outOfMemory, constraint bool
}

// batch is the arguments of a sink for some rows. It is DuckDB's own memory, and valid only during the call.
type batch struct {
	micros []int64
	// hashes and keyless are nil if keys are not read.
	hashes  []uint64
	keyless []bool
	// dated has a bit for each row, which is clear where micros is NULL. It may be nil if none is.
	dated []uint64
}

func (b *batch) isDated(row int) bool { return b.dated == nil || b.dated[row/64]>>(row%64)&1 == 1 }
