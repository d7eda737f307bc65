package postgres

import (
	"context"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

// Stream implements engine.Streamer, in the session's snapshot.
func (s *session) Stream(ctx context.Context, sql string, each func(engine.Row) error) error {
	if err := s.takeSnapshot(ctx); err != nil {
		return err
	}
	reading, stop := context.WithCancel(ctx)
	defer stop()
	results := s.conn.Exec(reading, sql)
	for results.NextResult() {
		for rows := results.ResultReader(); rows.NextRow(); {
			if err := each(asRow(rows.Values())); err != nil {
				stop() // Closing would otherwise read all the rest.
				_ = results.Close()
				return err
			}
		}
	}
	return fault.As(fault.Unfinished, explain(ctx, results.Close()))
}

// streamBinary hands over a query's values in the server's binary form, in the session's snapshot. They are valid only during the call.
func (s *session) streamBinary(ctx context.Context, sql string, each func(values [][]byte)) error {
	if err := s.takeSnapshot(ctx); err != nil {
		return err
	}
	const binary = 1
	rows := s.conn.ExecParams(ctx, sql, nil, nil, nil, []int16{binary})
	for rows.NextRow() {
		each(rows.Values())
	}
	_, err := rows.Close()
	return fault.As(fault.Unfinished, explain(ctx, err))
}
