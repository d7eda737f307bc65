package sqlcheck_test

import (
	"runtime"
	"strings"
	"testing"

	bq "google.golang.org/api/bigquery/v2"

	"github.com/unreplay/unreplay/sqlcheck"
)

// expand spares the cases their backticks, which a raw string cannot hold.
var expand = strings.NewReplacer(
	"$events", "`example.com:my-project`.`data`.`events`",
	"$ingested", "`example.com:my-project`.`data`.`ingested`",
	"$new", "`example.com:my-project`.`data`.`new`",
	"$dataset", "`example.com:my-project`.`data`",
).Replace

func table(id string, fields ...*bq.TableFieldSchema) *bq.Table {
	return &bq.Table{
		TableReference: &bq.TableReference{ProjectId: "example.com:my-project", DatasetId: "data", TableId: id},
		Schema:         &bq.TableSchema{Fields: fields},
	}
}

func tables() []*bq.Table {
	fields := []*bq.TableFieldSchema{
		{Name: "id", Type: "STRING", Mode: "REQUIRED"},
		{Name: "folded", Type: "STRING", Collation: "und:ci"},
		{Name: "tags", Type: "STRING", Mode: "REPEATED"},
		{Name: "range", Type: "RANGE", RangeElementType: &bq.TableFieldSchemaRangeElementType{Type: "DATE"}},
		{Name: "items", Type: "RECORD", Mode: "REPEATED", Fields: []*bq.TableFieldSchema{
			{Name: "sku", Type: "STRING", Collation: "und:ci"}, {Name: "place", Type: "GEOGRAPHY"},
		}},
	}
	for _, typ := range strings.Fields(`INTEGER FLOAT BOOLEAN BYTES NUMERIC BIGNUMERIC TIMESTAMP DATE TIME DATETIME
		JSON GEOGRAPHY INTERVAL`) {
		fields = append(fields, &bq.TableFieldSchema{Name: "c_" + strings.ToLower(typ), Type: typ})
	}
	events := table("events", fields...)
	events.TimePartitioning = &bq.TimePartitioning{Type: "DAY", Field: "c_timestamp"}
	ingested := table("ingested", &bq.TableFieldSchema{Name: "id", Type: "STRING"})
	ingested.TimePartitioning = &bq.TimePartitioning{Type: "DAY"}
	return []*bq.Table{events, ingested}
}

const fullScript = `-- A comment; with a semicolon.
CREATE TABLE IF NOT EXISTS $new (
  id STRING COLLATE 'und:ci', n BIGINT, items ARRAY<STRUCT<sku STRING COLLATE 'und:ci', m INTEGER>>
) OPTIONS(description = 'kept; for undo', labels = [('k', 'v')]);
BEGIN TRANSACTION;
CREATE TEMP TABLE ranked AS
WITH keyed AS (
  SELECT t.*, COLLATE(t.folded, '') AS k, TO_JSON_STRING(STRUCT(
    t.c_json, ST_ASBINARY(t.c_geography),
    ARRAY(SELECT AS STRUCT i.sku, ST_ASBINARY(i.place) AS place FROM UNNEST(t.items) AS i WITH OFFSET AS o ORDER BY o)
  )) AS payload
  FROM $events AS t
  WHERE DATE(t.c_timestamp, 'UTC') >= DATE_SUB(DATE '2026-01-02', INTERVAL 1 DAY)
    AND TIMESTAMP(DATETIME(t.c_date), 'UTC') < TIMESTAMP_TRUNC(SAFE.TIMESTAMP_MICROS(t.c_integer), DAY)
    AND REGEXP_CONTAINS(REGEXP_REPLACE(t.id, r'\s', ''), r'^\d+$')
)
SELECT *, ROW_NUMBER() OVER (PARTITION BY k, payload ORDER BY c_timestamp NULLS LAST, c_float DESC NULLS FIRST) AS n
FROM keyed;
INSERT INTO $new (id, n) SELECT id, SAFE_CAST(id AS BIGINT) FROM ranked WHERE n > 1;
DELETE FROM $events AS t WHERE t.id IN (SELECT id FROM ranked WHERE n > 1);
ASSERT @@row_count = (SELECT COUNT(*) FROM $new) AS 'the counts differ';
INSERT INTO $ingested (_PARTITIONTIME, id) SELECT t._PARTITIONTIME, t.id FROM $ingested AS t;
DROP TABLE ranked;
COMMIT TRANSACTION;
SELECT SUM(CAST(FARM_FINGERPRINT(TO_JSON_STRING(t)) AS BIGNUMERIC)) AS checksum FROM $new AS t;
DROP TABLE $new;
-- The end.`

