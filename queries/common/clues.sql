{{/* Evidence for what the audit says of conflicts, high days and sums. None of it decides what is a copy. */}}

{{/*
Looks at the rows that share a key and a moment, and yet differ. One row: (such groups, those that differ in content,
those that came in one load, the rows after each group's first).
*/}}
{{define "twins" -}}
SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (
  SELECT COUNT(*) AS row_count,
    CASE WHEN MIN(content) <> MAX(content) THEN 1 ELSE 0 END AS is_mixed,
    CASE WHEN MIN(load_id) <> MAX(load_id) OR MIN(arrival) <> MAX(arrival) THEN 0 ELSE 1 END AS is_one_load
  FROM (
    SELECT {{.KeyID}} AS key_id, {{.PayloadID}} AS payload_id{{range .Carry}}, {{.SQL}} AS {{.Name}}{{end}}
    {{template "repeated_key_rows" .}}
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins
{{- end}}

{{/* One row: (rows, distinct whole numbers, 1 if they fill at least half of their range). */}}
{{define "serial" -}}
SELECT COUNT(*), COUNT(DISTINCT CASE WHEN number = FLOOR(number) THEN number END),
  CASE WHEN MAX(number) - MIN(number) < 2 * COUNT(*) THEN 1 ELSE 0 END
FROM (SELECT {{range .Carry}}{{.SQL}} AS {{.Name}}{{end}} {{template "keyed" .}}) AS numbered
{{- end}}

{{/*
For each number that is carried, among the keys that differ in it: how many they are, how many hold only 1 and -1,
how many hold whole numbers, and how many of those count up by one from 0 or 1. Then how many of all the keys hold
anything but 1 and -1.
*/}}
{{define "number_runs" -}}
SELECT 0 AS none_yet{{range .Carry}},
  SUM(CASE WHEN {{.Name}}_kinds > 1 THEN 1 ELSE 0 END),
  SUM(CASE WHEN {{.Name}}_kinds = 2 AND {{.Name}}_least = -1 AND {{.Name}}_most = 1 THEN 1 ELSE 0 END),
  SUM(CASE WHEN {{.Name}}_kinds > 1 AND {{.Name}}_least >= 0 AND {{.Name}}_least = FLOOR({{.Name}}_least) AND {{.Name}}_most = FLOOR({{.Name}}_most) THEN 1 ELSE 0 END),
  SUM(CASE WHEN {{.Name}}_kinds > 1 AND ({{.Name}}_least = 0 OR {{.Name}}_least = 1) AND {{.Name}}_most - {{.Name}}_least + 1 = {{.Name}}_kinds THEN 1 ELSE 0 END),
  SUM(CASE WHEN ABS({{.Name}}_least) = 1 AND ABS({{.Name}}_most) = 1 AND {{.Name}}_kinds <= 2 THEN 0 ELSE 1 END)
  {{- end}}
FROM (
  SELECT key_id{{range .Carry}}, COUNT(DISTINCT {{.Name}}) AS {{.Name}}_kinds, MIN({{.Name}}) AS {{.Name}}_least, MAX({{.Name}}) AS {{.Name}}_most{{end}}
  FROM (
    SELECT {{.KeyID}} AS key_id{{range .Carry}}, {{.SQL}} AS {{.Name}}{{end}}
    {{template "repeated_key_rows" .}}
  ) AS numbered GROUP BY key_id
) AS ranges
{{- end}}

{{/* Rows: (day, the payloads that first appear on it and are not their key's first). */}}
{{define "extra_payloads" -}}
SELECT event_day, COUNT(*) FROM (
  SELECT event_day, ROW_NUMBER() OVER (PARTITION BY key_id ORDER BY event_day) AS place
  FROM (
    SELECT key_id, MIN(event_day) AS event_day
    FROM (SELECT {{.KeyID}} AS key_id, {{.PayloadID}} AS payload_id, {{.Day}} AS event_day {{template "repeated_key_rows" .}}) AS compared
    GROUP BY key_id, payload_id
  ) AS payloads
) AS placed
WHERE place > 1 GROUP BY event_day
{{- end}}

{{/* Rows: (day, the keys beyond the first that its contents have, its contents, then the values of each carried id). */}}
{{define "rekeyed" -}}
SELECT event_day, SUM(key_count - 1), COUNT(*){{range .Carry}}, COUNT(DISTINCT {{.Name}}){{end}} FROM (
  SELECT event_day, COUNT(DISTINCT key_id) AS key_count{{range .Carry}}, MIN({{.Name}}) AS {{.Name}}{{end}}
  FROM (
    SELECT {{.Day}} AS event_day, {{.KeyID}} AS key_id, {{.Args.Content}} AS content{{range .Carry}}, {{.SQL}} AS {{.Name}}{{end}}
    {{template "keyed" .}}
  ) AS keyed
  GROUP BY event_day, content
) AS contents GROUP BY event_day
{{- end}}

{{/* One row: (the undated rows whose key is a word for a total). */}}
{{define "total_labels" -}}
SELECT COUNT(*) FROM (SELECT LOWER(TRIM({{.Args.Label}})) AS label {{template "keyed" .}}) AS labelled
WHERE RTRIM(label, ':') IN ('total', 'totals', 'grand total', 'subtotal', 'sum', 'summe', 'gesamt', 'totale', 'totaal')
{{- end}}

{{/* One row: (rows, then the sum of each carried measure), of the rows that may be totals: undated ones, or else keyless ones. */}}
{{define "total_sums" -}}
SELECT COUNT(*){{range .Carry}}, {{.SQL}}{{end}} FROM {{.From}} AS t
WHERE {{if .Rule.TimeColumn}}{{.RangeFilter}}{{else}}{{.All}} AND {{.Keyless}}{{end}}
{{- end}}
