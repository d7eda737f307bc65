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