func TestAccepts(t *testing.T) {
	for name, sql := range map[string]string{
		"full script":              fullScript,
		"every column type":        `SELECT * FROM $events`,
		"group by array":           `SELECT tags FROM $events GROUP BY tags`,
		"star omits the pseudo":    `SELECT * FROM $ingested UNION ALL SELECT 'one column'`,
		"aliased pseudo-column":    `SELECT _PARTITIONTIME AS p FROM $ingested`,
		"partitions view":          `SELECT table_name, partition_id, total_rows, last_modified_time FROM $dataset.INFORMATION_SCHEMA.PARTITIONS`,
		"existing table stays":     `CREATE TABLE IF NOT EXISTS $events (other INT64); SELECT id FROM $events`,
		"replaced table":           `CREATE OR REPLACE TABLE $events (other INT64); SELECT other FROM $events`,
		"name used again":          `CREATE TEMP TABLE t AS SELECT 1 AS a; DROP TABLE t; CREATE TEMP TABLE t AS SELECT 1 AS b; SELECT b FROM t`,
		"collation removed":        `SELECT REGEXP_CONTAINS(COLLATE(folded, ''), 'a') FROM $events`,
		"collation beside a range": `CREATE TEMP TABLE t (s STRUCT<r RANGE<DATE>, a ARRAY<STRING COLLATE 'und:ci'>>); SELECT s FROM t`,
		"drop if exists":           `DROP TABLE IF EXISTS t`,
	} {
		t.Run(name, func(t *testing.T) {
			if err := sqlcheck.Check(expand(sql), tables()); err != nil {
				t.Error(err)
			}
		})
	}
}

