//go:build unix

package postgres_test

import (
	"context"
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/collect"
	"github.com/unreplay/unreplay/internal/engine"
	"github.com/unreplay/unreplay/internal/engine/postgres"
	"github.com/unreplay/unreplay/internal/repair"
	"github.com/unreplay/unreplay/internal/ui/progress"
)

const (
	doNothing = "CREATE FUNCTION nothing() RETURNS trigger AS $$ BEGIN RETURN NULL; END $$ LANGUAGE plpgsql;"
	numbered  = "ALTER TABLE events ADD id serial; "
)

// Each obstacle is refused by plan, and by apply if it came after the plan.
func TestRefusals(t *testing.T) {
	tests := map[string]func(*user){}
	for name, test := range map[string]struct{ table, obstacle, says string }{
		"a foreign key that is not enforced": {createEvents + "; " + numbered,
			clicks + "; ALTER TABLE events DISABLE TRIGGER ALL", "is not being enforced"},
		"a cascade that sets off a trigger": {createEvents + "; " + numbered,
			clicks + " ON DELETE CASCADE;" + doNothing + "CREATE TRIGGER tidy AFTER DELETE ON clicks EXECUTE FUNCTION nothing()",
			"statement trigger on public.clicks"},
		"a delete trigger": {createEvents,
			doNothing + "CREATE TRIGGER keep BEFORE DELETE ON events FOR EACH ROW EXECUTE FUNCTION nothing()",
			"ALTER TABLE public.events DISABLE TRIGGER keep"},
		"an insert trigger on a partition": {partitionEvents,
			doNothing + "CREATE TRIGGER stamp BEFORE INSERT ON eighth FOR EACH ROW EXECUTE FUNCTION nothing()", "stamp on public.eighth"},
		"a deferred trigger": {createEvents,
			doNothing + "CREATE CONSTRAINT TRIGGER late AFTER DELETE ON events INITIALLY DEFERRED FOR EACH ROW EXECUTE FUNCTION nothing()",
			"the trigger late"},
		"a rule": {createEvents, "CREATE RULE soft AS ON DELETE TO events DO INSTEAD UPDATE " +
			"events SET page = NULL WHERE event_id = old.event_id", "the rule soft"},
		"a child": {createEvents, "CREATE TABLE child (more int) INHERITS (events)", "public.child inherits from it"},
		"a foreign partition": {partitionEvents, `CREATE EXTENSION file_fdw; CREATE SERVER files FOREIGN DATA WRAPPER file_fdw;
			CREATE FOREIGN TABLE far PARTITION OF events DEFAULT SERVER files OPTIONS (filename '/dev/null')`,
			"public.far is a foreign table"},
		"a publication": {createEvents, "CREATE PUBLICATION feed FOR TABLE events",
			"ALTER TABLE public.events REPLICA IDENTITY FULL"},
		"a publication of the root": {partitionEvents, "CREATE PUBLICATION feed FOR TABLE events WITH (publish_via_partition_root)",
			"no replica identity"},
	} {
		tests[name] = func(u *user) {
			u.Do(test.table, fillEvents)
			var flags []string
			if strings.Contains(test.table, numbered) {
				flags = []string{"--delivery-columns", "id"}
			}
			u.makePlan(flags...).Want(0, "Remove 1 copy")
			u.Do(test.obstacle)
			u.act(apply).Want(4, test.says, "Nothing was changed")
			u.makePlan(flags...).Want(4, test.says)
			u.audit(flags...).Want(1, "1 copy")
			u.wantKeys("aab")
		}
	}
	for _, kind := range []string{"VIEW", "MATERIALIZED VIEW"} {
		tests[kind] = func(u *user) {
			u.Do(createEvents, fillEvents, "CREATE "+kind+" shown AS TABLE events")
			u.audit("--table", "shown").Want(1, "1 copy")
			u.makePlan("--table", "shown").Want(4, "repair the table behind it")
		}
	}
	tests["row-level security"] = func(u *user) {
		u.Do(createEvents, fillEvents,
			"ALTER TABLE events ENABLE ROW LEVEL SECURITY; CREATE POLICY some_rows ON events USING (event_id = 'b')")
		u.as("ALL ON events")
		u.audit().Want(3, "row-level security would hide rows").Without("CLEAN")
		u.makePlan().Want(4, "BYPASSRLS")
	}
	tests["a parent's trigger, on a partition that is named"] = func(u *user) {
		u.Do(partitionEvents, fillEvents, doNothing+"CREATE TRIGGER tidy AFTER DELETE ON events FOR EACH ROW EXECUTE FUNCTION nothing()")
		u.makePlan("--table", "seventh").Want(4, "tidy on public.seventh")
	}
	tests["a column with our name"] = func(u *user) {
		u.Do(createEvents, fillEvents, "ALTER TABLE events ADD unreplay_id int")
		u.makePlan().Want(4, "rename that column")
	}
	tests["a long name"] = func(u *user) {
		long := strings.Repeat("e", 63)
		u.Do(createEvents, fillEvents, "ALTER TABLE events RENAME TO "+long)
		u.makePlan("--table", long, "--quarantine-table", long+"_q").Want(4, "63 bytes")
		u.makePlan("--table", long, "--quarantine-table", long).Want(4, "is taken")
		u.makePlan("--table", long, "--quarantine-table", "").Want(0)
		u.act(apply).Want(0)
		u.act(purge).Want(0)
		u.want("SELECT count(*) FROM "+long, "2")
	}
	tests["a trigger on the log"] = func(u *user) {
		u.applied(createEvents, fillEvents)
		u.Do(doNothing + "CREATE TRIGGER drop_it BEFORE INSERT ON unreplay_log FOR EACH ROW EXECUTE FUNCTION nothing()")
		u.act(undo).Want(4, "drop_it on public.unreplay_log")
	}
	for name, test := range map[string]struct{ change, says string }{
		"a narrower type": {"ALTER TABLE events ALTER page TYPE varchar(1) USING left(page, 1)", "page text is gone"},
		"swapped columns": {"ALTER TABLE events RENAME page TO x; ALTER TABLE events RENAME event_id TO page; " +
			"ALTER TABLE events RENAME x TO event_id", "another order"},
		"a unique index":   {"CREATE UNIQUE INDEX ON events (event_id)", "drop that unique index or constraint"},
		"a deferred one":   {"ALTER TABLE events ADD UNIQUE (event_id) INITIALLY DEFERRED", "a constraint forbids it"},
		"a replaced table": {"CREATE TABLE new AS TABLE events; DROP TABLE events; ALTER TABLE new RENAME TO events", "has been replaced"},
	} {
		tests["undo after "+name] = func(u *user) {
			u.applied(createEvents, fillEvents)
			u.Do(test.change)
			u.act(undo).Want(4, test.says)
			u.want("SELECT (SELECT count(*) FROM events), (SELECT count(*) FROM q)", "2 1")
		}
	}
	tests["apply on a replaced table"] = func(u *user) {
		u.planned(createEvents, fillEvents)
		u.Do("DROP TABLE events", createEvents, fillEvents)
		u.act(apply).Want(4, "has been replaced")
		u.act(validate).Want(1, "has not been applied here")
	}
	onServer(t, tests)
}

