//go:build unix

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
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// The usual table: a is there twice.
const (
	createEvents = "CREATE TABLE events (event_id text, event_timestamp timestamptz, page text)"
	fillEvents   = `INSERT INTO events (event_id, event_timestamp, page)
		VALUES ('a', '2026-09-07 10:00Z', '/a'), ('b', '2026-09-08 10:00Z', '/b'), ('a', '2026-09-07 10:00Z', '/a')`
	partitionEvents = createEvents + ` PARTITION BY RANGE (event_timestamp);
		CREATE TABLE seventh PARTITION OF events FOR VALUES FROM ('2026-09-07Z') TO ('2026-09-08Z');
		CREATE TABLE eighth PARTITION OF events FOR VALUES FROM ('2026-09-08Z') TO ('2026-09-09Z')`
)

// user runs the program on a database of its own.
type user struct {
	*testing.T
	pgtest.Database
	server *pgtest.Server
	plan   string
}

// Name is the test's, and not the database's.
func (u *user) Name() string { return u.T.Name() }

// onServer runs tests against one server. The password is in the environment, as a plan holds none.
func onServer(t *testing.T, tests map[string]func(u *user)) {
	server := pgtest.Start(t)
	t.Setenv("PGPASSWORD", pgtest.Password)
	for name, test := range tests {
		t.Run(name, func(t *testing.T) {
			test(&user{t, server.NewDatabase(t), server, filepath.Join(t.TempDir(), "plan.json")})
		})
	}
}

// as makes a role, and connects the program as that from now on.
func (u *user) as(grants ...string) string {
	role := "role_" + u.Database.Name
	u.Do(fmt.Sprintf("CREATE ROLE %s LOGIN PASSWORD '%s'", role, pgtest.Password))
	for _, grant := range grants {
		u.Do("GRANT " + grant + " TO " + role)
	}
	u.URL = strings.Replace(u.URL, "//"+pgtest.User, "//"+role, 1)
	return role
}

func (u *user) audit(flags ...string) clitest.Result {
	return clitest.Run(u, append([]string{"audit", u.URL, "--table", "events"}, flags...)...)
}

func (u *user) makePlan(flags ...string) clitest.Result {
	return clitest.Run(u, append([]string{"dedupe", "plan", u.URL, "--table", "events", "--plan-file", u.plan, "--quarantine-table", "q"},
		flags...)...)
}

func (u *user) act(action dedupe.Action) clitest.Result {
	if action == dedupe.ActionValidate {
		return clitest.Run(u, "dedupe", "validate", u.plan)
	}
	return clitest.Run(u, "dedupe", string(action), u.plan, "--yes")
}

func (u *user) planned(setUp ...string) {
	u.Helper()
	u.Do(setUp...)
	u.makePlan().Want(0)
}

func (u *user) applied(setUp ...string) {
	u.Helper()
	u.planned(setUp...)
	u.act(apply).Want(0, "Removed")
}

func (u *user) want(query, want string) {
	u.Helper()
	if got := u.Do(query); got != want {
		u.Fatalf("%s gives %q, want %q", query, got, want)
	}
}

func (u *user) wantKeys(want string) {
	u.Helper()
	u.want("SELECT string_agg(event_id, '' ORDER BY event_id) FROM events", want)
}

const apply, undo, validate, purge = dedupe.ActionApply, dedupe.ActionUndo, dedupe.ActionValidate, dedupe.ActionPurge

