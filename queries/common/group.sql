{{/*
Where a payload's rows all have one time, and no time of arrival, it does not matter which of them are the copies. Grouping
them is then quicker than ranking them, which sorts every payload. An engine may use this as its "mark_copies".
*/}}
{{define "mark_copies_by_grouping" -}}
{{if or .HasLateness (not .CopiesShareTime)}}{{template "mark_copies_by_rank" .}}{{else -}}
WITH {{template "candidates" .ForGrouping}},
payloads AS (
  SELECT key_id, event_day, moment, COUNT(*) AS row_count{{if .Samples}}, MIN(label) AS label{{end}}
  FROM candidates GROUP BY key_id, payload_id, event_day, moment
),
judged AS (SELECT 1 AS is_copy, event_day, moment, row_count - 1 AS weight FROM payloads WHERE row_count > 1),
repeated AS (
  SELECT SUM(row_count) AS row_count, SUM(row_count - 1) AS copies, COUNT(*) AS payloads{{if .Samples}}, MIN(label) AS label{{end}}
  FROM payloads {{with .LaterRows}}WHERE (SELECT SUM(weight) FROM judged) IS DISTINCT FROM {{.}} {{end}}GROUP BY key_id
  {{- if .LaterRows}}
  -- If every row after the first of its hash is a copy, no key has two payloads.
  UNION ALL
  SELECT row_count, row_count - 1, 1{{if .Samples}}, label{{end}} FROM payloads WHERE (SELECT SUM(weight) FROM judged) = {{.LaterRows}}
  {{- end}}
)
{{- end}}
{{- end}}