func TestWhatSurvives(t *testing.T) {
	onServer(t, map[string]func(*user){
		"identity and generated columns": func(u *user) {
			u.Do(createEvents, `ALTER TABLE events ADD gone int, ADD id int GENERATED ALWAYS AS IDENTITY PRIMARY KEY, ADD n serial,
				ADD loud text GENERATED ALWAYS AS (upper(page)) STORED; ALTER TABLE events DROP gone`, fillEvents)
			// The first row now lies last, and is still the one that stays.
			u.Do("UPDATE events SET page = page WHERE id = 1")
			u.makePlan("--delivery-columns", "id,n").Want(0)
			u.act(apply).Want(0)
			u.want("SELECT id, n, loud FROM q", "3 3 /A")
			u.act(undo).Want(0)
			u.want("SELECT id, n, loud FROM events ORDER BY id", "1 1 /A, 2 2 /B, 3 3 /A")
			u.Do("DROP TABLE events") // The quarantine depends on none of its sequences.
		},
		"the definition, and what is harmless in it": func(u *user) {
			u.planned(createEvents, fillEvents, doNothing,
				`CREATE TABLE pages (page text PRIMARY KEY); INSERT INTO pages VALUES ('/a'), ('/b');
				ALTER TABLE events ADD FOREIGN KEY (page) REFERENCES pages; CREATE INDEX ON events (event_id); COMMENT ON TABLE events IS 'kept';
					GRANT SELECT ON events TO PUBLIC;
				CREATE TRIGGER edits BEFORE UPDATE ON events FOR EACH ROW EXECUTE FUNCTION nothing();
				CREATE TRIGGER off BEFORE DELETE ON events FOR EACH ROW EXECUTE FUNCTION nothing(); ALTER TABLE events DISABLE TRIGGER off`)
			const definition = "SELECT oid, relfilenode, relacl, obj_description(oid), " +
				"(SELECT count(*) FROM pg_index WHERE indrelid = c.oid) FROM pg_class AS c WHERE relname = 'events'"
			before := u.Do(definition)
			older := u.server.Connect(u, u.Database.Name)
			older.Do("BEGIN ISOLATION LEVEL REPEATABLE READ; SELECT 1")
			u.act(apply).Want(0)
			u.want(definition, before)
			if rows := older.Do("SELECT count(*) FROM events"); rows != "3" {
				u.Errorf("an older snapshot sees %s rows, want 3", rows)
			}
		},
		"the quarantine is closed to others": func(u *user) {
			url := u.URL
			role := u.as("pg_read_all_data")
			u.URL = url
			u.applied(createEvents, fillEvents,
				"ALTER TABLE events ENABLE ROW LEVEL SECURITY; ALTER DEFAULT PRIVILEGES GRANT ALL ON TABLES TO PUBLIC, "+role)
			u.want("SELECT count(*) FROM pg_class AS c, aclexplode(relacl) AS a WHERE relname = 'q' AND grantee <> relowner", "0")
			u.want("SET ROLE "+role+"; SELECT count(*) FROM q", "0")
		},
		"constraints": func(u *user) {
			u.Do(createEvents, fillEvents, `CREATE FUNCTION tidy(text) RETURNS text AS 'SELECT $1' LANGUAGE sql;
				CREATE FUNCTION ok(text) RETURNS bool AS $$ BEGIN RETURN tidy($1) > ''; END $$ LANGUAGE plpgsql;
					ALTER TABLE events ADD CHECK (ok(page)) NOT VALID`)
			u.makePlan().Want(0, "is NOT VALID")
			u.act(apply).Want(0)
			u.act(undo).Want(0)
		},
		"a publication of all tables": func(u *user) {
			u.Do(createEvents, fillEvents, "ALTER TABLE events REPLICA IDENTITY FULL; CREATE PUBLICATION feed FOR ALL TABLES")
			u.makePlan().Want(0, "a subscriber that keeps one row a key could lose the event",
				"will take in unreplay_log and the quarantine")
			u.act(apply).Want(0)
			u.act(undo).Want(0)
			u.wantKeys("aab")
		},
		"functions that shadow the system's": func(u *user) {
			u.applied(createEvents, fillEvents, "INSERT INTO events VALUES ('b', '2026-09-08 10:00Z', '/other')", `
				CREATE FUNCTION public.md5(text) RETURNS text AS 'SELECT (1 / 0)::text' LANGUAGE sql;
				CREATE FUNCTION public.concat(text, text) RETURNS text AS 'SELECT (1 / 0)::text' LANGUAGE sql;
				CREATE TABLE public.unreplay_before (n int); ALTER DATABASE `+u.Database.Name+` SET search_path = public, pg_catalog`)
			u.wantKeys("abb")
			u.want("SELECT count(*) FROM unreplay_before", "0")
		},
	})
}

