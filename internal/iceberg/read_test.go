package iceberg_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	format "github.com/apache/iceberg-go"
	"github.com/apache/iceberg-go/table/dv"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/internal/iceberg/icebergtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

func (l lake) evolve(fields ...string) {
	l.Update(`{"action": "add-schema", "schema": `+schemaOf(1, fields...)+`}`, `{"action": "set-current-schema", "schema-id": -1}`)
}

func TestColumnsAreReadByTheirIDs(t *testing.T) {
	nested := func(fields ...string) string {
		return `{"type": "list", "element-id": 5, "element-required": false, "element": ` +
			strings.Replace(schemaOf(0, fields...), `"schema-id": 0, `, "", 1) + `}`
	}
	tags := `{"type": "map", "key-id": 9, "key": "string", "value-id": 10, "value-required": false, "value": "%s"}`
	l := lakeOf(t, `"schema": `+schemaOf(0, "1 a string", "2 b string", "3 gone int", "4 items "+nested("6 x int", "7 y string"),
		"8 tags "+fmt.Sprintf(tags, "float")))
	l.add(dataFile(l.Table, "SELECT 'first' AS a, 'second' AS b, 7 AS gone, [{x: 1, y: 'why'}, NULL] AS items, MAP {'k': 0.5::FLOAT} AS tags",
		"{a: 1, b: 2, gone: 3, items: {__duckdb_field_id: 4, element: {__duckdb_field_id: 5, x: 6, y: 7}}, "+
			"tags: {__duckdb_field_id: 8, key: 9, value: 10}}"))
	l.evolve("2 a string", "1 b string", "11 gone int", "4 items "+nested("7 x string", "6 wide long", "12 y string"),
		"8 tags "+fmt.Sprintf(tags, "double"), `13 since "date", "initial-default": "2026-01-02"`)
	l.wantValues("CAST((a, b, gone, items, tags, since) AS VARCHAR)",
		"(second, first, NULL, [{'x': why, 'wide': 1, 'y': NULL}, NULL], {k=0.5}, 2026-01-02)")
}

func TestImportedFilesAreReadByMappingAndPartition(t *testing.T) {
	l := newLake(t, byRegion)
	for _, region := range []any{"eu", "us", nil} {
		file := dataFile(l.Table, "SELECT 'a' AS old_id, TIMESTAMP '2026-09-01' AS event_timestamp", "")
		file.Partition = map[int]any{1000: region}
		l.add(file)
	}
	l.run("audit").Want(2, "has no field ids", "schema.name-mapping.default")
	mapping := `[{"field-id": 1, "names": ["event_id", "old_id"]}, {"field-id": 2, "names": ["event_timestamp"]}]`
	l.Update(fmt.Sprintf(`{"action": "set-properties", "updates": {"schema.name-mapping.default": %q}}`, mapping))
	l.wantRows("a 1", "a 1 eu", "a 1 us")
}

func TestDeletesReachOnlyWhatTheyShould(t *testing.T) {
	l := newLake(t, byRegion)
	first := l.file("a 1 eu", "b 1 eu", "- 1 eu", "c 1 eu")
	l.add(first, l.file("a 1 us", "d 1 us"), l.positionDeletes(first, 1))
	l.add(l.file("a 2 eu"), l.keyDeletes("a", "eu"), l.keyDeletes("-", "eu"))
	l.wantRows("a 1 us", "a 2 eu", "c 1 eu", "d 1 us")

	l.add(first)
	l.wantRows("- 1 eu", "a 1 eu", "a 1 us", "a 2 eu", "b 1 eu", "c 1 eu", "c 1 eu", "d 1 us")

	l.Update(`{"action": "add-spec", "spec": {"spec-id": 1, "fields": []}}`, `{"action": "set-default-spec", "spec-id": -1}`)
	l.add(l.keyDeletes("a", ""))
	l.evolve(eventFields[1:]...)
	l.wantValues("region", "eu", "eu", "eu", "eu", "us")
}

