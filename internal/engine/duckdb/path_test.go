package duckdb_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
	"github.com/unreplay/unreplay/internal/testkit/clitest"
)

// storeQuery keeps a query's rows in a table or a Parquet file.
func storeQuery(t *testing.T, asParquet bool, query string) enginetest.Stored {
	t.Helper()
	folder := t.TempDir()
	database := filepath.Join(folder, "warehouse.duckdb")
	stored := enginetest.Stored{Source: []string{database, "--table", "events"}}
	statement := "CREATE TABLE events AS " + query
	if asParquet {
		file := filepath.Join(folder, "events.parquet")
		stored = enginetest.Stored{Source: []string{file}, CleanedFile: filepath.Join(folder, "cleaned.parquet")}
		statement = fmt.Sprintf("COPY (%s) TO %s", query, duckdb.Literal(file))
	}
	withDatabase(t, database, func(db *sql.DB) {
		_, err := db.Exec(statement)
		check(t, err)
	})
	return stored
}

func storeTexts(asParquet bool, holder string) func(*testing.T, []string) enginetest.Stored {
	return func(t *testing.T, texts []string) enginetest.Stored {
		t.Helper()
		var rows []string
		for _, text := range texts {
			rows = append(rows, "("+duckdb.Literal(text)+")")
		}
		query := fmt.Sprintf("SELECT %s AS data FROM (VALUES %s) AS v(body)", holder, strings.Join(rows, ", "))
		return storeQuery(t, asParquet, query)
	}
}

func TestPathsIntoJSON(t *testing.T) {
	typed := enginetest.Documents{Store: storeTexts(false, "CAST(body AS JSON)"), Path: "data", Verbatim: true}
	for name, documents := range map[string]enginetest.Documents{
		"JSON": typed,
		"text": {Store: storeTexts(false, "body"), Path: "data", AnyText: true, Verbatim: true},
		"text in a struct in Parquet": {
			Store: storeTexts(true, "{'body': body}"), Path: "data.body", AnyText: true, Verbatim: true,
		},
	} {
		t.Run(name, func(t *testing.T) { enginetest.RunDocuments(t, documents) })
	}
	t.Run("times", func(t *testing.T) { enginetest.RunMemberTimes(t, typed) })
	t.Run("as the key", func(t *testing.T) { enginetest.RunJSONKey(t, typed) })
}

func TestPathsIntoStructs(t *testing.T) {
	rows := enginetest.StructRows("{'id': %s, 'at': TIMESTAMP '2026-09-07', 'tag': [1.5], 'meta': %s}", "{'try': %s, 'host': %s}")
	query := "FROM (VALUES " + rows + ") AS v(_load_a, _load_id, msg)"
	t.Run("table", func(t *testing.T) { enginetest.RunStructs(t, storeQuery(t, false, query)) })
	t.Run("Parquet", func(t *testing.T) { enginetest.RunStructs(t, storeQuery(t, true, query)) })
}

func TestNamesWithDotsAndStarsWin(t *testing.T) {
	stored := storeQuery(t, false, `SELECT 1 AS "s.id", i AS "n*", 1 AS n2,
		MAP {'try': CAST(i AS VARCHAR), 'id': 'a'} AS attributes,
		{'id': i, 'x"y, (': CAST('a' AS ENUM('a', '''),')), 'a': {'b': i}, 'a.b': i} AS s FROM range(2) AS r(i)`)
	table := stored.Want(t, "rows 2, keyless 0, copies 1, conflicts 0",
		"--key", "s.id", "--delivery-columns", "n*,attributes.try,s")
	if got := fmt.Sprint(table.DeliveryColumns); got != "[n* attributes.try s]" {
		t.Errorf("the delivery columns are %s", got)
	}
	stored.Want(t, "rows 2, keyless 0, copies 0, conflicts 1", "--key", "attributes.id", "--by", `s.x"y, (`)

	stored = storeQuery(t, false, `SELECT 1 AS id, {'a': {'b': i}, 'a.b': i} AS s FROM range(2) AS r(i)`)
	stored.Want(t, "rows 2, keyless 0, copies 0, conflicts 1", "--key", "id", "--delivery-columns", "s.a.b")
}

func TestScriptWithPathsRunsByHand(t *testing.T) {
	stored := storeTexts(false, "body")(t, []string{`{"id":1,"try":2}`, `{"id":1,"try":1}`, `oops`})
	script := clitest.Run(t, "dedupe", "plan", stored.Source[0], "--table", "events", "--key", "data.id",
		"--arrival-column", "data.try", "--format", "sql", "--plan-file", filepath.Join(t.TempDir(), "plan.json")).Want(0).Stdout
	withDatabase(t, stored.Source[0], func(db *sql.DB) {
		_, err := db.Exec(script)
		check(t, err)
		var left string
		check(t, db.QueryRow("SELECT string_agg(data, ' ' ORDER BY data) FROM events").Scan(&left))
		if left != `oops {"id":1,"try":1}` {
			t.Errorf("the table holds %s", left)
		}
	})
}
