// Package demo writes the reference incident: a stall of 66 hours, and three days of events stored twice.
package demo

import (
	"context"
	_ "embed"
	"errors"
	"fmt"
	"path/filepath"
	"strings"
	"time"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/fault"
	"github.com/unreplay/unreplay/internal/fileio/safefile"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

// What the demo writes in its folder.
const (
	DatabaseFile = "warehouse.duckdb"
	HistoryFile  = "history.csv"
	Table        = "user_interactions"
)

// The scales at which the demo works. Below MinScale a day has too few rows to show a rhythm.
const (
	MinScale     = 0.0001
	DefaultScale = 0.01
	MaxScale     = 10.0
)

// tableComment is how the demo knows its own database.
const tableComment = "Made-up events, written by unreplay demo."

// otherTables makes the rest of a small warehouse, for a scan to tell the faulty tables from the healthy.
//
//go:embed warehouse.sql
var otherTables string

// Write makes the demo's files in a folder that exists, replacing only those of an earlier demo.
func Write(ctx context.Context, engine duckdb.Engine, folder string, scale float64) error {
	databasePath := filepath.Join(folder, DatabaseFile)
	historyPath := filepath.Join(folder, HistoryFile)
	if err := checkOurs(ctx, engine, databasePath, historyPath); err != nil {
		return err
	}
	draft, err := safefile.NewDraft(databasePath)
	if err != nil {
		return err
	}
	defer draft.Discard()
	all := days(scale)
	if err := writeDatabase(ctx, engine, draft.Path, all); err != nil {
		return err
	}
	if err := safefile.Write(historyPath, history(copies(all))); err != nil {
		return err
	}
	return draft.Replace()
}

func checkOurs(ctx context.Context, engine duckdb.Engine, databasePath, historyPath string) error {
	notOurs := func(path string) error {
		return fault.Inputf("%s exists, and the demo did not make it or it has been added to; "+
			"name another folder, as in: unreplay demo new-folder", path)
	}
	if safefile.Exists(historyPath) && !isOurHistory(historyPath) {
		return notOurs(historyPath)
	}
	if safefile.Exists(databasePath) {
		if ours, err := isOurDatabase(ctx, engine, databasePath); err != nil {
			return err
		} else if !ours {
			return notOurs(databasePath)
		}
	}
	// DuckDB would replay a stray log into the new database.
	if safefile.Exists(databasePath + ".wal") {
		return notOurs(databasePath + ".wal")
	}
	return nil
}

// isOurDatabase reports whether the database holds the demo's tables and nothing but what repairs of it left.
func isOurDatabase(ctx context.Context, engine duckdb.Engine, path string) (bool, error) {
	if !duckdb.IsDatabase(path) {
		return false, nil
	}
	session, err := engine.Connect(ctx)
	if err != nil {
		return false, err
	}
	defer session.Close()
	if _, err := session.Attach(ctx, path, true); err != nil {
		return false, fmt.Errorf("cannot open %s: %w", path, err)
	}
	comments, err := session.Query(ctx, `SELECT DISTINCT table_comment FROM information_schema.tables
		WHERE table_catalog = current_database() AND NOT starts_with(table_name, 'unreplay_')`)
	ours := len(comments) == 1 && comments[0][0] == tableComment
	if err != nil || !ours {
		return false, err
	}
	// Opening it to write folds in the log of a repair that was killed, and fails if anyone has it open.
	if err := session.Exec(ctx, "USE memory", "DETACH warehouse"); err != nil {
		return false, err
	}
	if _, err := session.Attach(ctx, path, false); err != nil {
		return false, fmt.Errorf("cannot open %s: %w", path, err)
	}
	return true, session.Exec(ctx, "CHECKPOINT")
}

func writeDatabase(ctx context.Context, engine duckdb.Engine, path string, all []day) (err error) {
	session, err := engine.Connect(ctx)
	if err != nil {
		return err
	}
	defer func() { err = errors.Join(err, session.Close()) }()
	if _, err := session.Attach(ctx, path, false); err != nil {
		return err
	}
	err = session.Exec(ctx, "BEGIN", "CREATE TABLE "+Table+` (
		event_id VARCHAR, user_id VARCHAR, session_id VARCHAR, event_type VARCHAR,
		event_timestamp TIMESTAMPTZ, page_url VARCHAR, referrer_url VARCHAR)`,
		"COMMENT ON TABLE "+Table+" IS "+duckdb.Literal(tableComment))
	if err != nil {
		return err
	}
	var replay []string
	for i, d := range all {
		progress.Step(ctx, "Write the events of "+d.start.Format("January"))
		inserts := []string{insertDay(d)}
		// The copies land together, as the backlog drains.
		if d.replayed() {
			replay = append(replay, inserts[0])
			if !all[i+1].replayed() {
				inserts = append(inserts, replay...)
			}
		}
		if err := session.Exec(ctx, inserts...); err != nil {
			return err
		}
	}
	progress.Step(ctx, "Write the other tables")
	return session.Exec(ctx, strings.ReplaceAll(otherTables, ":comment", duckdb.Literal(tableComment)), "COMMIT", "CHECKPOINT")
}

// insertDay makes a day's events from the seed alone, so that inserting a day twice gives copies.
// Times rise through the day, and crowd towards its middle.
func insertDay(d day) string {
	return fmt.Sprintf(`INSERT INTO %s
SELECT CAST(CAST(id AS UUID) AS VARCHAR), 'u' || visit %% 250000, 's' || visit %% 1000000007,
  ['page_view', 'page_view', 'page_view', 'click', 'click', 'scroll', 'add_to_cart', 'purchase'][CAST(dice %% 8 AS BIGINT) + 1],
  make_timestamptz(%d + CAST(floor(86400000 * (part + 0.08 * sin(2 * pi() * part))) AS BIGINT) * 1000),
  'https://shop.example/p/' || (dice >> 8) %% 2000,
  ['https://search.example/', 'https://news.example/', 'https://shop.example/', NULL][CAST(visit %% 4 AS BIGINT) + 1]
FROM (
  SELECT md5('%d %s ' || n) AS id, hash(%[2]d + n) AS dice, hash(%[2]d - n // 6) AS visit, (n + 0.5) / %[5]d AS part
  FROM range(%[5]d) AS events(n))`, Table, d.start.UnixMicro(), seed, d.start.Format(time.DateOnly), d.originals)
}
