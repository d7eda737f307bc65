//go:build unix

package postgres_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/engine/postgres/pgtest"
)

func storedIn(db pgtest.Database) enginetest.Stored {
	return enginetest.Stored{Source: []string{db.URL, "--table", "events"}}
}

func TestPaths(t *testing.T) {
	server := pgtest.Start(t, "standard_conforming_strings=off", "escape_string_warning=off")
	t.Setenv("PGPASSWORD", pgtest.Password)
	store := func(typeName, value string) func(*testing.T, []string) enginetest.Stored {
		return func(t *testing.T, texts []string) enginetest.Stored {
			t.Helper()
			var rows []string
			for _, text := range texts {
				rows = append(rows, fmt.Sprintf(value, "$text$"+text+"$text$"))
			}
			return storedIn(server.NewDatabase(t, "CREATE TYPE envelope AS (body text)",
				"CREATE COLLATION nocase (provider = icu, locale = 'und-u-ks-level2', deterministic = false)",
				"CREATE TABLE events (data "+typeName+")", "INSERT INTO events VALUES "+strings.Join(rows, ", ")))
		}
	}
	for name, documents := range map[string]enginetest.Documents{
		"jsonb":               {Store: store("jsonb", "(%s)"), Path: "data"},
		"json":                {Store: store("json", "(%s)"), Path: "data", Verbatim: true},
		"text":                {Store: store("text COLLATE nocase", "(%s)"), Path: "data", AnyText: true, Verbatim: true},
		"text in a composite": {Store: store("envelope", "(ROW(%s))"), Path: "data.body", AnyText: true, Verbatim: true},
	} {
		t.Run(name, func(t *testing.T) { enginetest.RunDocuments(t, documents) })
		t.Run(name+" times", func(t *testing.T) { enginetest.RunMemberTimes(t, documents) })
		if !documents.AnyText {
			t.Run(name+" as the key", func(t *testing.T) { enginetest.RunJSONKey(t, documents) })
		}
	}
	t.Run("composites", func(t *testing.T) {
		rows := enginetest.StructRows("ROW(%s, '2026-09-07Z', '(1,2)', %s)::message", "ROW(%s, %s)::meta")
		enginetest.RunStructs(t, storedIn(server.NewDatabase(t, "CREATE TYPE meta AS (try integer, host text)",
			"CREATE TYPE message AS (id text, at timestamptz, tag point, meta meta)",
			"CREATE TABLE events (_load_a integer, _load_id integer, msg message)", "INSERT INTO events VALUES "+rows)))
	})
	t.Run("text has a key exactly where the server can parse it", func(t *testing.T) {
		db := server.NewDatabase(t, damagedJSON, `CREATE FUNCTION parses(text) RETURNS boolean LANGUAGE plpgsql AS
			$$ BEGIN PERFORM $1::json; RETURN true; EXCEPTION WHEN data_exception THEN RETURN false; END $$`)
		counts := db.Do("SELECT format('rows %s, keyless %s', COUNT(*), COUNT(*) FILTER (WHERE NOT parses(data))) FROM events")
		storedIn(db).Want(t, counts+", copies 0, conflicts 0", "--key", "data.id")
	})
}

// damagedJSON puts each of some characters before, and in place of, each character of one document.
const damagedJSON = `CREATE TABLE events AS
	SELECT format('{"id":%s,', row_number() OVER ()) || overlay(body PLACING damage FROM place FOR replaced) AS data
	FROM (VALUES ($$"a":[1,{"b":[]},"x",[-0.5e+1,null]], "c":{"d":"\u0000\ud83d\ude00\\","e":{}},"f":true}$$)) AS b(body),
		generate_series(1, length(body)) AS place, generate_series(0, 1) AS replaced,
		unnest(ARRAY['', '{', '}', '[', ']', ',', ':', '"', chr(92), '0', '.', ' ', chr(10), chr(12), '"k":', ',1']) AS damage`
