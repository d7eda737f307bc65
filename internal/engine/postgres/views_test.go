//go:build unix

package postgres_test

import (
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/audit"
	"github.com/unreplay/unreplay/dedupe"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// wantDownstream audits the events, and compares the name and the action of each dependent.
func (u *user) wantDownstream(want string, flags ...string) []audit.Dependent {
	u.Helper()
	table := u.audit(append(flags, "--format", "json")...).Want(1).Table()
	var got []string
	for _, d := range table.Downstream {
		got = append(got, d.Name+" "+d.Action)
	}
	if strings.Join(got, ", ") != want {
		u.Fatalf("got %q, want %s; unseen: %s", got, want, table.DownstreamUnseen)
	}
	return table.Downstream
}

// withModel makes the table daily, and returns the flags for a manifest in which it is a model of the events.
func (u *user) withModel() []string {
	u.Do(createEvents, fillEvents, "CREATE TABLE daily AS SELECT page, count(*) AS n FROM events GROUP BY 1")
	return []string{"--dbt", clitest.Write(u, "manifest.json", `{
		"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json", "adapter_type": "postgres"},
		"sources": {"s": {"unique_id": "source.s", "resource_type": "source", "source_name": "app", "schema": "public", "name": "events"}},
		"nodes": {"m": {"unique_id": "model.m", "resource_type": "model", "schema": "public", "name": "daily",
			"config": {"materialized": "incremental"}, "depends_on": {"nodes": ["source.s"]}}}}`)}
}

func TestDownstream(t *testing.T) {
	onServer(t, map[string]func(*user){
		"the refreshes run in their order": func(u *user) {
			const odd = `"a b"."it's ""x""; --"`
			u.Do(createEvents, fillEvents, `CREATE SCHEMA "a b"`, "CREATE VIEW z AS SELECT * FROM events",
				"CREATE MATERIALIZED VIEW y AS SELECT count(*) AS n FROM z", "CREATE VIEW x AS SELECT * FROM y",
				"CREATE MATERIALIZED VIEW "+odd+" AS SELECT n + (SELECT count(*) FROM events) FROM x",
				"CREATE MATERIALIZED VIEW unfilled AS SELECT * FROM events WITH NO DATA",
				"CREATE TABLE other (n int)", "CREATE VIEW apart AS SELECT * FROM other", "CREATE TEMP VIEW mine AS SELECT * FROM events")
			dependents := u.wantDownstream(`public.z none, public.y refresh, public.x none, a b.it's "x"; -- refresh, public.unfilled none`)
			u.makePlan().Want(0, `REFRESH MATERIALIZED VIEW "public"."y"; REFRESH MATERIALIZED VIEW `+odd)
			u.act(dedupe.ActionApply).Want(0, "is not right yet: public.y and")
			for _, d := range dependents {
				u.Do(d.Command)
			}
			if got := u.Do("SELECT * FROM " + odd); got != "4" {
				u.Errorf("got %s, want 4", got)
			}
			u.audit("--format", "json").Want(0).Without("downstream")
		},
		"partitions share their rows with the parent, and not with each other": func(u *user) {
			u.Do(partitionEvents, fillEvents, "CREATE VIEW of_all AS SELECT * FROM events",
				"CREATE VIEW of_7 AS SELECT * FROM seventh", "CREATE VIEW of_8 AS SELECT * FROM eighth")
			u.wantDownstream("public.of_7 none, public.of_8 none, public.of_all none")
			u.wantDownstream("public.of_7 none, public.of_all none", "--table", "seventh")
		},
		"a view that dbt drops comes back as it was": func(u *user) {
			flags := u.withModel()
			owner, reader, stranger := "owner_"+u.Database.Name, `"A reader"`, "stranger_"+u.Database.Name
			u.Do("CREATE ROLE "+owner, "CREATE ROLE "+reader, "CREATE ROLE "+stranger,
				`CREATE VIEW "V" WITH (security_barrier) AS SELECT page AS "a;b", n FROM daily WHERE page <> 'two`+"\n"+`  lines;'`,
				`CREATE MATERIALIZED VIEW m WITH (fillfactor = 70) AS SELECT * FROM "V"`, `CREATE UNIQUE INDEX "an INDEX" ON m ("a;b")`,
				`GRANT SELECT ON "V" TO PUBLIC, `+owner, "GRANT SELECT ON m TO "+reader+" WITH GRANT OPTION", "ALTER TABLE m OWNER TO "+owner,
				"COMMENT ON MATERIALIZED VIEW m IS 'it''s'", `COMMENT ON COLUMN "V"."a;b" IS 'b'`,
				"ALTER DEFAULT PRIVILEGES GRANT SELECT ON TABLES TO "+stranger)
			const describe = `SELECT relname, pg_get_viewdef(oid), relowner, reloptions, relispopulated, obj_description(oid, 'pg_class'),
				col_description(oid, 1), ARRAY(SELECT unnest(relacl)::text ORDER BY 1), (SELECT indexdef FROM pg_indexes WHERE tablename = relname)
				FROM pg_class WHERE relname IN ('V', 'm') ORDER BY 1`
			want := u.Do(describe)
			dependents := u.wantDownstream("daily rebuild, public.V refresh, public.m refresh", flags...)
			u.Do("CREATE TABLE fresh AS TABLE daily", "DROP TABLE daily CASCADE", "ALTER TABLE fresh RENAME TO daily")
			for round := range 2 { // The second finds them there.
				u.Do("GRANT SELECT ON daily TO "+owner, dependents[1].Command, dependents[2].Command)
				if got := u.Do(describe); got != want {
					u.Fatalf("round %d gives\n%s\nwant\n%s", round, got, want)
				}
			}
		},
		"no rebuild is advised that would drop a view for good": func(u *user) {
			flags := u.withModel()
			for _, addition := range []string{
				"CREATE RULE r AS ON INSERT TO v DO INSTEAD NOTHING", "GRANT SELECT (n) ON v TO PUBLIC", "ALTER VIEW v ALTER n SET DEFAULT 1",
				"CREATE FUNCTION f() RETURNS SETOF v LANGUAGE sql AS 'TABLE v'", "COMMENT ON VIEW v IS 'password=hunter2'",
			} {
				u.Do("DROP VIEW IF EXISTS v CASCADE", "CREATE VIEW v AS TABLE daily", addition)
				if d := u.wantDownstream("daily tell, public.v tell", flags...); !strings.Contains(d[0].Reason, "drop or break public.v") {
					u.Errorf("after %s: %+v", addition, d)
				}
			}
		},
		"a catalog that may not be read fails nothing": func(u *user) {
			flags := u.withModel()
			u.Do("CREATE VIEW v AS TABLE daily", "REVOKE SELECT ON pg_depend FROM PUBLIC")
			u.as("SELECT ON events")
			u.audit().Want(1, "1 copy", "The views could not be listed: permission denied for table pg_depend.")
			u.wantDownstream("daily tell", flags...)
		},
		"a scan reads the catalog once": func(u *user) {
			u.Do("ALTER DATABASE " + u.Database.Name + " SET log_statement = 'all'")
			for i := range 3 {
				u.Do(createEvents, fillEvents, fmt.Sprintf("CREATE VIEW v%d AS TABLE events; ALTER TABLE events RENAME TO events%[1]d", i))
			}
			for i, table := range clitest.Decode[audit.Result](clitest.Run(u, "scan", u.URL, "--format", "json")).Tables {
				if len(table.Downstream) != 1 || table.Downstream[0].Name != fmt.Sprint("public.v", i) {
					u.Errorf("%s, %s: got %+v", table.Name, table.Status, table.Downstream)
				}
			}
			log, err := os.ReadFile(filepath.Join(u.server.Folder, "log"))
			if n := strings.Count(string(log), "statement: SELECT DISTINCT vn.nspname"); n != 1 {
				u.Errorf("it was read %d times (%v)", n, err)
			}
		},
	})
}