func TestCommandLine(t *testing.T) {
	onServer(t, map[string]func(*user){
		"the password is nowhere": func(u *user) {
			u.Setenv("PGPASSWORD", "")
			u.Do(createEvents, fillEvents)
			saved := filepath.Join(u.TempDir(), "audit.json")
			inQuery := strings.Replace(u.URL, ":"+pgtest.Password, "", 1) + "&pass%77ord=" + pgtest.Password
			for _, u.URL = range []string{inQuery, u.URL} {
				u.audit("--save", saved).Want(1, "1 copy", "dedupe plan 'postgres://admin@127.0.0.1:").Without("hunter2")
				u.audit("--table", "nothing").Want(2).Without("hunter2")
				u.makePlan("--format", "markdown").Want(0).Without("hunter2")
				for _, path := range []string{saved, u.plan} {
					if text, _ := os.ReadFile(path); len(text) == 0 || strings.Contains(string(text), "hunter2") {
						u.Fatalf("%s holds %s", path, text)
					}
				}
			}
			u.act(apply).Want(3, "needs a password; put it in PGPASSWORD", "Nothing was changed")
			u.Setenv("PGPASSFILE", clitest.Write(u, "pgpass", "127.0.0.1:*:*:admin:"+pgtest.Password))
			u.act(apply).Want(0)
		},
		"nor in the error of a bad address": func(u *user) {
			host := fmt.Sprintf("@127.0.0.1:%d/", u.server.Port)
			clitest.Run(u, "audit", "postgres://admin:hunter2%40x"+host+"postgres", "--table",
				"t").Want(3, "password authentication failed").Without("hunter2")
			clitest.Run(u, "audit", "postgres://admin:hunter2@127.0.0.1:1/db", "--table", "t",
				"--format", "json").Want(3, "cannot connect", `"failed"`).Without("hunter2")
			clitest.Run(u, "audit", u.server.URL("nowhere"), "--table", "t").Want(2, `"nowhere" does not exist`).Without("hunter2")
			for _, password := range []string{"a@hunter2", "12/hunter2", "12?hunter2", "12?hunter2=x", "hunter2#", "hunter2%zz"} {
				clitest.Run(u, "audit", "postgres://admin:"+password+host+"db").Want(2, "percent-encode").Without("hunter2")
			}
			for _, args := range [][]string{{u.URL}, {"dedupe", "validate", u.URL},
				{"audit", u.URL + "&sslmode=wrong"}, {"audit", "host=h password=hunter2"},
				{"audit", "me:hunter2@db/x"}, {"audit", u.URL + "&password=x&hunter2=y"},
				{"audit", u.URL + "&oauth_client_secret=hunter2"}} {
				clitest.Run(u, args...).Want(2).Without("hunter2")
			}
		},
		"a plan pins what the environment gave": func(u *user) {
			u.Do(createEvents, fillEvents)
			for name, value := range map[string]string{"PGHOST": "127.0.0.1", "PGPORT": fmt.Sprint(u.server.Port), "PGUSER": pgtest.User,
				"PGDATABASE": u.Database.Name} {
				u.Setenv(name, value)
			}
			u.URL = "postgres://"
			u.makePlan().Want(0)
			u.Setenv("PGDATABASE", "postgres")
			u.Setenv("PGPORT", "1")
			u.act(apply).Want(0)
			u.wantKeys("ab")
		},
		"names": func(u *user) {
			u.Do(`CREATE SCHEMA "a.b"; CREATE TABLE "a.b"."It's ""$$"" \" ("ke""y" text, t int, "row_id" int, "select" text)`,
				`INSERT INTO "a.b"."It's ""$$"" \" VALUES ('k', 1, 1, ''), ('k', 1, 1, '')`,
				createEvents, `CREATE TABLE "Events" (LIKE events); CREATE SCHEMA other; CREATE TABLE other.clicks (LIKE events)`)
			u.makePlan("--table", `"a.b"."It's ""$$"" \"`, "--key", `"ke""y"`, "--quarantine-table", `"Q's $$"`).Want(0, "Remove 1 copy")
			u.act(apply).Want(0)
			u.want(`SELECT count(*) FROM "a.b"."Q's $$"`, "1")
			u.act(undo).Want(0)
			u.audit("--table", "Events").Want(2, "could be")
			u.audit("--table", "PUBLIC.EVENTS").Want(0, "empty")
			u.audit("--table", "clicks").Want(2, `Did you mean "other.clicks"?`)
			u.audit("--table", "").Want(2, "name a table with --table", "public.events")
		},
		"the script runs in psql": func(u *user) {
			u.Do(createEvents, fillEvents)
			script := u.makePlan("--format", "sql").Want(0).Stdout
			psql := func() (string, error) {
				output, err := exec.Command(u.server.Program("psql"), "-X", "-d", u.URL, "-v",
					"ON_ERROR_STOP=1", "-f", clitest.Write(u, "repair.sql", script)).CombinedOutput()
				return string(output), err
			}
			for _, change := range [][2]string{
				{"CREATE RULE r AS ON DELETE TO events DO INSTEAD NOTHING", "DROP RULE r ON events"},
				{"ALTER TABLE events ADD more int", "ALTER TABLE events DROP more"},
			} {
				u.Do(change[0])
				if output, err := psql(); err == nil || !strings.Contains(output, "table_unchanged failed") {
					u.Fatalf("after %s: %v: %s", change[0], err, output)
				}
				u.Do(change[1])
			}
			if output, err := psql(); err != nil {
				u.Fatalf("%v: %s", err, output)
			}
			u.wantKeys("ab")
			u.act(validate).Want(0)
			u.act(undo).Want(0)
			u.wantKeys("aab")
		},
		"a reader audits and plans": func(u *user) {
			u.Do(createEvents, fillEvents)
			u.Do("ALTER ROLE " + u.as("SELECT ON events") + " SET default_transaction_read_only = on")
			u.audit().Want(1, "1 copy")
			u.makePlan().Want(0, "This role lacks what the repair needs: DELETE, UPDATE")
			u.act(apply).Want(3, "permission denied", "Nothing was changed")
		},
		"the least privileges repair": func(u *user) {
			u.Do(createEvents, fillEvents)
			u.as("SELECT, INSERT, UPDATE, DELETE ON events", "CREATE ON SCHEMA public")
			u.makePlan().Want(0).Without("WARNING")
			for _, action := range []dedupe.Action{apply, validate, undo, purge} {
				u.act(action).Want(0)
			}
		},
		"a replica is only audited": func(u *user) {
			u.Do(createEvents, fillEvents)
			u.URL = u.server.Replica(u).URL(u.Database.Name)
			u.audit().Want(1, "1 copy", "read replica")
			u.makePlan().Want(4, "connect to the primary")
		},
		"a view is read in its user's zone and date order": func(u *user) {
			u.Do("CREATE TABLE raw (event_id text, at text); INSERT INTO raw VALUES ('a', '09/07/2026 20:00'), ('a', '09/07/2026 20:00')",
				"CREATE VIEW events AS SELECT event_id, at::timestamptz AS event_timestamp FROM raw",
				"ALTER DATABASE "+u.Database.Name+" SET TimeZone = 'America/Los_Angeles'")
			u.audit("--tz", "America/Los_Angeles", "--from", "2026-09-07", "--to", "2026-09-07").Want(1, "1 copy")
			u.audit("--from", "2026-09-08", "--to", "2026-09-08").Want(1, "1 copy")
		},
		"column grants, and hints to libpq": func(u *user) {
			u.Do(createEvents, fillEvents)
			u.as("SELECT (event_id, event_timestamp, page) ON events")
			u.URL += "&keepalives=1&gssencmode=disable"
			u.audit().Want(1, "1 copy")
		},
		"another role's log": func(u *user) {
			u.applied(createEvents, fillEvents)
			role := u.as("ALL ON events")
			u.plan += "2"
			u.makePlan("--quarantine-table", "").Want(3, "GRANT SELECT, INSERT ON SCHEMA.unreplay_log")
			u.Do("GRANT SELECT ON unreplay_log TO " + role)
			u.makePlan("--quarantine-table", "").Want(0, "INSERT on unreplay_log")
		},
		"repairs by id, in a log that another role owns": func(u *user) {
			u.applied(createEvents, fillEvents, "CREATE SCHEMA closed; CREATE TABLE closed.unreplay_log (plan_id text, done_at date)")
			u.as("ALL ON events", "SELECT, INSERT ON unreplay_log", "CREATE ON SCHEMA public")
			u.Do("INSERT INTO events TABLE events")
			u.plan += "2"
			u.makePlan("--quarantine-table", "mine").Want(0)
			u.act(dedupe.ActionApply).Want(0)

			// Only the URL has the password.
			u.Setenv("PGPASSWORD", "")
			list := func(flags ...string) clitest.Result {
				return clitest.Run(u, append([]string{"dedupe", "list", u.URL}, flags...)...).Without(pgtest.Password)
			}
			list().Want(3, "in closed could not be read", "2 rows (16 KiB) in the quarantine public.mine", "public.q is not known")
			repairs := clitest.Decode[repair.Listing](list("--table", "events", "--format", "json").Want(0)).Repairs
			clitest.Run(u, "dedupe", "undo", u.URL, repairs[0].PlanID, "--yes").Want(0, "Put 2 rows back").Without(pgtest.Password)
			u.want("SELECT count(*) FROM events", "4")

			u.Setenv("PGPASSWORD", pgtest.Password)
			clitest.Run(u, append(strings.Fields(strings.ReplaceAll(repairs[0].Next[2].Command, "'", ""))[1:], "--yes")...).Want(0, "Dropped")
		},
		"a table that was replaced is not offered an undo": func(u *user) {
			u.applied(createEvents, fillEvents)
			u.Do("ALTER TABLE events RENAME TO old; CREATE TABLE events AS TABLE old")
			clitest.Run(u, "dedupe", "list", u.URL).Want(0, "has been replaced", "dedupe purge").Without("dedupe undo")
		},
		"an audit cannot write": func(u *user) {
			u.Do("CREATE TABLE marks (n int)",
				"CREATE FUNCTION mark() RETURNS text AS $$ INSERT INTO marks VALUES (1); SELECT 'a' $$ LANGUAGE sql",
				"CREATE VIEW events AS SELECT mark() AS event_id")
			u.audit().Want(3, "read-only")
			u.want("SELECT count(*) FROM marks", "0")
		},
		"a range uses an index and prunes": func(u *user) {
			u.Do(partitionEvents, fillEvents, "CREATE TABLE old PARTITION OF events FOR VALUES FROM ('2020-01-01Z') TO ('2021-01-01Z')",
				"CREATE TABLE long AS SELECT i::text AS event_id, "+
					"timestamptz '2020-01-01Z' + i * interval '20 min' AS event_timestamp FROM generate_series(1, 200000) AS i",
				"CREATE INDEX ON long (event_timestamp); ANALYZE long")
			// Reading the old partition would have to wait for this lock.
			u.server.Connect(u, u.Database.Name).Do("BEGIN; LOCK old")
			u.audit("--from", "2026-09-07", "--to", "2026-09-08", "--tz", "Asia/Tokyo").Want(1, "1 copy")
			u.audit().Want(3, "unreplay gave way")

			scans := func() []string {
				u.Do("SELECT pg_sleep(0.05)")
				return strings.Fields(u.Do("SELECT seq_scan, idx_scan FROM pg_stat_user_tables WHERE relname = 'long'"))
			}
			u.Do("SELECT pg_sleep(1)", "SELECT 1") // This session's own counts are sent at most once a second.
			before := scans()
			u.audit("--table", "long", "--from", "2024-01-01", "--to", "2024-01-02").Want(0, "144 rows")
			after := scans()
			for tries := 0; slices.Equal(before, after) && tries < 600; tries++ {
				after = scans()
			}
			if after[0] != before[0] || after[1] == before[1] {
				u.Errorf("scans of the table and of its index went from %v to %v", before, after)
			}
		},
	})
}
