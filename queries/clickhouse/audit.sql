{{define "or_null"}}toNullable({{.}}){{end}}
{{define "in_query"}}GLOBAL IN{{end}}
{{define "whole_type"}}Nullable(Int64){{end}}

{{/* A star leaves out MATERIALIZED columns. */}}
{{define "own_columns"}}{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$c.SQL}} AS {{$.Dialect.Quote $c.Name}}{{end}}{{end}}

{{define "own_rows" -}}
SELECT {{template "own_columns" .Table}}{{if .HasParts}}, t._partition_id AS _partition_id{{end}} FROM {{.From}} AS t
{{- end}}

{{/* A table as its merges will leave it. They never join rows of different partitions. */}}
{{define "as_merged" -}}
({{template "own_rows" .}} FINAL{{if .WithinPartitions}} SETTINGS do_not_merge_across_partitions_select_final = 1{{end}})
{{- end}}

{{define "filtered"}}({{template "own_rows" .}} WHERE {{.Condition}}){{end}}

{{/* Whole seconds are grouped as they are stored, and only each hour's ends are turned into days and microseconds. */}}
{{define "hour_counts" -}}
{{$time := .StoredTime -}}
{{if or (ne $time.Base "DateTime") (ne .Rule.TZ "UTC") .Rule.CountColumn}}{{template "hour_counts_by_row" .}}{{else -}}
ifNull(toInt32(intDiv(hour_number, 24)), {{.Undated}}), COUNT(*), countIf(keyless), COUNT(*) - countIf(keyless),
  toInt64(MIN(stored)) * 1000000, toInt64(MAX(stored)) * 1000000, ifNull(hour_number % 24, 0)
FROM (SELECT toUInt32({{$time.SQL}}) AS stored, {{.Keyless}} AS keyless FROM {{.From}} AS t WHERE {{.Filter}}) AS dated
GROUP BY intDiv(stored, 3600) AS hour_number
{{- end}}
{{- end}}

{{/*
Sorting piles that fit the processor's cache is quicker than grouping by the key, and takes 8 bytes a row. The key's hash picks
the pile with its last 10 bits, and gives up its last 22 to the day. A key's rows are then neighbours, the earliest first.
With the 52 bits that are left, a table of over 250 million rows would have many false repeats, so it is grouped.
A pile stops at a million rows, which only a key with very many reaches. Every day is then compared.
*/}}
{{define "repeat_spans" -}}
{{if or (eq .ListedRows 0) (gt .ListedRows 250000000)}}{{template "repeat_spans_by_grouping" .}}{{else -}}
span.1 AS first_day, span.2 AS last_day, 0, 0, MAX(span.3), 2 * COUNT(*), 0
FROM (
  SELECT arraySort(groupArrayIf(1000000)(bitAnd(key_hash, 0xFFFFFFFFFFC00000) + toUInt64(event_day - ({{.Undated}})), has_key)) AS pile
  FROM (SELECT {{.KeyHash}} AS key_hash, {{.Day}} AS event_day, NOT ({{.Keyless}}) AS has_key FROM {{.From}} AS t WHERE {{.ReadFilter}}) AS hashed
  GROUP BY toUInt32(key_hash % 1024)
) AS piles
ARRAY JOIN arrayConcat(
  arrayMap(pair -> (pair.1 % 4194304 + ({{.Undated}}), pair.2 % 4194304 + ({{.Undated}}), 0),
    arrayFilter(pair -> bitXor(pair.1, pair.2) < 4194304, arrayZip(arrayPopBack(pile), arrayPopFront(pile)))),
  if(length(pile) = 1000000, [{{range .ReadSpans}}({{printf "%d, %d" .From .To}}, 1){{end}}], [])) AS span
GROUP BY first_day, last_day
{{- end}}
{{- end}}

{{/*
The server works a WITH out again for each use. So where a payload's rows all have one time, and it does not matter which of them are
the copies, one pass adds the payloads up both by key and by five minutes.
*/}}
{{define "classify" -}}
{{if or .HasLateness .Samples .CopiesOnly (not .CopiesShareTime)}}{{template "classify_by_marks" .}}{{else -}}
WITH {{template "candidates" .}}
SELECT ['keys', 'hot', 'copies'][share] AS kind, if(share = 3, toInt64(event_day), toInt64(COUNT(*))),
  multiIf(share = 1, countIf(payloads > 1), share = 2, MAX(row_sum), toUInt64(SUM(row_sum - payloads))),
  if(share = 3, MIN(first_time), SUM(row_sum - 1)), if(share = 3, MAX(last_time), SUM(payloads - 1)), ''
FROM (
  SELECT GROUPING(key_id) = 1 AS is_burst, event_day, burst, SUM(row_count) AS row_sum, COUNT(*) AS payloads,
    minIf(micros, row_count > 1) AS first_time, maxIf(micros, row_count > 1) AS last_time
  FROM (
    SELECT key_id, COUNT(*) AS row_count, any(event_day) AS event_day, toInt64(ifNull(any(moment), 0)) AS micros, FLOOR(micros / 300000000) AS burst
    FROM candidates GROUP BY key_id, payload_id
  ) AS each_payload
  GROUP BY GROUPING SETS ((key_id), (event_day, burst)) HAVING row_sum > if(is_burst, payloads, 1)
) AS grouped
ARRAY JOIN multiIf(is_burst, [3], row_sum >= {{.HotKeyRows}}, [1, 2], [1]) AS share
GROUP BY share, event_day, burst
{{- end}}
{{- end}}

{{/* A set does the work of the common load's correlated subquery, which a Distributed table cannot run. */}}
{{define "load" -}}
{{with .Definitions -}}
-- Make the staging table, which takes each batch first.
CREATE TABLE IF NOT EXISTS {{$.Rows}} (
  {{- range $i, $definition := .}}{{if $i}},{{end}}
  {{$definition}}
  {{- end}}
) ENGINE = MergeTree ORDER BY tuple();

{{end -}}
INSERT INTO {{or .Target.Unmerged .Target.From}} ({{.Inserted ""}})
{{template "numbered_rows" .}}
-- Add each row, unless it repeats one of the batch or of the table. A row with no key never does.
SELECT {{.Inserted "s."}}
FROM numbered AS s
WHERE unreplay_keyless OR (unreplay_appearance = 1 AND (unreplay_key, unreplay_payload) GLOBAL NOT IN (
  SELECT {{.KeyID}}, {{.PayloadID}} FROM {{.Target.From}} AS t
  WHERE {{.KeyHash}} GLOBAL IN (SELECT {{.KeyHash}} FROM {{.Rows}} AS t)
))
-- Otherwise a row may be dropped as one of a block that was seen before, or reach its shard only after the next load.
SETTINGS insert_deduplicate = 0, distributed_foreground_insert = 1;
{{end}}
