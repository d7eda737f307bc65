//go:build unix

package prevent_test

import (
	"fmt"
	"slices"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// incident is a batch that is delivered twice. Its values have ? for the arrival.
type incident struct {
	columns shape
	rule    []string
	batch   string
	// The batch has this many rows, of which these are copies and these have no key.
	rows, copies, keyless int
}

func (in incident) at(arrival string) string { return strings.ReplaceAll(in.batch, "?", arrival) }

const day = "'2026-09-07 10:00:00+00'"

var incidents = map[string]incident{
	// The columns t and s have the names of the SQL's own aliases.
	"a plain key": {"event_id $FOLDED, event_timestamp $TIME, t $FOLDED, s $INT", []string{"--arrival-column", "s"},
		`('a', ` + day + `, 'x', ? + 1), ('a', ` + day + `, 'x', ?), ('A', ` + day + `, 'x', ?),
		('conflict', ` + day + `, 'x', ?), ('conflict', ` + day + `, 'X', ?), ('conflict', '2026-09-08 10:00:00+00', 'x', ?),
		('null', NULL, NULL, NULL), ('null', NULL, NULL, ?), ('null', NULL, '', ?),
		(NULL, ` + day + `, 'x', ?), (NULL, ` + day + `, 'x', ?), ('', ` + day + `, 'x', ?), ('', ` + day + `, 'x', ?)`, 13, 2, 4},
	"a composite key": {"shop $TEXT, line $INT, event_timestamp $TIME, seen $INT",
		[]string{"--key", "shop,line", "--delivery-columns", "seen", "--confidence", "high"},
		`('a', 1, ` + day + `, ?), ('a', 2, ` + day + `, ?), ('a', NULL, ` + day + `, ?), ('a', NULL, ` + day + `, ?),
		(NULL, 1, ` + day + `, ?), ('', 1, ` + day + `, ?), ('', NULL, ` + day + `, ?), ('', NULL, ` + day + `, ?)`, 8, 1, 2},
	"a path": {"body $TEXT, event_timestamp $TIME", []string{"--key", "body.id", "--delivery-columns", "body.try"},
		`('{"id":"a","try":?}', ` + day + `), ('{"id":"a","try":?0}', ` + day + `), ('{"id":"a","try":?,"n":1}', ` + day + `),
		('{"id":"b","try":?}', ` + day + `), ('not json', ` + day + `), ('not json', ` + day + `)`, 6, 1, 2},
	"revisions": {"event_id $TEXT, event_timestamp $TIME, version $INT, seen $INT",
		[]string{"--revision-column", "version", "--arrival-column", "seen"},
		`('a', ` + day + `, 1, ?), ('a', ` + day + `, 2, ?), ('a', ` + day + `, 1, ? + 1), ('b', ` + day + `, 1, ?)`, 4, 1, 0},
	"a time that the loader writes": {"event_id $TEXT, event_timestamp $TIME", []string{"--delivery-columns", "event_timestamp"},
		`('a', '2026-09-0? 11:00:00+00'), ('a', '2026-09-0? 10:00:00+00'), ('b', '2026-09-0? 10:00:00+00')`, 3, 1, 0},
}

// replay holds the merge, the view and the dbt test to what a repair does.
func (in incident) replay(s *store) {
	s.create("events", string(in.columns))
	load, test := s.print("merge", in.rule...), s.print("dbt", in.rule...)
	s.run(load + s.print("view", in.rule...)) // The load makes its staging table.
	for _, arrival := range []string{"1", "5"} {
		s.insert("events_staging", in.columns, in.at(arrival))
		s.run(load)
		s.query("DELETE FROM " + s.table("events_staging"))
	}
	left := in.rows - in.copies + in.keyless
	s.wantCount("events", left)
	loaded := s.rows("events", in.columns)

	s.query("DELETE FROM " + s.table("events"))
	s.insert("events", in.columns, in.at("5")+", "+in.at("1"))
	viewed := s.rows("events_deduped", in.columns)
	s.wantDBTFailures(test, 2*in.rows-left)
	s.repair(in.rule...)
	if repaired := s.rows("events", in.columns); viewed != repaired || loaded != repaired {
		s.Errorf("the repair left\n%s\nthe view had\n%s\nand the merge loaded\n%s", repaired, viewed, loaded)
	}
	s.wantCount("failures", 0)
}

const (
	changes shape = "event_id $TEXT, event_timestamp $TIME, diff $INT, seen $INT"
	simple  shape = "event_id $FOLDED, event_timestamp $TIME, page $TEXT"
)

func changeStream(s *store) {
	rule := []string{"--diff-column", "diff", "--arrival-column", "seen"}
	s.create("events", string(changes))
	s.insert("events", changes, strings.ReplaceAll(`('a', @, 1, 1), ('a', @, -1, 2), ('a', @, 1, 3), ('a', @, 1, 4),
		('b', @, 1, 1), ('b', @, -1, 2), ('b', @, -1, 3), (NULL, @, 1, 1), (NULL, @, 1, 2)`, "@", day))
	s.unreplay("prevent", "--as", "view", "--arrival-column", "seen").Want(2, "looks like a change stream")
	for _, kind := range []string{"merge", "index"} {
		s.unreplay("prevent", append([]string{"--as", kind}, rule...)...).Want(2, "added, retracted and added again")
	}
	s.run(s.print("view", rule...))
	s.wantCount("events_deduped", 7)
	viewed := s.rows("events_deduped", changes)
	s.repair(rule...)
	if repaired := s.rows("events", changes); viewed != repaired {
		s.Errorf("the view had\n%s\nand the repair left\n%s", viewed, repaired)
	}
	// Either order of the tie would make a healthy change look like a copy of its neighbour.
	s.insert("events", changes, strings.ReplaceAll("('c', @, 1, 1), ('c', @, 1, 2), ('c', @, -1, 2), ('c', @, -1, 3)", "@", day))
	s.wantCount("events_deduped", 11)
}

func indexRejectsOnlyRepeatedKeys(s *store) {
	row := func(id, page string) string { return "(" + id + ", " + day + ", '" + page + "')" }
	s.create("events", string(simple))
	s.insert("events", simple, strings.Join([]string{row("'a'", "/"), row("'a'", "/"), row("''", "/"), row("''", "/")}, ", "))
	s.unreplay("prevent", "--as", "index").Want(2, "1 key is there more than once", "unreplay dedupe plan")
	s.unreplay("prevent", "--as", "index", "--from", "2026-10-01").Want(2, "outside the range")
	s.repair()
	printed := s.unreplay("prevent", "--as", "index").Want(0, "plain INSERT", "ON CONFLICT DO NOTHING", "drops a conflict")
	s.run(printed.Stdout)
	for _, id := range []string{"'A'", "''", "NULL", "NULL"} {
		s.insert("events", simple, row(id, "/"))
	}
	for _, page := range []string{"/", "/other"} {
		if s.try(s.insertion("events", simple, row("'a'", page))) == nil {
			s.Errorf("the key a went in again, with %s", page)
		}
	}
	s.run(s.insertion("events", simple, row("'a'", "/")+", "+row("'b'", "/")) + " ON CONFLICT DO NOTHING")
	s.wantCount("events", 8)

	load := s.print("merge")
	s.run(load)
	s.insert("events_staging", simple, row("'a'", "/")+", "+row("'c'", "/")+", "+row("'c'", "/"))
	s.run(load)
	s.wantCount("events", 9)
	s.insert("events_staging", simple, row("'a'", "/other")+", "+row("'d'", "/"))
	if s.try(load) == nil {
		s.Error("a conflict did not stop the load")
	}
	s.wantCount("events", 9)

	s.run(s.insertion("events", simple, row("''", "/")) + " ON CONFLICT DO NOTHING")
	if strings.Contains(printed.Stderr, "Do not use ON CONFLICT") {
		s.wantCount("events", 9)
	} else {
		s.wantCount("events", 10)
	}
}

// indexStopsTheReplay needs an incident with no conflicts.
func (in incident) indexStopsTheReplay(s *store) {
	s.create("events", string(in.columns))
	s.run(s.print("index", in.rule...))
	for row := range strings.SplitSeq(strings.ReplaceAll(in.at("1")+", "+in.at("5"), "),", ")|"), "|") {
		_ = s.try(s.insertion("events", in.columns, row)) // The count says which went in.
	}
	s.wantCount("events", in.rows-in.copies+in.keyless)
}

func TestReplays(t *testing.T) {
	all := cases{"a change stream": changeStream}
	for name, in := range incidents {
		all[name] = in.replay
	}
	everywhere(t, all, cases{
		"index":                      indexRejectsOnlyRepeatedKeys,
		"index with a composite key": incidents["a composite key"].indexStopsTheReplay,
		"index with revisions":       incidents["revisions"].indexStopsTheReplay,
		"names that need quotes": func(s *store) {
			const odd shape = `event_id $TEXT, "it's -- {{ a }}, {# b ` + "\n" + `;\" $TEXT`
			s.create("events", string(odd))
			s.insert("events", odd, "('a', 'x'), ('a', 'x'), ('a', 'y')")
			s.run(s.print("view", "--name", "clean") + s.print("merge"))
			s.wantCount("clean", 2)
			test := s.print("dbt")
			if strings.Contains(test, "{{ a") || strings.Contains(test, "{# b") {
				s.Errorf("Jinja would obey a column's name in:\n%s", test)
			}
			s.wantDBTFailures(test, 1)
		},
	})
}

func TestRefusals(t *testing.T) {
	s := onDuckDB(t)
	s.create("events", string(simple))
	s.create("narrow", "event_id $TEXT, event_timestamp $TIME")
	s.create("retyped", "event_id $TEXT, event_timestamp DATE, page $TEXT")
	s.insert("events", simple, "('a', NULL, '/'), ('a', NULL, '/'), ('b', NULL, '/'), ('b', NULL, '/other')")
	s.run("CREATE VIEW seen AS FROM events")
	refusals := map[string]string{
		"--as merge --table seen":             "is a view",
		"--as index --table seen":             "is a view",
		"--as index":                          "1 conflict",
		"--as view --name EVENTS":             "the table itself",
		"--as merge --staging-table events":   "the table itself",
		"--as merge --staging-table narrow":   "has no column page",
		"--as merge --staging-table retyped":  "give both the same type",
		"--as view --staging-table narrow":    "is for --as merge",
		"--as view --where page=page":         "takes no --where",
		"--as dbt --name a')}}":               "is neither",
		"--as table":                          "use one of view, index, merge, dbt",
		"--as merge --staging-table nowhere.": "--staging-table:",
	}
	for _, kind := range []string{"view", "merge", "index"} {
		refusals["--key * --as "+kind] = "may be separate events"
		refusals["--confidence low --as "+kind] = "is a guess"
	}
	for flags, reason := range refusals {
		if result := s.unreplay("prevent", strings.Fields(flags)...).Want(2, reason); result.Stdout != "" {
			t.Errorf("%s printed %s", flags, result.Stdout)
		}
	}
	s.unreplay("prevent", "--as", "dbt", "--confidence", "low", "--name", "raw.events").
		Want(0, "{{ config(severity='warn') }}", "FROM {{ source('raw', 'events') }} AS t")
	manifest := clitest.Write(t, "manifest.json", `{"metadata": {"dbt_schema_version": "https://schemas.getdbt.com/dbt/manifest/v12.json"},
		"nodes": {}, "sources": {"source.p.app.clicks": {"unique_id": "source.p.app.clicks", "resource_type": "source",
		"source_name": "app", "name": "clicks", "schema": "main", "identifier": "events"}}}`)
	s.unreplay("prevent", "--as", "dbt", "--dbt", manifest).Want(0, "FROM {{ source('app', 'clicks') }} AS t")
	s.unreplay("prevent", "--as", "merge", "--staging-table", "misspelt").Want(0, "no table main.misspelt").Without("CREATE TABLE")

	file := clitest.Write(t, "events.csv", "event_id\na\na\n")
	clitest.Run(t, "prevent", file, "--as", "view").Want(2, "DuckDB, PostgreSQL, ClickHouse or BigQuery")
	clitest.Run(t, "prevent", file).Want(0, "1 copy", "Files cannot refuse a row").Without("--as")
}

// splitCommand reads a command that has no space in any argument.
func splitCommand(command string) []string {
	return strings.Fields(strings.ReplaceAll(command, "'", ""))
}

// printedCommands takes the commands that stand on lines of their own.
func printedCommands(text string) (commands [][]string) {
	for line := range strings.Lines(text) {
		if args := splitCommand(line); len(args) > 1 && args[0] == "unreplay" && args[1] == "prevent" {
			commands = append(commands, args[1:])
		}
	}
	return commands
}

func TestTheOverviewFitsTheCause(t *testing.T) {
	s := onDuckDB(t)
	s.create("events", string(simple))
	s.insert("events", simple, "('a', "+day+", '/'), ('a', "+day+", '/')")
	history := "time,jobs\n"
	for minute, jobs := range []int{1, 1, 2, 2, 2, 2, 2, 2, 2, 1, 1} {
		history += fmt.Sprintf("2026-09-07T%02d:%02d:00Z,%d\n", 9+(35+5*minute)/60, (35+5*minute)%60, jobs)
	}
	s.unreplay("prevent", "--history", clitest.Write(t, "history.csv", history)).
		Want(0, "Run one loader at a time", "only if their loads take turns").Without("Dataflow", "history.csv --as")
	s.unreplay("prevent").Want(0, "Find the cause").Without("take turns", "--subscription")
}

func TestTheOverviewOffersWhatWorks(t *testing.T) {
	offers := func(s *store, command string, want ...string) {
		s.Helper()
		overview := clitest.Run(s, splitCommand(command)[1:]...).Want(0)
		var kinds []string
		for _, args := range printedCommands(overview.Stdout) {
			kinds = append(kinds, args[len(args)-1])
			for line := range strings.Lines(clitest.Run(s, args...).Want(0).Stdout) {
				if len(line) > 101 {
					s.Errorf("%v has a long line: %s", args, line)
				}
			}
		}
		if !slices.Equal(kinds, want) {
			s.Errorf("got %v, want %v in:\n%s", kinds, want, overview.Stdout)
		}
	}
	everywhere(t, cases{"before and after a repair": func(s *store) {
		s.create("events", string(simple))
		s.insert("events", simple, "('a', "+day+", '/'), ('a', "+day+", '/')")
		command := s.unreplay("audit", "--format", "json", "--from", "2026-09-01", "--to", "2026-09-30").Table().PreventCommand
		offers(s, command, "merge", "view", "dbt")
		offers(s, command+" --confidence low", "dbt")
		s.repair()
		if s.table("t") == "t" {
			offers(s, command, "merge", "index", "view", "dbt")
		} else {
			offers(s, command, "merge", "view", "dbt")
		}
	}}, cases{"a key that may be a placeholder": func(s *store) {
		s.create("events", string(simple))
		s.query("INSERT INTO events (event_id) SELECT 'unknown' FROM generate_series(1, 1500) AS n")
		s.unreplay("prevent").Want(0, "Settle the key first").Without("--as")
		s.unreplay("prevent", "--as", "merge").Want(0, "WARNING: Equal rows under this key may be separate events")
	}})
}
