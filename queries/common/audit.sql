{{/* The audit only selects, so that it can run on a view or a read replica. */}}

{{/*
Reads just the key and time columns.
Rows: (part, 'day', day, rows, keyless rows, keyed records, first time, last time, hour), for each hour of a day,
  and (part, 'repeat', first day, last day, first partition, last partition, whether those between may hold rows too, rows, 0).
*/}}
{{define "survey" -}}
{{range $part, $_ := .}}{{if $part}}
UNION ALL
{{end -}}
SELECT {{$part}} AS part, 'day' AS kind, {{template "hour_counts" .}}
{{- if .Repeats}}
UNION ALL
SELECT {{$part}}, 'repeat', {{template "repeat_spans" .}}
{{- end}}
{{- end}}
{{- end}}

{{define "hour_counts_by_row" -}}
event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  {{.Micros "MIN(moment)"}} AS first_time, {{.Micros "MAX(moment)"}} AS last_time, {{.Hour "moment"}} AS event_hour
FROM (
  SELECT {{.Day}} AS event_day, {{.Moment}} AS moment, {{.Weight}} AS weight,
    CASE WHEN {{.Keyless}} THEN 1 ELSE 0 END AS keyless
  FROM {{.From}} AS t WHERE {{.Filter}}{{template "day_count_hint" .}}
) AS dated
GROUP BY event_day, event_hour
{{- end}}

{{define "repeat_spans_by_grouping" -}}
first_day, last_day, first_partition, last_partition, CASE WHEN MAX(row_count) > 2 THEN 1 ELSE 0 END, SUM(row_count), 0
FROM (
  {{template "repeats" .}}
) AS repeats
GROUP BY first_day, last_day, first_partition, last_partition
{{- end}}

{{define "days_where" -}}
SELECT DISTINCT {{.Day}} AS event_day FROM {{.From}} AS t WHERE {{.Args.Condition}} AND {{.All}}
{{- end}}

{{define "days_in_partitions" -}}
SELECT event_day, partition_number, COUNT(*) FROM (
  SELECT {{.Day}} AS event_day, {{.Partition}} AS partition_number FROM {{.From}} AS t WHERE {{.Args.Filter}} AND {{.All}}
) AS placed GROUP BY event_day, partition_number
{{- end}}

{{/* Rows: (whether it is the table's total, partition, rows). */}}
{{define "rows_by_partition" -}}
SELECT FALSE AS is_total, partition_number, COUNT(*) AS row_count FROM (
  SELECT {{.Number}} AS partition_number FROM {{.From}} AS t WHERE {{.Filter}}
) AS placed GROUP BY partition_number
{{- if .WithTotal}}
UNION ALL
SELECT TRUE, 0, COUNT(*) FROM {{.From}} AS t
{{- end}}
{{- end}}

{{/* The days of the keys that repeat, where the survey does not look for them. */}}
{{define "repeat_days" -}}
SELECT DISTINCT event_day FROM (
  SELECT {{.Day}} AS event_day, COUNT(*) OVER (PARTITION BY {{.KeyID}}) AS row_count
  {{template "repeated_key_rows" .}}
) AS keyed WHERE row_count > 1
{{- end}}

{{/* The rows that are not on some days. An engine can count a whole table without reading a column, and one statement sees one state of it. */}}
{{define "count_outside" -}}
SELECT (SELECT COUNT(*) FROM {{.From}} AS t WHERE {{.All}}) - ({{template "count" .}})
{{- end}}

{{/*
Compares the payloads of repeated keys. Those that should not be there together are a plain table's, those of one
revision, or those that a change stream has added last.
Rows: ('keys', duplicated keys, conflicting keys, records after each key's first, extra payloads),
  ('hot', keys with very many rows, the most rows of one, NULL, NULL), ('stream', retractions of nothing, opposite signs that tie, NULL, NULL),
  ('copies' and 'arrivals', day, copies, first time, last time) for each five minutes,
  and ('sample', rows, copies, payloads, NULL, key).
*/}}
{{define "classify_by_marks" -}}
{{template "mark_copies" .}}
{{if .CopiesOnly -}}
SELECT 'keys' AS kind, 0 AS duplicated, 0 AS conflicting, 0 AS later_rows, 0 AS extra_payloads, ''
{{- else -}}
SELECT 'keys' AS kind, SUM(CASE WHEN copies > 0 OR payloads > 1 THEN 1 ELSE 0 END), SUM(CASE WHEN payloads > 1 THEN 1 ELSE 0 END),
  SUM(row_count - 1), SUM(payloads - 1), ''
