{{/*
What a copy is. Every template reads the table as t and names only its own aliases after that,
so no user's column can be taken for one of ours.
*/}}

{{/* The keyed rows whose key may repeat. A hash only narrows the search. */}}
{{define "suspects" -}}
FROM {{.From}} AS t
  WHERE {{.ReadFilter}} AND NOT ({{.Keyless}})
    AND {{.KeyHash}} IN (
      SELECT {{.KeyHash}} FROM {{.From}} AS t
      WHERE {{.ReadFilter}} AND NOT ({{.Keyless}})
      GROUP BY 1 HAVING COUNT(*) > 1)
{{- end}}

{{/* Numbers the rows of each key and payload from the earliest. From the second on they are copies. */}}
{{define "ranked" -}}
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
    {{.Day}} AS event_day,
    {{.InRange}} AS in_range
  {{template "suspects" .}}
),
ranked AS (
  SELECT c.*,
    {{- if .HasLookback}}
    SUM(in_range) OVER (PARTITION BY key_id, payload_id ORDER BY {{.Earliest}} ROWS UNBOUNDED PRECEDING) AS appearance_in_range,
    {{- end}}
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY {{.Earliest}}) AS appearance
  FROM candidates AS c
)
{{- end}}

{{/*
The rows that a repair removes. To keep one row a key, copies go first and payloads are then ranked by
their first appearance, so a replayed old state never wins. RANK leaves a tie for first place standing.
*/}}
{{define "removal" -}}
WITH {{template "ranked" .}},
{{- if .OneRowPerKey}}
preferred AS (
  SELECT r.*,
    RANK() OVER (PARTITION BY key_id, LEAST(appearance, 2) ORDER BY {{.Preferred}}) AS preference
  FROM ranked AS r
),
removal AS (SELECT * FROM preferred WHERE in_range = 1 AND (appearance > 1 OR preference > 1))
{{- else}}
removal AS (SELECT * FROM ranked WHERE in_range = 1 AND appearance > 1)
{{- end}}
{{- end}}

{{/* The first and last day, and the number of rows, of each key that may repeat. */}}
{{define "repeats" -}}
SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count
  FROM (
    SELECT {{.KeyHash}} AS key_hash, {{.Day}} AS event_day
    FROM {{.From}} AS t WHERE {{.ReadFilter}} AND NOT ({{.Keyless}})
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
{{- end}}
