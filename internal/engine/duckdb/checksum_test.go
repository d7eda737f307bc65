package duckdb_test

import (
	"crypto/md5"
	"database/sql"
	"encoding/binary"
	"fmt"
	"path/filepath"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
)

// Saved plans hold checksums, and undo compares them. If a new DuckDB spells one of these values
// differently, old plans need the old spelling.
func TestChecksumIsPinned(t *testing.T) {
	path := filepath.Join(t.TempDir(), "w.duckdb")
	withDatabase(t, path, func(db *sql.DB) {
		_, err := db.Exec(`CREATE TABLE t AS SELECT 'a"B' COLLATE NOCASE, NULL::INT, '', 0.1::DOUBLE + 0.2, 1.50,
			TIMESTAMPTZ '2026-09-07 10:00:00.5+02',
			INTERVAL 30 DAY, '\x00a'::BLOB, ['a, b', NULL], {x: 1, y: 'z'}, MAP {'k': 1}`)
		check(t, err)
	})
	db, err := duckdb.Databases{}.OpenTable(t.Context(), audit.Origin{Source: path, Table: "t"})
	check(t, err)
	defer db.Close()
	stored, err := engine.SelectOne[struct{ _, Checksum string }](t.Context(), db, db.Table().Checksum())
	check(t, err)

	sum := md5.Sum([]byte(`3:a"B:0:19:0.300000000000000044:1.5024:2026-09-07 08:00:00.5+00` +
		`7:30 days5:\x00a14:['a, b', NULL]16:{'x': 1, 'y': z}5:{k=1}`))
	if want := fmt.Sprint(binary.LittleEndian.Uint64(sum[8:])); stored.Checksum != want {
		t.Errorf("got %s, want %s", stored.Checksum, want)
	}
}