func TestRefuses(t *testing.T) {
	for name, c := range map[string]struct{ sql, want string }{
		"nothing":            {`-- only a comment`, "Syntax error"},
		"syntax":             {`SELECT 1; SELECT FROM`, "statement `SELECT FROM`: "},
		"unknown column":     {`SELECT missing FROM $events`, "Unrecognized name: missing"},
		"unknown table":      {`SELECT 1 FROM $new`, "Table not found"},
		"wrong signature":    {`SELECT FARM_FINGERPRINT(c_integer) FROM $events`, "No matching signature"},
		"unknown variable":   {`SELECT @@rows_counted`, "Unrecognized"},
		"group by JSON":      {`SELECT 1 FROM $events GROUP BY c_json`, "Grouping by expressions of type JSON"},
		"order by JSON":      {`SELECT 1 FROM $events ORDER BY c_json`, "does not support expressions of type JSON"},
		"compare JSON":       {`SELECT c_json = c_json FROM $events`, "Equality is not defined"},
		"group by GEOGRAPHY": {`SELECT 1 FROM $events GROUP BY c_geography`, "Grouping by expressions of type GEOGRAPHY"},
		"order by GEOGRAPHY": {`SELECT 1 FROM $events ORDER BY c_geography`, "does not support expressions of type GEOGRAPHY"},
		"compare GEOGRAPHY":  {`SELECT c_geography = c_geography FROM $events`, "Equality is not defined"},
		"partition by INT64": {`SELECT COUNT(*) OVER (PARTITION BY id, c_integer) FROM $events`, "must be a STRING, not INT64"},
		"partition by array": {`SELECT COUNT(*) OVER (PARTITION BY tags) FROM $events`, "must be a STRING, not ARRAY"},
		"window in subquery": {`DELETE FROM $events WHERE 1 IN (SELECT COUNT(*) OVER w FROM $events WINDOW w AS (PARTITION BY c_date))`,
			"not DATE"},
		"array equality":    {`SELECT tags = tags FROM $events`, "Equality is not defined"},
		"aggregate filter":  {`SELECT COUNT(* WHERE c_boolean) FROM $events`, "not supported"},
		"internal type":     {`SELECT CAST(1 AS UINT64)`, "Type not found"},
		"other statement":   {`UPDATE $events SET id = '' WHERE TRUE`, "Statement not supported"},
		"delete all":        {`DELETE FROM $events`, "must have a WHERE"},
		"insert wrong type": {`INSERT INTO $ingested (id) SELECT 1`, "cannot be inserted"},
		"assert a number":   {`ASSERT 1 AS 'text'`, "BOOL"},
		"create in a txn":   {`BEGIN TRANSACTION; CREATE TABLE $new (a INT64); COMMIT TRANSACTION`, "inside a transaction"},
		"alter in a txn": {`BEGIN TRANSACTION; ALTER TABLE $events SET OPTIONS(description = ''); COMMIT TRANSACTION`,
			"inside a transaction"},
		"drop in a txn":       {`BEGIN TRANSACTION; DROP TABLE $events; COMMIT TRANSACTION`, "inside a transaction"},
		"nested transaction":  {`BEGIN TRANSACTION; BEGIN TRANSACTION`, "nested"},
		"commit alone":        {`COMMIT TRANSACTION`, "no transaction"},
		"no commit":           {`BEGIN TRANSACTION; SELECT 1`, "without COMMIT"},
		"dropped temp table":  {`CREATE TEMP TABLE t AS SELECT 1 AS a; DROP TABLE t; SELECT a FROM t`, "Table not found: t"},
		"drop missing table":  {`DROP TABLE t`, "does not exist"},
		"drop a view":         {`DROP VIEW $events`, "not supported"},
		"create twice":        {`CREATE TABLE $events (a INT64)`, "already exists"},
		"qualified temp":      {`CREATE TEMP TABLE $new (a INT64)`, "bare name"},
		"no pseudo-column":    {`SELECT t._PARTITIONTIME AS p FROM $events AS t`, "_PARTITIONTIME not found"},
		"pseudo in a result":  {`SELECT _PARTITIONTIME FROM $ingested`, "is reserved"},
		"pseudo in a table":   {`CREATE TEMP TABLE t AS SELECT _PARTITIONTIME FROM $ingested`, "is reserved"},
		"collations conflict": {`SELECT folded = COLLATE(id, 'binary') FROM $events`, "Collation conflict"},
		"collated field":      {`SELECT REGEXP_CONTAINS(i.sku, 'a') FROM $events, UNNEST(items) AS i`, "Collation is not allowed"},
		"inherited collation": {`CREATE TEMP TABLE t AS SELECT * FROM $events; SELECT REGEXP_CONTAINS(folded, 'a') FROM t`,
			"Collation is not allowed"},
	} {
		t.Run(name, func(t *testing.T) {
			err := sqlcheck.Check(expand(c.sql), tables())
			if err == nil || !strings.Contains(err.Error(), c.want) {
				t.Errorf("got %v, want an error with %q", err, c.want)
			}
		})
	}
}

func TestErrorQuotesTheStartOfTheFailingStatement(t *testing.T) {
	statement := "SELECT '" + strings.Repeat("é", 300) + "', missing"
	err := sqlcheck.Check("SELECT 'é';\n-- why\n"+statement+"; SELECT 2", nil)
	want := "statement `" + string([]rune(statement)[:200]) + "`: "
	if err == nil || !strings.HasPrefix(err.Error(), want) {
		t.Errorf("got %v, want it to start with %q", err, want)
	}
}

func TestRefusesBadTables(t *testing.T) {
	for _, bad := range []*bq.Table{nil, {}, table("t", &bq.TableFieldSchema{Name: "a", Type: "TEXT"})} {
		if sqlcheck.Check("SELECT 1", []*bq.Table{bad}) == nil {
			t.Errorf("accepted %+v", bad)
		}
	}
}

// The library frees its objects from finalizers, so a lifetime mistake shows only after a collection.
func TestSurvivesGarbageCollection(t *testing.T) {
	for range 20 {
		if err := sqlcheck.Check(expand(fullScript), tables()); err != nil {
			t.Fatal(err)
		}
		runtime.GC()
	}
}