// meanwhile runs an action in this process, and calls do as the named step is about to start.
func (u *user) meanwhile(action dedupe.Action, step string, do func()) error {
	file, err := repair.Load(u.plan)
	if err != nil {
		u.Fatal(err)
	}
	_, err = repair.Repairer{Drivers: engine.Drivers{&postgres.Engine{}}}.Run(u.at(step, do), action, file)
	return err
}

func (u *user) at(step string, do func()) context.Context {
	reached := false
	u.Cleanup(func() {
		if !reached {
			u.Errorf("there was no step %q", step)
		}
	})
	return progress.With(u.Context(), func(now string) {
		if strings.HasPrefix(now, step) && !reached {
			reached = true
			do()
		}
	})
}

func TestOtherSessions(t *testing.T) {
	const survivor = " WHERE ctid = '(0,1)'"
	tests := map[string]func(*user){
		"an audit sees one snapshot": func(u *user) {
			u.Do(createEvents, fillEvents)
			db, err := (&postgres.Engine{}).OpenTable(u.Context(), audit.Origin{Source: u.URL, Table: "events"})
			if err != nil {
				u.Fatal(err)
			}
			defer db.Close()
			got, err := collect.Audit(u.at("Compare the rows", func() { u.Do(fillEvents) }), db,
				collect.Request{Input: audit.Input{Rule: audit.Rule{Key: []string{"event_id"}}}})
			if totals := got.Table.Totals; err != nil || totals.Rows != 3 || totals.Copies != 1 {
				u.Errorf("got %+v and %v", totals, err)
			}
		},
		"a copy appended meanwhile is left for validate": func(u *user) {
			u.planned(createEvents, fillEvents)
			if err := u.meanwhile(apply, "Measure the rows after", func() { u.Do("SET lock_timeout = 1", fillEvents) }); err != nil {
				u.Fatal(err)
			}
			u.wantKeys("aaabb")
			u.act(validate).Want(1, "3 copies again")
		},
		"a trigger made after the look": func(u *user) {
			u.planned(createEvents, fillEvents)
			err := u.meanwhile(apply, "Hold off", func() {
				u.Do(doNothing + "CREATE TRIGGER keep BEFORE DELETE ON events FOR EACH ROW EXECUTE FUNCTION nothing()")
			})
			if !strings.Contains(fmt.Sprint(err), "definition has just changed") {
				u.Errorf("got %v", err)
			}
		},
		"a held lock": func(u *user) {
			u.planned(createEvents, fillEvents)
			for _, lock := range []string{"LOCK events IN SHARE MODE", "UPDATE events SET page = page" + survivor} {
				u.Do("BEGIN", lock)
				u.act(apply).Want(3, "unreplay gave way", "Nothing was changed")
				u.Do("ROLLBACK")
			}
			u.act(apply).Want(0)
		},
		"an erasure during undo": func(u *user) {
			u.applied(createEvents, fillEvents)
			if err := u.meanwhile(undo, "Lock the rows",
				func() { u.Do("DELETE FROM events WHERE event_id = 'a'") }); !strings.Contains(fmt.Sprint(err), "gave way") {
				u.Errorf("got %v", err)
			}
			u.wantKeys("b")
		},
	}
	for change, left := range map[string]string{"UPDATE events SET page = '/new'": "/a, /new", "DELETE FROM events": "/a"} {
		tests[change] = func(u *user) {
			u.planned(createEvents, fillEvents)
			if err := u.meanwhile(apply, "Lock them",
				func() { u.Do(change + survivor) }); !strings.Contains(fmt.Sprint(err), "changed some of the rows") {
				u.Errorf("got %v", err)
			}
			u.want("SELECT page FROM events WHERE event_id = 'a' ORDER BY 1", left)
		}
	}
	onServer(t, tests)
}