func TestDeletionVectors(t *testing.T) {
	l := newLake(t, formatVersion(3))
	data := l.file("a 1 eu", "a 1 eu", "b 1 eu")
	l.add(data)
	positions := dv.NewRoaringPositionBitmap()
	positions.Set(1)
	blob, err := dv.SerializeDV(positions)
	check(err)
	vector := icebergtest.File{Path: l.NewPath(), Rows: 1, Content: format.EntryContentPosDeletes, Format: format.PuffinFile}
	vector.Describe = func(file *format.DataFileBuilder) {
		file.ReferencedDataFile("file://" + data.Path).ContentOffset(4).ContentSizeInBytes(int64(len(blob)))
	}
	check(os.WriteFile(vector.Path, append([]byte("PFA1"), blob...), 0o600))
	l.add(vector)
	l.wantRows("a 1 eu", "b 1 eu")
}

func TestWhatCannotBeReadIsNamed(t *testing.T) {
	for want, spoil := range map[string]func(lake, *icebergtest.File){
		"is ORC": func(_ lake, f *icebergtest.File) { f.Format = format.OrcFile },
		"is encrypted": func(_ lake, f *icebergtest.File) {
			f.Describe = func(b *format.DataFileBuilder) { b.KeyMetadata([]byte("k")) }
		},
		"has 1 rows and its manifest says 2": func(_ lake, f *icebergtest.File) { f.Rows = 2 },
		"has the type variant":               func(l lake, _ *icebergtest.File) { l.evolve(append(eventFields[:3:3], "4 v variant")...) },
		"holds region as string":             func(l lake, _ *icebergtest.File) { l.evolve(append(eventFields[:2:2], "3 region int")...) },
	} {
		l := newLake(t)
		file := l.file("a 1 eu")
		spoil(l, &file)
		l.add(file)
		l.run("audit").Want(2, want)
	}
	l := newLake(t)
	l.Update(`{"action": "upgrade-format-version", "format-version": 4}`)
	l.run("audit").Want(2, "format-version 4")
}

func TestFilesOutsideTheRangeAreNotRead(t *testing.T) {
	l := newLake(t)
	// Its bounds claim other days than its rows have, so any count of it would show.
	far := l.file("a 20 eu")
	far.Describe = l.file("a 30 eu").Describe
	l.add(l.file("a 20 eu", "b 21 eu"), far)
	table := l.run("audit duplicates", "--from", "2026-09-20", "--to", "2026-09-21", "--tz", "Asia/Tokyo", "--format", "json").Want(0).Table()
	same(t, "the rows", table.Totals.Rows, 2)
}

func TestCommitsAreTheCause(t *testing.T) {
	l := newLake(t)
	at := func(day int) time.Time { return time.Date(2026, time.September, day, 12, 0, 0, 0, time.UTC) }
	commit := func(day int, summary map[string]string, files ...icebergtest.File) string {
		return fmt.Sprint(l.Commit(icebergtest.Change{Files: files, At: at(day), Summary: summary}))
	}
	twice := l.file("c 5 eu", "d 5 eu", "e 5 eu")
	first := commit(6, nil, l.file("a 1 eu", "b 1 eu"), twice, l.file("z 9 eu"))
	replay := commit(10, map[string]string{"flink.job-id": "f00d", "flink.max-committed-checkpoint-id": "7", "password": "hunter2"},
		l.file("a 1 eu", "b 1 eu"))
	again := commit(12, nil, twice)

	table := l.audit()
	same(t, "the causes", []audit.CauseKind{table.Incidents[0].Cause.Kind, table.Incidents[1].Cause.Kind}, "[commit registered_twice]")
	same(t, "when the copies landed", table.Incidents[0].FirstArrival.UTC(), at(10))
	same(t, "the commits",
		[]any{table.Commits[0].SnapshotID, table.Commits[0].RegisteredTwice, table.Commits[1].SnapshotID, table.Commits[1].Repeats},
		[]any{again, []string{"file://" + twice.Path}, replay, first})
	for _, format := range []string{"table", "markdown"} {
		l.run("audit", "--format", format).Want(1, replay, "Flink job f00d, checkpoint 7", "that the table had already").Without("hunter2")
	}
	same(t, "the copies since", l.audit("--changed-since", "2026-09-11", "--now", "2026-09-13").Totals.Copies, 3)

	l.Update(`{"action": "remove-snapshots", "snapshot-ids": [` + first + `, ` + replay + `]}`)
	incident := l.audit().Incidents[0]
	same(t, "what is claimed of an expired commit", []any{incident.Cause.Kind, incident.FirstArrival.IsZero()}, "[unknown true]")
	l.Commit(icebergtest.Change{Files: []icebergtest.File{l.file("a 1 eu", "a 1 eu")}, Replaces: true,
		Summary: map[string]string{"operation": "replace"}})
	l.run("audit").Want(1, "Cause unknown", "an earlier commit may have brought those")
}

