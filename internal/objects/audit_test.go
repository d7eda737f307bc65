package objects_test

import (
	"database/sql"
	"encoding/json"
	"fmt"
	"net/http"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/unreplay/unreplay/internal/fileio/fileset"
	"github.com/unreplay/unreplay/internal/objects"
	"github.com/unreplay/unreplay/internal/objects/objectstest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// run points both clouds at the server, and fails if a temporary path is shown.
func run(t *testing.T, server objectstest.Server, args ...string) clitest.Result {
	t.Helper()
	server.Setenv(t)
	return clitest.Run(t, append(args, "--endpoint", server.Endpoint)...).Without(filepath.Join(os.TempDir(), "unreplay-"))
}

func testSameRulesAsFolders(t *testing.T, server objectstest.Server) {
	const csv = "event_id,page\na,1\n"
	folder, bucket := t.TempDir(), server.NewBucket(t)
	for name, content := range map[string]string{
		"events/day=1/a.csv": csv, "events/day=2/b.csv": csv, "events/day=2/B.csv": csv, "events/day=2/bare": csv, "events/_SUCCESS": "",
		"events/_temporary/c.csv": csv, "events/.d.csv": csv, "events/notes.txt": "hello", "events/e.avro": "Obj\x01", "events_old/f.csv": csv,
		"mixed/a.csv": csv, "mixed/b.json": "{}", "twins/a.csv": csv, "twins/a.csv.gz": csv, "hose/s-1-2026-01-02-03-04-05-x": `{"a": 1}`,
		"lake/delta/_delta_log/0.json": "{}", "lake/delta/day=1/a.csv": csv, "lake/plain/a.csv": csv,
		"ice/metadata/v1.metadata.json": "{}", "ice/data/a.csv": csv, "hudi/.hoodie/x": "x", "hudi/p/a.csv": csv,
		"sink/_spark_metadata/0": "v1", "sink/a.csv": csv,
	} {
		must(t, os.MkdirAll(filepath.Dir(filepath.Join(folder, name)), 0o700))
		must(t, os.WriteFile(filepath.Join(folder, name), []byte(content), 0o600))
	}
	server.Upload(t, folder, bucket)
	server.Put(t, bucket+"/events/day=3/", nil)
	must(t, os.Mkdir(filepath.Join(folder, "events/day=3"), 0o700))
	for _, source := range []string{
		"", "/events", "/events/", "/events/*/*.csv", "/events/day=2/[bB]*", "/events/day=1/a.csv", "/events/day=1/aa.csv", "/event*/**",
		"/events/_temporary", "/events/e.avro", "/none", "/none/*.csv", "/events/[", "/mixed", "/mixed/*.json", "/twins", "/hose", "/lake",
		"/lake/plain", "/lake/delta/day=1", "/lake/*/day=1/*.csv", "/ice", "/ice/data", "/ice/data/a.csv", "/hudi/p", "/sink/*.csv",
	} {
		describe := func(place fileset.Place, top string) string {
			set, err := place.Expand(top + source)
			tables, tablesErr := place.Tables(top + source)
			found, _ := json.Marshal(set)
			return strings.ReplaceAll(fmt.Sprint(string(found), err, len(tables), tablesErr), top, "TOP")
		}
		stored, onDisk := describe(fileset.In(server.Store.Tree(t.Context())), bucket), describe(fileset.Place{}, folder)
		if stored != onDisk {
			t.Errorf("%q in a store is\n%s\nand on a disk\n%s", source, stored, onDisk)
		}
	}
	if server.Scheme == "gs" { // SeaweedFS keeps keys as paths, and cleans these.
		for _, key := range []string{"odd/a//b.csv", "odd/a/b.csv", "odd/../x.csv", "odd/" + strings.Repeat("n", 900) + ".csv"} {
			server.Put(t, bucket+"/"+key, []byte(csv))
		}
		run(t, server, "audit", bucket+"/odd").Want(1, "2 copies", bucket+"/odd/../x.csv")
	}
}

func openDuckDB(t *testing.T) *sql.DB {
	db, err := sql.Open("duckdb", "?autoinstall_known_extensions=false")
	must(t, err)
	t.Cleanup(func() { _ = db.Close() })
	return db
}

// parquetLake has 40 days of events in a file for each 10, and a payload several times the size of the key and time.
func parquetLake(t *testing.T, db *sql.DB, rows int) (folder string) {
	folder = filepath.Join(t.TempDir(), "events")
	_, err := db.Exec(fmt.Sprintf(`COPY (SELECT md5(i::VARCHAR) AS event_id, sha256(i::VARCHAR) || sha256((-i)::VARCHAR) AS payload,
		{'n': i} AS nested, TIMESTAMP '2026-01-01' + to_seconds(i * %d) AS event_timestamp, i // %d AS part FROM range(%d) AS r(i))
		TO '%s' (FORMAT parquet, PARTITION_BY part, ROW_GROUP_SIZE 2048, COMPRESSION zstd)`, 40*86400/rows, rows/4, rows, folder))
	must(t, err)
	return folder
}

func testBytesFetched(t *testing.T, server objectstest.Server) {
	db, source := openDuckDB(t), server.NewBucket(t)+"/events"
	folder := parquetLake(t, db, 48000)
	server.Upload(t, folder, source)
	var needed, all float64
	must(t, db.QueryRow(`SELECT sum(total_compressed_size) FILTER (path_in_schema LIKE 'event%'), sum(total_compressed_size)
		FROM parquet_metadata('`+folder+`/*/*')`).Scan(&needed, &all))
	var fetched atomic.Int64
	counted := server.Behind(t, func(c objectstest.Call) { fetched.Add(int64(c.Pass())) })
	for _, c := range []struct {
		command string
		most    float64
	}{
		{"audit --key event_id --time-column event_timestamp", 1.5 * needed},
		{"audit --tz America/New_York", 1.5 * needed},
		{"audit duplicates --from 2026-01-25 --to 2026-01-26", 0.3 * needed},
		{"audit --from 2026-01-25 --to 2026-01-26", 0.8 * needed},
		{"init --output -", 1.1 * all},
	} {
		fetched.Store(0)
		args := append(strings.Fields(c.command), "--now", "2026-02-10T00:00:00Z")
		stored := run(t, counted, append(args, source)...).Want(0)
		t.Logf("%s fetched %.2f times the key and time, and %.2f of all", c.command, float64(fetched.Load())/needed, float64(fetched.Load())/all)
		if float64(fetched.Load()) > c.most {
			t.Errorf("%s fetched %d bytes, and may fetch %.0f", c.command, fetched.Load(), c.most)
		}
		if args[0] == "audit" {
			args = append(args, "--format", "json")
			got, want := run(t, server, append(args, source)...).Table(), run(t, server, append(args, folder)...).Table()
			if got.Totals != want.Totals {
				t.Errorf("%s counts %+v, and on a disk %+v\n%s", c.command, got.Totals, want.Totals, stored.Stdout)
			}
		}
	}
	// An object is replaced after its footer was read.
	var footers atomic.Int64
	changing := server.Behind(t, func(c objectstest.Call) {
		if c.Method == http.MethodGet && c.Names("part=1/") && c.Request.Header.Get("Range") != "" && footers.Add(1) == 2 {
			server.Put(t, source+"/part=1/data_0.parquet", server.Get(t, source+"/part=2/data_0.parquet"))
		}
		c.Pass()
	})
	run(t, changing, "audit", source).Want(3, source+"/part=1/data_0.parquet was changed or deleted")
}

// DuckDB must fail on each chunk that is a hole, whichever way it comes to read it.
func testHolesAreLoud(t *testing.T, server objectstest.Server) {
	db, source := openDuckDB(t), server.NewBucket(t)+"/events"
	server.Upload(t, parquetLake(t, db, 48000), source)
	list, err := server.Store.List(t.Context(), source+"/part=0/")
	must(t, err)
	mirror := objects.NewMirror(server.Store, t.TempDir())
	must(t, mirror.FetchChunks(t.Context(), list, func(c objects.Chunk) bool { return c.Column == "event_id" || c.Group != 2 }))
	db.SetMaxOpenConns(1)
	_, err = db.Exec("SET enable_external_file_cache = false")
	must(t, err)
	ask := func(query string) (answer string, err error) {
		return answer, db.QueryRow(fmt.Sprintf(query, "read_parquet('"+mirror.Path(list[0].URL)+"')")).Scan(&answer)
	}
	if _, err := ask("SELECT max(md5(event_id)) FROM %s"); err != nil || !mirror.HasHoles() {
		t.Fatalf("a column that is all there gives %v", err)
	}
	queries := []string{
		"SELECT max(md5(payload)) FROM %s", "SELECT sum(hash(nested.n))::VARCHAR FROM %s", "SELECT sum(hash(event_timestamp))::VARCHAR FROM %s",
		"SELECT payload FROM %s WHERE event_id = md5('5000')", "SELECT event_id FROM %s WHERE nested.n = 5000",
	}
	for _, query := range queries {
		if answer, err := ask(query); err == nil || strings.Contains(err.Error(), "no rows") {
			t.Errorf("%s read a hole, and gave %q, %v", query, answer, err)
		}
	}
	must(t, mirror.FetchWhole(t.Context(), list))
	for _, query := range queries {
		if _, err := ask(query); err != nil {
			t.Errorf("with no holes, %s gives %v", query, err)
		}
	}
}

func testCommands(t *testing.T, server objectstest.Server) {
	db, bucket := openDuckDB(t), server.NewBucket(t)
	source, folder := bucket+"/lake/events", parquetLake(t, db, 1200)
	server.Upload(t, folder, source)
	server.Put(t, source+"/part=1/again.parquet", server.Get(t, source+"/part=1/data_0.parquet"))
	server.Put(t, bucket+"/lake/pages.csv", []byte("event_id,page\na,1\nb,1\na,1\n"))
	server.Put(t, bucket+"/bad/a.parquet", []byte(strings.Repeat("PAR1\x15", 500)))
	t.Chdir(t.TempDir())
	table := run(t, server, "audit", source, "--format", "json", "--ledger", "ledger.json", "--save", "audit.json").Want(1).Table()
	if table.Totals.Copies != 300 || len(table.Files) != 1 || !strings.HasPrefix(table.Files[0].Path, source+"/part=1/") {
		t.Errorf("found %+v in %+v", table.Totals, table.Files)
	}
	run(t, server, "audit", bucket+"/bad").Want(2, bucket+"/bad/a.parquet cannot be read as Parquet")
	run(t, server, "audit", source, "--where", "nested.n < 10 AND payload <> ''").Want(0, "10 rows")
	run(t, server, "audit", source, "--revision-column", "event_timestamp", "--format", "json").Want(1)
	run(t, server, "audit", "missing", source+"/part=[02]/*", "--against", folder).Want(1, "600")
	run(t, server, "audit", "missing", folder, "--against", source).Want(0)
	run(t, server, "scan", bucket+"/lake", "--write-config", "scanned.yaml").Want(1, "events", "pages.csv")
	run(t, server, "audit", "--config", "scanned.yaml").Want(1, "300")
	run(t, server, "dedupe", "plan", source, "--cleaned-file", "x.parquet", "--format", "sql").Want(0, "'"+source+"/part=0/data_0.parquet'")
	for _, c := range [][2]string{{source, "cleaned.parquet"}, {bucket + "/lake/pages.csv", "cleaned.csv"}} {
		run(t, server, "audit", c[0]).Want(1, "--cleaned-file "+c[1])
		run(t, server, "dedupe", "plan", c[0], "--cleaned-file", c[1], "--plan-file", "plan.json").Want(0)
		run(t, server, "dedupe", "apply", "plan.json", "--yes").Want(0)
		run(t, server, "audit", c[1]).Want(0)
		run(t, server, "dedupe", "undo", "plan.json", "--yes").Want(0)
	}
	run(t, server, "dedupe", "plan", source, "--in-place", "--plan-file", "lake.json").Want(0)
	run(t, server, "dedupe", "apply", "lake.json", "--yes").Want(0)
	run(t, server, "scan", bucket+"/lake", "--tables", "events").Want(0)
	run(t, server, "dedupe", "purge", "lake.json", "--yes").Want(0)
	written, err := filepath.Glob("*")
	must(t, err)
	for _, name := range written {
		if content, _ := os.ReadFile(name); strings.Contains(string(content), ".object") || !slices.Contains(written, "ledger.json") {
			t.Errorf("of %v, %s names a copy", written, name)
		}
	}
}
