//go:build unix && heavy

package postgres_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
	"github.com/unreplay/unreplay/internal/testkit/testenv"
)

// shell runs a command in a dbt project, on the user's database and with no telemetry.
func (u *user) shell(project, command string) {
	u.Helper()
	shell := exec.CommandContext(u.Context(), "sh", "-c", command)
	shell.Dir = project
	shell.Env = []string{
		"PATH=" + filepath.Join(os.Getenv("UNREPLAY_DBT"), "bin") + ":" + os.Getenv("PATH"), "HOME=" + project,
		"DO_NOT_TRACK=1", "DBT_SEND_ANONYMOUS_USAGE_STATS=false", "DBT_VERSION_CHECK=false",
		fmt.Sprint("PGPORT=", u.server.Port), "PGUSER=" + pgtest.User, "PGPASSWORD=" + pgtest.Password, "PGDATABASE=" + u.Database.Name,
	}
	if output, err := shell.CombinedOutput(); err != nil {
		u.Fatalf("%s: %v\n%s", command, err, output)
	}
}

// buildProject builds all of testdata/dbt on the events, with the views that lie under, between and over its models.
func (u *user) buildProject(project string) {
	u.Do(`CREATE MATERIALIZED VIEW "Page Counts" AS SELECT page, count(*) AS events FROM events GROUP BY page`,
		"CREATE TABLE others AS SELECT 1 AS n", "CREATE VIEW busy_days AS SELECT 1")
	u.shell(project, "dbt build --exclude-resource-type test")
	u.Do("DROP VIEW busy_days", "CREATE VIEW busy_days AS SELECT * FROM marts.daily WHERE events > 12",
		"CREATE MATERIALIZED VIEW top_page AS SELECT max(events) FROM marts.pages",
		"CREATE MATERIALIZED VIEW both_sums AS SELECT * FROM marts.total, top_page",
		"TRUNCATE marts.busy", "INSERT INTO marts.busy SELECT count(*) FROM busy_days")
}

func (u *user) contents(names ...string) map[string]string {
	contents := map[string]string{}
	for _, name := range names {
		contents[name] = u.Do("SELECT t::text FROM " + name + " AS t ORDER BY 1")
	}
	return contents
}

func TestHeavyDbtProjectEqualsABuildFromCleanData(t *testing.T) {
	if os.Getenv("UNREPLAY_DBT") == "" {
		testenv.Skip(t, "this test needs dbt: run .ci/dbt FOLDER, and set UNREPLAY_DBT to that folder")
	}
	onServer(t, map[string]func(*user){"replay and repair": func(u *user) {
		project := filepath.Join(u.TempDir(), "shop")
		if err := os.CopyFS(project, os.DirFS("testdata/dbt")); err != nil {
			u.Fatal(err)
		}
		const fill = `INSERT INTO events SELECT 'e' || n, '2026-09-06Z'::timestamptz + n * interval '2 hours', '/' || n % 3
			FROM generate_series(0, 59) AS n`
		mended := []string{`"Page Counts"`, "busy_days", "top_page", "both_sums",
			"marts.staged", "marts.daily", "marts.total", "marts.peak", "marts.pages", "marts.busy"}
		// Both builds are in one database, as dbt parses the whole project again for another.
		u.Do(createEvents, fill)
		u.buildProject(project)
		want := u.contents(mended...)
		u.Do("DROP SCHEMA marts, public CASCADE", "CREATE SCHEMA public")

		u.Do(createEvents, fill, "INSERT INTO events SELECT * FROM events WHERE event_timestamp BETWEEN '2026-09-07Z' AND '2026-09-08 12:00Z'")
		u.buildProject(project)
		u.Do("DELETE FROM others") // Only the archive has its row now.
		for name, rows := range u.contents(mended...) {
			if rows == want[name] {
				u.Fatalf("the replay did not reach %s", name)
			}
		}
		untouched := u.contents("marts.daily_history", "marts.kept", "marts.archive")

		manifest := filepath.Join(project, "target", "manifest.json")
		u.Log(u.audit("--dbt", manifest).Want(1, "daily_history: A snapshot", "Tell Finance team").Stdout)
		dependents := clitest.Decode[dedupe.Plan](u.makePlan("--dbt", manifest, "--format", "json").Want(0)).Audit.Downstream
		u.act(dedupe.ActionApply).Want(0, "is not right yet")
		var ran []string
		for _, d := range dependents {
			u.Logf("%+v", d)
			switch {
			case d.Action == "refresh":
				u.Do(d.Command)
			case d.Action == "rebuild" && !slices.Contains(ran, d.Command):
				ran = append(ran, d.Command)
				u.shell(project, d.Command)
			}
		}

		for name, rows := range untouched {
			want[name] = rows
		}
		for name, rows := range want {
			if got := u.contents(name)[name]; got != rows {
				u.Errorf("after %s\n%s has %.300s\nwant %.300s", strings.Join(ran, "\n"), name, got, rows)
			}
		}
	}})
}
