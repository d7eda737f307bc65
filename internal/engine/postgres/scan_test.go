//go:build unix

package postgres_test

import (
	"context"
	"io"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"
	"time"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/cmd"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/warehouse"
)

func (u *user) scan(flags ...string) clitest.Result {
	return clitest.Run(u, append([]string{"scan", u.URL, "--format", "json", "--quiet"}, flags...)...)
}

func (u *user) wantStatuses(ran clitest.Result, want map[string]audit.Status) {
	u.Helper()
	got := map[string]audit.Status{}
	for _, table := range clitest.Decode[audit.Result](ran).Tables {
		got[table.Name] = table.Status
	}
	if !reflect.DeepEqual(got, want) {
		u.Errorf("got %v, want %v", got, want)
	}
}

func TestScan(t *testing.T) {
	onServer(t, map[string]func(*user){
		"a generated warehouse": func(u *user) {
			tables := warehouse.Generate(4, 30, 3500)
			for _, table := range tables {
				var rows strings.Builder
				if err := table.WriteCSV(&rows); err != nil {
					u.Fatal(err)
				}
				u.Do(table.Create("postgres"))
				load := `COPY "` + table.Name + `" FROM STDIN (FORMAT csv, HEADER)`
				if _, err := u.PgConn().CopyFrom(u.Context(), strings.NewReader(rows.String()), load); err != nil {
					u.Fatal(err)
				}
			}
			var score warehouse.Score
			score.Add(tables, clitest.Decode[audit.Result](u.scan()))
			u.Log(score)
			if !score.Passes() {
				u.Fail()
			}
		},
		"tables that inherit and add columns are not compared with each other": func(u *user) {
			u.Do(`CREATE TABLE documents (event_id text); CREATE TABLE invoices (due int) INHERITS (documents);
				CREATE TABLE refunds (reason text) INHERITS (documents); INSERT INTO invoices VALUES ('a', 30); INSERT INTO refunds
					VALUES ('a', 'late')`)
			u.wantStatuses(u.scan("--tables", "documents,invoices,refunds").Want(0), map[string]audit.Status{
				"public.documents": audit.StatusUnchecked, "public.invoices": audit.StatusClean, "public.refunds": audit.StatusClean,
			})
		},
		"partitions count under their parent, and our own tables not at all": func(u *user) {
			u.Do(partitionEvents, fillEvents, "CREATE VIEW seen AS TABLE events")
			u.wantStatuses(u.scan().Want(1), map[string]audit.Status{"public.events": audit.StatusFindings})
			u.makePlan().Want(0)
			u.act(dedupe.ActionApply).Want(0)
			u.wantStatuses(u.scan().Want(0), map[string]audit.Status{"public.events": audit.StatusClean})
			u.act(dedupe.ActionUndo).Want(0)
			u.Do("DROP TABLE q", "CREATE TABLE q AS TABLE events")
			u.wantStatuses(u.scan(), map[string]audit.Status{"public.events": audit.StatusFindings, "public.q": audit.StatusFindings})
		},
		"a locked or forbidden table stops no other": func(u *user) {
			u.Do(createEvents, fillEvents, "CREATE TABLE busy AS TABLE events", "CREATE TABLE closed AS TABLE events")
			u.as("SELECT ON events, busy")
			u.Do("BEGIN", "LOCK TABLE busy")
			u.wantStatuses(u.scan().Want(3, "another session holds a lock", "permission denied"), map[string]audit.Status{
				"public.busy": audit.StatusFailed, "public.closed": audit.StatusFailed, "public.events": audit.StatusFindings,
			})
		},
		"an interrupt prints what is done": func(u *user) {
			u.Do(createEvents, fillEvents, "CREATE TABLE held_1 AS TABLE events", "CREATE TABLE held_2 AS TABLE events")
			u.Do("BEGIN", "LOCK TABLE held_1, held_2")
			ctx, interrupt := context.WithCancel(u.Context())
			var output strings.Builder
			exit := make(chan int)
			go func() { exit <- cmd.Run(ctx, []string{"scan", u.URL, "--quiet"}, nil, &output, io.Discard) }()
			// Two tables are read at a time, so the first is done once both of the others wait.
			for u.Do("SELECT count(*) FROM pg_locks WHERE NOT granted") != "2" {
				select {
				case code := <-exit:
					u.Fatalf("exit code %d before the interrupt", code)
				case <-time.After(10 * time.Millisecond):
				}
			}
			interrupt()
			if code := <-exit; code != 130 || !strings.Contains(output.String(), "1 with copies (1 in all) and 2 unchecked") {
				u.Errorf("exit code %d:\n%s", code, &output)
			}
		},
		"a written configuration has the connection once, and no password": func(u *user) {
			u.Do(createEvents, fillEvents, "CREATE TABLE more AS TABLE events")
			if !strings.Contains(u.URL, pgtest.Password) {
				u.Fatal("the source has no password to leak")
			}
			config := filepath.Join(u.TempDir(), "unreplay.yaml")
			u.scan("--write-config", config).Want(1).Without(pgtest.Password)
			text, err := os.ReadFile(config)
			if err != nil || strings.Contains(string(text), pgtest.Password) || strings.Count(string(text), "postgres://") != 1 {
				u.Fatalf("got error %v and:\n%s", err, text)
			}
			clitest.Run(u, "audit", "--config", config).Want(1, "2 with copies (2 in all)")
		},
		"a condition only reads": func(u *user) {
			u.Do(createEvents, fillEvents, "CREATE FUNCTION wipe() RETURNS bool LANGUAGE sql AS 'DELETE FROM public.events; SELECT true'")
			u.audit("--where", "page = '/b'").Want(0, "1 row")
			u.audit("--where", "public.wipe()").Want(3, "read-only")
			u.audit().Want(1, "1 copy in 3 rows")
		},
	})
}
