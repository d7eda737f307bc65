package duckdb

import (
	"context"
	"fmt"

	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/fault"
)

const (
	streamedTable = "temp.main.unreplay_streamed"
	// rowsInPage is the size of a row group, so that each page reads one.
	rowsInPage = 122_880
)

// Stream implements engine.Streamer. The driver holds a whole result in memory, so this one goes to a table, which can spill to disk.
func (s *Session) Stream(ctx context.Context, query string, each func(engine.Row) error) error {
	if err := s.checkMacros(fault.Input, query); err != nil {
		return err
	}
	create := "CREATE OR REPLACE TEMP TABLE " + streamedTable + " AS " + query
	err := s.Exec(ctx, create)
	if s.reduceMemoryAfter(ctx, err) {
		err = s.Exec(ctx, create)
	}
	if err != nil {
		return err
	}
	count, err := engine.SelectOne[int64](ctx, s, "SELECT COALESCE(MAX(rowid) + 1, 0) FROM "+streamedTable)
	if err != nil {
		return err
	}
	for first := int64(0); first < count; first += rowsInPage {
		rows, err := s.query(ctx, fmt.Sprintf("SELECT * FROM %s WHERE rowid >= %d AND rowid < %d", streamedTable, first, first+rowsInPage))
		if err != nil {
			return err
		}
		if err := engine.EachRow(rows, each); err != nil {
			return err
		}
	}
	return s.Exec(ctx, "DROP TABLE "+streamedTable)
}
