package bigquery_test

import (
	"fmt"
	"strings"
	"testing"

	"github.com/unreplay/unreplay/internal/engine/bigquery/bqtest"
	"github.com/unreplay/unreplay/internal/engine/duckdb"
	"github.com/unreplay/unreplay/internal/engine/enginetest"
)

// storeRows makes a table of GoogleSQL's columns, and fills the named ones with rows in DuckDB's SQL.
func storeRows(t *testing.T, columns, names, rows string) enginetest.Stored {
	t.Helper()
	server := bqtest.NewServer(t)
	server.Run("CREATE TABLE `p`.`d`.`events` (" + columns + ")")
	server.Direct(fmt.Sprintf(`INSERT INTO "p.d.events" (%s) VALUES %s`, names, rows))
	return enginetest.Stored{Source: []string{source}, Flags: []string{"--endpoint", server.URL}}
}

func storeTexts(typeName, value string) func(*testing.T, []string) enginetest.Stored {
	return func(t *testing.T, texts []string) enginetest.Stored {
		t.Helper()
		var rows []string
		for _, text := range texts {
			rows = append(rows, fmt.Sprintf(value, duckdb.Literal(text)))
		}
		return storeRows(t, "data "+typeName, "data", strings.Join(rows, ", "))
	}
}

func TestPathsIntoJSON(t *testing.T) {
	typed := enginetest.Documents{Store: storeTexts("JSON", "(%s)"), Path: "data", Rounds: true}
	for name, documents := range map[string]enginetest.Documents{
		"JSON":             typed,
		"text":             {Store: storeTexts("STRING COLLATE 'und:ci'", "(%s)"), Path: "data", AnyText: true, Verbatim: true},
		"JSON in a record": {Store: storeTexts("STRUCT<body JSON>", "({'body': %s})"), Path: "data.body", Rounds: true},
	} {
		t.Run(name, func(t *testing.T) { enginetest.RunDocuments(t, documents) })
	}
	t.Run("times", func(t *testing.T) { enginetest.RunMemberTimes(t, typed) })
	t.Run("as the key", func(t *testing.T) { enginetest.RunJSONKey(t, typed) })
}

func TestPathsIntoRecords(t *testing.T) {
	const columns = "_load_a INT64, _load_id INT64, " +
		"msg STRUCT<id STRING, `at` TIMESTAMP, tag ARRAY<JSON>, meta STRUCT<try INT64, host STRING>>"
	rows := enginetest.StructRows("{'id': %s, 'at': '2026-09-07', 'tag': ['1'], 'meta': %s}", "{'try': %s, 'host': %s}")
	enginetest.RunStructs(t, storeRows(t, columns, "_load_a, _load_id, msg", rows))
}
