{{/* DuckDB builds a table of values for each DISTINCT aggregate, so counting and summing one list halves the time. */}}
{{define "measure" -}}
{{if or .Sign (not .Sets)}}{{template "measure_in_one_pass" .ForGrouping}}{{else -}}
WITH hashed AS MATERIALIZED (
  {{template "hashed_rows" .ForGrouping}})
SELECT ({{template "count" .}}) AS rows_in_range, * FROM
  (SELECT COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum FROM hashed),
  (SELECT COUNT(*) AS key_count, COALESCE(SUM(key_hash), 0) AS key_sum FROM (SELECT DISTINCT key_hash FROM hashed)),
  (SELECT COUNT(*) AS payload_count, COALESCE(SUM(payload_hash), 0) AS payload_sum FROM (SELECT DISTINCT payload_hash FROM hashed))
{{- end}}
{{- end}}
