package engine

import "context"

// Streamer is a Reader that can hand over more rows than would fit in memory.
type Streamer interface {
	// Stream runs one SELECT, and stops at the first error that each returns.
	Stream(ctx context.Context, sql string, each func(Row) error) error
}

// Stream hands over a query's rows one by one. They are all held at once only if the reader is no Streamer.
func Stream(ctx context.Context, reader Querier, sql string, each func(Row) error) error {
	if streamer, ok := reader.(Streamer); ok {
		return streamer.Stream(ctx, sql, each)
	}
	rows, err := reader.Query(ctx, sql)
	if err != nil {
		return err
	}
	return EachRow(rows, each)
}

// EachRow stops at the first error.
func EachRow(rows []Row, each func(Row) error) error {
	for _, row := range rows {
		if err := each(row); err != nil {
			return err
		}
	}
	return nil
}
