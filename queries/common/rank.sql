{{/*
What a copy is. Every template reads the table as t and names only its own aliases after that,
so no user's column can be taken for one of ours.
*/}}

{{define "keyed"}}FROM {{.Compared}} AS t WHERE {{.ReadFilter}} AND NOT ({{.Keyless}}){{end}}

{{define "repeated_key_rows_by_grouping" -}}
FROM {{.Compared}} AS t
  WHERE {{.ReadFilter}} AND NOT ({{.Keyless}})
    AND {{.KeyHash}} {{template "in_query"}} (
      SELECT {{.KeyHash}} FROM {{.Compared}} AS t
      WHERE {{.ReadFilter}} AND NOT ({{.Keyless}})
      GROUP BY 1 HAVING COUNT(*) > 1)
{{- end}}

{{define "candidates" -}}
-- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    {{.KeyID}} AS key_id,
    {{.PayloadID}} AS payload_id,
    {{- range .Order}}
    {{.SQL}} AS {{.Name}},
    {{- end}}
    {{- range .Carry}}
    {{.SQL}} AS {{.Name}},
    {{- end}}
    {{- with .Sign}}
    {{.}} AS change_sign,
    {{- end}}
    {{- with .Revision}}
    {{.}} AS revision,
    {{- end}}
    {{.Day}} AS event_day,
    {{.InRange}} AS in_range
  {{if .EveryKey}}{{template "keyed" .}}{{else}}{{template "repeated_key_rows" .}}{{end}}
)
{{- end}}

{{/*
Numbers the rows of each key and payload from the earliest. From the second on they are copies. In a change stream
a row may be added, retracted and added again, so there a copy is one with the same sign as the row before it.
*/}}
{{define "ranked" -}}
{{template "candidates" .}},
ranked AS (
  SELECT c.*,
    {{- if .Revision}}
    MAX(revision) OVER (PARTITION BY key_id) AS last_revision,
    {{- end}}
    {{- if .Sign}}
    CASE WHEN change_sign = 1 AND LEAD(change_sign) {{template "in_order" .}} IS NULL THEN 1 ELSE 0 END AS is_live,
    CASE WHEN change_sign = -1 AND LAG(change_sign) {{template "in_order" .}} IS NULL THEN 1 ELSE 0 END AS is_unmatched,
    CASE WHEN change_sign <> LAG(change_sign) {{template "in_order" .}} AND arrival = LAG(arrival) {{template "in_order" .}} THEN 1 ELSE 0 END AS is_tied,
    -- A row with the same sign as the one before it is a copy, and gets a 2.
    CASE WHEN change_sign = LAG(change_sign) {{template "in_order" .}} THEN 2 ELSE 1 END AS appearance
    {{- else}}
    {{- if .HasLookback}}
    SUM(in_range) OVER (PARTITION BY key_id, payload_id ORDER BY {{.Earliest}} ROWS UNBOUNDED PRECEDING) AS appearance_in_range,
    {{- end}}
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() {{template "in_order" .}} AS appearance
    {{- end}}
  FROM candidates AS c
)
{{- end}}

{{define "in_order"}}OVER (PARTITION BY key_id, payload_id ORDER BY {{.Earliest}}){{end}}

{{/*
Marks the rows that a repair removes. To keep one row a key, copies go first and payloads are then ranked by
their first appearance, so a replayed old state never wins. RANK leaves a tie for first place standing.
*/}}
{{define "removal" -}}
WITH {{template "ranked" .}},
{{- if .OneRowPerKey}}
-- Of the payloads of a key, the one that the plan keeps is number 1.
preferred AS (
  SELECT r.*,
    RANK() OVER (PARTITION BY key_id, CASE WHEN appearance = 1 THEN 'first' ELSE 'copy' END ORDER BY {{.Preferred}}) AS preference
  FROM ranked AS r
),
-- A row goes if it is in the planned range, and is a copy or has a payload that is not kept.
decided AS (SELECT p.*, CASE WHEN in_range = 1 AND (appearance > 1 OR preference > 1) THEN 1 ELSE 0 END AS is_removed FROM preferred AS p)
{{- else}}
-- A row goes if it is in the planned range and is a copy.
decided AS (SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed FROM ranked AS r)
{{- end}}
{{- end}}

{{/* The first and last day and partition, and the number of rows, of each key that may repeat. */}}
{{define "repeats" -}}
SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    {{if .HasPartitions}}MIN(partition_number){{else}}0{{end}} AS first_partition, {{if .HasPartitions}}MAX(partition_number){{else}}0{{end}} AS last_partition
  FROM (
    SELECT {{.KeyHash}} AS key_hash, {{.Day}} AS event_day, {{.Partition}} AS partition_number
    FROM {{.Compared}} AS t WHERE {{.ReadFilter}} AND NOT ({{.Keyless}})
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
{{- end}}

{{define "ranked_rows" -}}
SELECT {{range $i, $column := .Columns}}{{$column.SQL}} AS c{{$i}}, {{end}}1 AS one FROM {{.From}} AS t WHERE {{.ReadFilter}}
{{- end}}
