package cmd_test

import (
	"errors"
	"flag"
	"path/filepath"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/warehouse"
)

var (
	firstSeed  = flag.Uint64("first-seed", 1, "the seed of the first generated warehouse")
	warehouses = flag.Uint64("warehouses", 1, "how many warehouses to generate")
	largeRows  = flag.Int("rows", 5000, "about how many rows a large generated table has")
)

// newDatabase runs statements in a new DuckDB database, and returns its path.
func newDatabase(t testing.TB, statements ...string) string {
	t.Helper()
	path := filepath.Join(t.TempDir(), "warehouse.duckdb")
	session, err := duckdb.Engine{}.Connect(t.Context())
	if err != nil {
		t.Fatal(err)
	}
	_, err = session.Attach(t.Context(), path, false)
	if err == nil {
		err = session.Exec(t.Context(), statements...)
	}
	if err := errors.Join(err, session.Close()); err != nil {
		t.Fatal(err)
	}
	return path
}

// generate returns the same tables as a folder and as a database.
func generate(t testing.TB, tables []warehouse.Table) (folder, database string) {
	t.Helper()
	folder = t.TempDir()
	statements, err := warehouse.WriteFolder(folder, "duckdb", tables)
	if err != nil {
		t.Fatal(err)
	}
	return folder, newDatabase(t, statements...)
}

func scan(t testing.TB, source string, flags ...string) audit.Result {
	t.Helper()
	args := append([]string{"scan", source, "--format", "json", "--quiet", "--now", "2026-10-02T00:00:00Z"}, flags...)
	return clitest.Decode[audit.Result](clitest.Run(t, args...))
}

func TestScanOfGeneratedWarehouses(t *testing.T) {
	for _, store := range []string{"database", "folder"} {
		t.Run(store, func(t *testing.T) {
			var score warehouse.Score
			for seed := *firstSeed; seed < *firstSeed+*warehouses; seed++ {
				tables := warehouse.Generate(seed, 30, *largeRows)
				folder, source := generate(t, tables)
				if store == "folder" {
					source = folder
				}
				score.Add(tables, scan(t, source))
			}
			t.Log(score)
			if !score.Passes() {
				t.Fail()
			}
		})
	}
}