func TestFolderLeadsToItsMetadataFile(t *testing.T) {
	l := newLake(t)
	l.add(l.file("a 1 eu", "a 1 eu"))
	_, file := l.Metadata()
	clitest.Run(t, "audit", l.Folder()).Want(2, "unreplay audit "+file)
	clitest.Run(t, "audit", file).Want(1, "1 copy", "may have a newer one")
	clitest.Run(t, "dedupe", "plan", file, "--plan-file", l.plan).Want(4, "only a REST catalog", "MERGE INTO")
	clitest.Run(t, "audit", clitest.Write(t, "orders.metadata.json", `{"event_id": "a"}`)).Want(0)
}

func TestOtherCommands(t *testing.T) {
	l := newLake(t)
	l.add(l.file("a 1 eu", "a 1 eu", "b 2 eu"))
	keyed := `{"schema": {"type": "struct", "identifier-field-ids": [1],
		"fields": [{"id": 1, "name": "code", "required": true, "type": "string"}]}}`
	for _, name := range [][]string{{"db", "a.b"}, {"db", "c d"}, {"db", "inner", "e"}, {"x", "f"}, {"y", "g"}} {
		table := l.catalog.Create(keyed, name...)
		table.Commit(icebergtest.Change{Files: []icebergtest.File{dataFile(table, "SELECT 'k' AS code FROM range(2)", "{code: 1}")}})
	}
	scan := func(source string) (found []string) {
		for _, table := range clitest.Decode[audit.Result](clitest.Run(t, "scan", source, "--format", "json").Want(1)).Tables {
			if table.Table != "db.events" {
				same(t, "the key of "+table.Table, []any{table.Inferred.Confidence, table.Key, table.Totals.Copies}, "[declared [code] 1]")
			}
			found = append(found, table.Table)
		}
		return found
	}
	same(t, "the catalog", scan(l.catalog.Source()+"/"+icebergtest.Prefix), `[db."a.b" db.c d db.events db.inner.e x.f y.g]`)
	same(t, "a namespace", scan(l.catalog.Source()+"?namespace=db.inner"), "[db.inner.e]")
	clitest.Run(t, "audit", l.catalog.Source(), "--table", "db.event").Want(2, `Did you mean "db.events"`)

	folder := t.TempDir()
	config := filepath.Join(folder, "unreplay.yaml")
	l.run("init", "--output", config).Want(0)
	for _, state := range []string{"new", "open"} {
		table := clitest.Run(t, "audit", "--config", config, "--ledger", filepath.Join(folder, "ledger.json"), "--format", "json").Want(1).Table()
		same(t, "the finding's state", table.Findings[0].State, state)
	}
	l.run("audit missing", "--against", clitest.Write(t, "sent.csv",
		"event_id,event_timestamp\na,2026-09-01\nb,2026-09-02\nc,2026-09-02\n")).Want(1, "1 key is missing")
	l.run("prevent").Want(0, "MERGE INTO")
	l.run("prevent", "--as", "view").Want(2, "leave out --as")
}

func TestLogin(t *testing.T) {
	l := newLake(t)
	l.catalog.NeedsToken.Store(true)
	l.run("audit").Want(3, "401", "UNREPLAY_ICEBERG_TOKEN")
	t.Setenv("UNREPLAY_ICEBERG_CREDENTIAL", "client:mistyped")
	l.run("audit").Want(3, "the token service answered 401").Without("mistyped")
	t.Setenv("UNREPLAY_ICEBERG_CREDENTIAL", icebergtest.Credential)
	l.makePlan().Want(0)
	if plan, err := os.ReadFile(l.plan); err != nil || strings.Contains(string(plan), "the-") {
		t.Fatalf("the plan holds a secret, or cannot be read: %v", err)
	}
	t.Setenv("UNREPLAY_ICEBERG_TOKEN", "mistyped")
	l.run("audit").Want(3, "401").Without("mistyped")
	for _, source := range []string{strings.Replace(l.catalog.Source(), "//", "//me:mistyped@", 1), l.catalog.Source() + "?token=mistyped"} {
		clitest.Run(t, "audit", source, "--table", "db.events").Want(2, "takes no login").Without("mistyped")
	}
}
