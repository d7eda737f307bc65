//go:build unix

package postgres_test

import (
	"fmt"
	"os/exec"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

const clicks = "ALTER TABLE events ADD UNIQUE (id); CREATE TABLE clicks (id int); " +
	"ALTER TABLE clicks ADD FOREIGN KEY (id) REFERENCES events (id)"

func (u *user) liveThrough(flags ...string) {
	u.Helper()
	u.makePlan(flags...).Want(0, "Remove 1 copy")
	u.act(apply).Want(0)
	u.wantKeys("ab")
	u.act(validate).Want(0)
	u.act(undo).Want(0)
	u.wantKeys("aab")
	u.act(purge).Want(0)
}

func addColumns(count int, definition string) string {
	columns := make([]string, count)
	for i := range columns {
		columns[i] = fmt.Sprintf("ADD c%d %s", i, definition)
	}
	return "ALTER TABLE events " + strings.Join(columns, ", ")
}

func TestAwkwardTables(t *testing.T) {
	tests := map[string]func(*user){}
	for name, columns := range map[string]string{
		"as many columns as may be": addColumns(1597, "int DEFAULT 1"),
		"as long a row as may be":   addColumns(1012, "bigint DEFAULT 1"),
		"xml in a composite":        `CREATE TYPE note AS (n int, body xml); ALTER TABLE events ADD note note DEFAULT ROW(1, '<a/>')`,
		"declared xml, deep down": `CREATE DOMAIN doc AS xml; CREATE TYPE note AS (n int, body doc[]);
			ALTER TABLE events ADD notes note[] DEFAULT ARRAY[ROW(1, ARRAY['<?xml version="1.0"?><a/>'::doc])::note]`,
	} {
		tests[name] = func(u *user) {
			u.Do(createEvents, columns, fillEvents)
			u.liveThrough()
		}
	}
	onServer(t, tests)
}

// In each, the rows have the ids 1, 2 and 3, and the last is the copy.
func TestForeignKeys(t *testing.T) {
	tests := map[string]func(*user){}
	const plain = createEvents + "; " + numbered + "ALTER TABLE events ADD UNIQUE (id); "
	for name, test := range map[string]struct{ tables, toSurvivor, toCopy string }{
		"cascade": {plain + "CREATE TABLE clicks (id bigint REFERENCES events (id) ON DELETE CASCADE)",
			"INSERT INTO clicks VALUES (1)", "INSERT INTO clicks VALUES (3)"},
		"set null, deferred": {plain + "CREATE TABLE clicks (id int REFERENCES events (id) ON DELETE SET NULL INITIALLY DEFERRED)",
			"INSERT INTO clicks VALUES (1)", "INSERT INTO clicks VALUES (3)"},
		"to itself": {plain + "ALTER TABLE events ADD parent int REFERENCES events (id) ON DELETE CASCADE",
			"UPDATE events SET parent = 1 WHERE id = 2", "INSERT INTO events (event_id, parent) VALUES ('c', 3)"},
		"to one partition": {partitionEvents + "; " + numbered + `
			ALTER TABLE seventh ADD UNIQUE (id); ALTER TABLE eighth ADD UNIQUE (id);
			CREATE TABLE clicks (id int REFERENCES seventh (id) ON DELETE CASCADE, other int REFERENCES eighth (id))`,
			"UPDATE eighth SET id = 3; INSERT INTO clicks VALUES (1, 3)", "INSERT INTO clicks VALUES (3)"},
		"between partitioned tables": {partitionEvents + "; " + numbered + `ALTER TABLE events ADD UNIQUE (id, event_timestamp);
			CREATE TABLE clicks (id int, at timestamptz, FOREIGN KEY (id, at) REFERENCES events (id, event_timestamp) ON DELETE CASCADE)
			PARTITION BY LIST (id); CREATE TABLE all_clicks PARTITION OF clicks DEFAULT`,
			"INSERT INTO clicks VALUES (1, '2026-09-07 10:00Z')", "INSERT INTO clicks VALUES (3, '2026-09-07 10:00Z')"},
		"by an equality of its own": {createEvents + `; CREATE EXTENSION citext; CREATE SEQUENCE ids;
			ALTER TABLE events ADD id citext UNIQUE DEFAULT 'n' || nextval('ids');
			CREATE TABLE clicks (id citext REFERENCES events (id) ON DELETE CASCADE)`,
			"INSERT INTO clicks VALUES ('N1')", "INSERT INTO clicks VALUES ('N3')"},
	} {
		tests[name] = func(u *user) {
			u.Do(test.tables, fillEvents, test.toSurvivor)
			u.liveThrough("--delivery-columns", "id")

			u.makePlan("--delivery-columns", "id").Want(0)
			err := u.meanwhile(apply, "Lock them", func() { u.Do(test.toCopy) })
			if !strings.Contains(fmt.Sprint(err), "gave way") {
				u.Errorf("with a reference that came after the snapshot, got %v", err)
			}
			u.act(apply).Want(4, "a foreign key now refers")
			u.makePlan("--delivery-columns", "id").Want(4, "refers to 1 of the rows to remove")
			u.want("SELECT count(*) FROM events WHERE event_id = 'a'", "2")
		}
	}
	tests["hidden from the role"] = func(u *user) {
		u.Do(createEvents, numbered, fillEvents, clicks)
		role := u.as("ALL ON events")
		u.makePlan("--delivery-columns", "id").Want(4, "cannot see all its rows")
		u.Do("GRANT SELECT (id) ON clicks TO " + role)
		u.makePlan("--delivery-columns", "id").Want(0)
		u.Do("ALTER TABLE clicks ENABLE ROW LEVEL SECURITY")
		u.makePlan("--delivery-columns", "id").Want(4, "cannot see all its rows")
	}
	tests["made after the script"] = func(u *user) {
		u.Do(createEvents, numbered, fillEvents)
		script := u.makePlan("--delivery-columns", "id", "--format", "sql").Want(0).Stdout
		u.Do(clicks+" ON DELETE CASCADE", "INSERT INTO clicks VALUES (3)")
		u.carelessPsql(script)
		u.wantKeys("aab")
	}
	onServer(t, tests)
}

// carelessPsql runs a script in a client that undoes only the statement that failed, and goes on.
func (u *user) carelessPsql(script string) {
	u.Helper()
	path := clitest.Write(u, "repair.sql", script)
	psql := exec.Command(u.server.Program("psql"), "-X", "-d", u.URL, "-v", "ON_ERROR_ROLLBACK=on", "-f", path)
	output, err := psql.CombinedOutput()
	if err != nil {
		u.Fatalf("%v: %s", err, output)
	}
}

func TestScriptInAClientThatGoesOn(t *testing.T) {
	onServer(t, map[string]func(*user){"each statement fails in turn": func(u *user) {
		u.Do(createEvents, `ALTER TABLE events ADD "$unreplay$" int, ADD found int`,
			"ALTER TABLE events ADD \"it's \"\"a\"\",  b\n-- FROM ( $$ \\\" int", fillEvents)
		script := u.makePlan("--format", "sql").Want(0).Stdout
		statements := strings.Split(script, ";\n")
		for at, statement := range statements {
			changed := append([]string{}, statements...)
			changed[at] = "CALL no_such_procedure()"
			u.carelessPsql(strings.Join(changed, ";\n"))
			if u.Do("SELECT to_regclass('q')") == "" {
				u.wantKeys("aab")
				continue
			}
			if strings.Contains(statement, "unreplay check") || strings.Contains(statement, "LOCK") {
				u.Fatalf("it committed after a failure of %s", statement)
			}
			u.want("SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM q), (SELECT count(*) FROM unreplay_log)", "2 1 2")
			u.Do("INSERT INTO events TABLE q; DROP TABLE q, unreplay_log")
		}
		u.carelessPsql(script)
		u.wantKeys("ab")
	}})
}
