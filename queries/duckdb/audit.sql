{{/*
Where a payload's rows all have one time, and no time of arrival, it does not matter which of them are the copies. Grouping
them is then three times quicker than ranking them, which sorts every payload and decodes it again.
*/}}
{{define "mark_copies" -}}
{{if or .HasLateness (not .CopiesShareTime)}}{{template "mark_copies_by_rank" .}}{{else -}}
WITH {{template "candidates" .}},
payloads AS (
  SELECT key_id, COUNT(*) AS row_count, ANY_VALUE(event_day) AS event_day, ANY_VALUE(moment) AS moment
    {{- if .Samples}}, ANY_VALUE(label) AS label{{end}}
  FROM candidates GROUP BY key_id, payload_id
),
judged AS (SELECT 1 AS is_copy, event_day, moment, row_count - 1 AS weight FROM payloads WHERE row_count > 1),
repeated AS (
  SELECT SUM(row_count) AS row_count, SUM(row_count - 1) AS copies, COUNT(*) AS payloads{{if .Samples}}, ANY_VALUE(label) AS label{{end}}
  FROM payloads GROUP BY key_id
)
{{- end}}
{{- end}}

{{/* Planning a long list of constants takes longer than the query. */}}
{{define "many_numbers"}}(SELECT CAST(unnest(string_split('{{.}}', ',')) AS BIGINT)){{end}}