FROM repeated
UNION ALL
SELECT 'hot', COUNT(*), MAX(row_count), NULL, NULL, '' FROM repeated WHERE copies + payloads >= {{.HotKeyRows}}
{{- end}}
{{- if .Sign}}
UNION ALL
SELECT 'stream', SUM(is_unmatched * in_range), SUM(is_tied), NULL, NULL, '' FROM judged
{{- end}}
{{- range .Clocks}}
UNION ALL
SELECT '{{.Name}}', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, {{.SQL}} AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
{{- end}}
{{- if .Samples}}
UNION ALL
SELECT 'sample', row_count, copies, payloads, NULL, label
FROM (SELECT * FROM repeated WHERE copies > 0 OR payloads > 1 ORDER BY row_count DESC, label LIMIT {{.Samples}}) AS worst
{{- end}}
{{- end}}

{{define "mark_copies_by_rank" -}}
WITH {{template "ranked" .}},
judged AS (
  SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_copy,
    {{if .Sign}}is_live{{else}}CASE WHEN appearance{{if .HasLookback}}_in_range{{end}} = 1 THEN 1 ELSE 0 END{{end}} AS is_payload
  FROM ranked AS r{{if not .Sign}} WHERE in_range = 1{{end}}
),
{{- if .Revision}}
revisions AS (
  SELECT key_id, COUNT(*) AS in_range, SUM(is_copy) AS is_copy, SUM(is_payload) - 1 AS extra{{if .Samples}}, MIN(label) AS label{{end}}
  FROM judged GROUP BY key_id, revision
),
{{- end}}
repeated AS (
  SELECT SUM(in_range) AS row_count, SUM(is_copy) AS copies,
    {{if .Revision}}SUM(extra) + 1{{else}}GREATEST(SUM(is_payload), 1){{end}} AS payloads{{if .Samples}}, MIN(label) AS label{{end}}
  FROM {{if .Revision}}revisions{{else}}judged{{end}} GROUP BY key_id HAVING SUM(in_range) > 0
)
{{- end}}

{{/* As "differences", where only some of a key's payloads can conflict. The parts are carried. */}}
{{define "differences_by_design" -}}
WITH {{template "ranked" .}},
compared AS (
  SELECT key_id, MAX(in_range) AS any_in_range{{range .Carry}},
    CASE WHEN MIN({{template "if_rival" $}} {{.Name}} END) <> MAX({{template "if_rival" $}} {{.Name}} END) THEN 1 ELSE 0 END AS {{.Name}}_differs
    {{- end}}
  FROM ranked GROUP BY key_id{{if .Revision}}, revision{{end}}
)
SELECT COUNT(*){{range .Carry}}, COUNT(DISTINCT CASE WHEN {{.Name}}_differs = 1 THEN key_id END){{end}} FROM compared WHERE any_in_range = 1
{{- end}}

{{define "if_rival"}}CASE WHEN {{if .Sign}}is_live{{else}}in_range{{end}} = 1 THEN{{end}}

{{/* For each payload column, the keys that differ in it. Identities are never NULL, so MIN and MAX miss nothing. */}}
{{define "differences" -}}
WITH conflicting AS (
  SELECT {{.KeyHash}} AS key_hash
  {{template "repeated_key_rows" .}}
  GROUP BY 1 HAVING MIN({{.PayloadID}}) <> MAX({{.PayloadID}})
),
compared AS (
  SELECT 1 AS one
    {{- range $i, $part := .Parts}},
    CASE WHEN MIN({{$part.SQL}}) <> MAX({{$part.SQL}}) THEN 1 ELSE 0 END AS differs_{{$i}}
    {{- end}}
  FROM {{.Compared}} AS t
  WHERE {{.ReadFilter}} AND NOT ({{.Keyless}}) AND {{.KeyHash}} {{template "in_query"}} (SELECT key_hash FROM conflicting)
  GROUP BY {{.KeyID}}
)
SELECT SUM(one){{range $i, $part := .Parts}}, SUM(differs_{{$i}}){{end}} FROM compared
{{- end}}

{{define "count" -}}
SELECT COUNT(*) FROM {{.From}} AS t WHERE {{.RangeFilter}}
{{- end}}

{{/* How many values a column has, then for each reading how many it can read and the least that it cannot. */}}
{{define "probe" -}}
SELECT COUNT(*)
  {{- range $i, $_ := .Readings}}, COUNT(reading_{{$i}}), MIN(CASE WHEN reading_{{$i}} IS NULL THEN text_value END){{end}}
FROM (
  SELECT {{.Text}} AS text_value{{range $i, $sql := .Readings}}, {{$sql}} AS reading_{{$i}}{{end}}
  FROM {{.From}} AS t WHERE {{.All}} AND NOT ({{.Empty}}){{template "subquery_end"}}
) AS probed
{{- end}}

{{define "empties" -}}
SELECT COUNT(*) FROM {{.From}} AS t WHERE {{.All}} AND {{.Empty}}
{{- end}}
