package bqtest

import (
	"fmt"
	"strings"
)

// Layouts gives each way of dividing a table, as the end of a CREATE TABLE with the columns of Everything.
func Layouts() map[string]string {
	const required = " OPTIONS(require_partition_filter = true)"
	return map[string]string{
		"unpartitioned":       "CLUSTER BY event_id",
		"by its time":         "PARTITION BY DATE(event_timestamp) CLUSTER BY event_id" + required,
		"by hour":             "PARTITION BY TIMESTAMP_TRUNC(event_timestamp, HOUR)",
		"by another date":     "PARTITION BY on_date" + required,
		"by a datetime":       "PARTITION BY DATETIME_TRUNC(local_time, MONTH)",
		"by ingestion day":    "PARTITION BY _PARTITIONDATE" + required,
		"by ingestion month":  "PARTITION BY TIMESTAMP_TRUNC(_PARTITIONTIME, MONTH)",
		"by an integer range": "PARTITION BY RANGE_BUCKET(tenant, GENERATE_ARRAY(0, 100, 10))" + required,
	}
}

// Everything makes a table with a column of every type. It has 11 keys with two rows each. Those of the key
// "copy" are equal, and those of each other key differ only in the column that the key is named for.
// One more row has the key "COPY". Every column that can be a time says 2026-09-07.
func (s *Server) Everything(project, dataset, table, layout string) {
	s.t.Helper()
	name := fmt.Sprintf("`%s`.`%s`.`%s`", project, dataset, table)
	s.Run("CREATE TABLE " + name + ` (
		event_id STRING COLLATE 'und:ci' NOT NULL, event_timestamp TIMESTAMP, on_date DATE, local_time DATETIME, tenant INT64,
		iso_text STRING COLLATE 'und:ci', us_text STRING, millis INT64, ` + "`a b'#`" +
		` STRING COLLATE 'und:ci', raw BYTES, ratio FLOAT64, price NUMERIC,
		big BIGNUMERIC, flag BOOL, clock TIME, pause INTERVAL, stay RANGE<DATE>, doc JSON, place GEOGRAPHY, tags ARRAY<STRING>,
		nested STRUCT<n INT64, doc JSON, stops ARRAY<STRUCT<place GEOGRAPHY, docs ARRAY<JSON>>>>) ` + layout)

	stored := `"` + project + "." + dataset + "." + table + `"`
	for key, pair := range map[string][2]string{
		"copy": {}, "a b'#": {"'aB'", "'Ab'"}, "raw": {"''", "NULL"}, "ratio": {"0.1::DOUBLE + 0.2", "0.3"}, "price": {"1.000000001", "1"},
		"flag": {"false", "NULL"}, "pause": {"'1 month'", "'30 days'"}, "doc": {"'null'", "NULL"}, "place": {"'POINT(1 2)'", "'POINT(2 1)'"},
		"tags": {"['a', 'b']", "['b', 'a']"}, "nested": {"{n: 1, doc: 'null', stops: []}", "{n: 1, doc: NULL, stops: []}"},
	} {
		for _, value := range pair {
			column := `"` + key + `"`
			if key == "copy" {
				column = "nested"
				value = "{n: 1, doc: '[1]', stops: [{place: 'POINT(1 2)', docs: ['1']}]}"
			}
			s.Direct(fmt.Sprintf("INSERT INTO %s (event_id, %s) VALUES ('%s', %s)",
				stored, column, strings.ReplaceAll(key, "'", "''"), value))
		}
	}
	s.Direct("INSERT INTO " + stored + " BY NAME SELECT * REPLACE ('COPY' AS event_id) FROM " + stored + " WHERE event_id = 'copy' LIMIT 1")
	s.Direct("UPDATE " + stored +
		` SET event_timestamp = '2026-09-07 10:00:00+00', on_date = '2026-09-07', local_time = '2026-09-07 10:00:00',
		tenant = 42, iso_text = '2026-09-07T10:00Z', us_text = '09/07/2026 10:00', millis = 1788775200000`)
}
