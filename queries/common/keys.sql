{{/*
The comparison of one source's keys with another's. A row's state is 0 if its key is due on the other side, 1 if the row is
too new for that, 2 if it is keyless, and 3 if it is outside the range.
*/}}

{{/*
It is one statement so that an engine that bills by the column bills once.
Rows: ('day', day, state, rows, first time, last time), ('undated', 0, 0, rows outside the range for want of a time, 0, 0),
  and those of "key_digests".
*/}}
{{define "key_survey" -}}
SELECT 'day' AS kind, event_day, row_state, COUNT(*) AS row_count,
  {{.Micros "MIN(moment)"}} AS first_time, {{.Micros "MAX(moment)"}} AS last_time
FROM (
  SELECT {{.Day}} AS event_day, {{.Moment}} AS moment, {{.State}} AS row_state
  FROM {{.From}} AS t WHERE {{.Filter}}{{template "key_day_count_hint" .}}
) AS dated
GROUP BY event_day, row_state
{{- with .UndatedFilter}}
UNION ALL
SELECT 'undated', 0, 0, COUNT(*), 0, 0 FROM {{$.From}} AS t WHERE {{.}}
{{- end}}
UNION ALL
{{template "key_digests" .}}
{{- end}}

{{/* Copies have one hash, and so count once. Rows: ('bucket', bucket, 0, keys, sum of their hashes, 0). */}}
{{define "key_digests" -}}
SELECT 'bucket' AS kind, bucket, 0 AS row_state, COUNT(*) AS key_count, {{.Dialect.WideSum "key_hash"}} AS hash_sum, 0 AS unused
FROM (
  SELECT key_hash, MOD(key_hash, {{.Modulus}}) AS bucket FROM (
    {{template "distinct_due_hashes" .}}
  ) AS each_once
) AS placed
GROUP BY bucket
{{- end}}

{{define "due_hashes" -}}
SELECT {{.Hashed}} AS key_hash FROM {{.From}} AS t WHERE {{.Filter}} AND {{.State}} = 0 AND {{.InBuckets}}
{{- end}}

{{/* Rows: (key, the key as it is stored if that differs, whether it is due, and the day and time of its first row that is). */}}
{{define "key_list" -}}
SELECT key_id, NULLIF(MIN(stored), key_id) AS stored_as, MAX(is_due) AS any_due,
  MIN(CASE WHEN is_due = 1 THEN NULLIF(event_day, {{.Undated}}) END) AS first_day,
  {{.Micros "MIN(CASE WHEN is_due = 1 THEN moment END)"}} AS first_time
FROM (
  SELECT {{.ID}} AS key_id, {{.Stored}} AS stored, {{.Day}} AS event_day, {{.Moment}} AS moment,
    CASE WHEN {{.State}} = 0 THEN 1 ELSE 0 END AS is_due
  FROM {{.From}} AS t WHERE {{.Filter}} AND NOT ({{.Keyless}}) AND {{.InBuckets}}{{template "subquery_end"}}
) AS keyed
GROUP BY key_id
{{- end}}

{{define "key_search" -}}
SELECT DISTINCT {{.ID}} AS key_id FROM {{.From}} AS t WHERE {{.Filter}} AND NOT ({{.Keyless}}) AND {{.InBuckets}}
{{- end}}
