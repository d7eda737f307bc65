{{/*
What "unreplay prevent" prints. It marks the rows that "ranked" does, but keeps each row's own columns, so that a filter
on a time reaches the table through the window. Its own names start with unreplay_, which no column of the table may.
*/}}

{{define "numbered_rows" -}}
WITH compared AS (
  -- Spell the key and the rest of each row exactly, whatever the collation. NULL equals NULL.
  SELECT {{template "own_columns" .}},
    {{.KeyID}} AS unreplay_key,
    {{.PayloadID}} AS unreplay_payload,
    {{- range .Earlier}}
    {{.SQL}} AS {{.Name}},
    {{- end}}
    {{- with .Sign}}
    {{.}} AS unreplay_sign,
    {{- end}}
    ({{.Keyless}}) AS unreplay_keyless
  FROM {{.Rows}} AS t
  {{- with .Filter}}
  WHERE {{.}}
  {{- end}}
),
{{- if .Sign}}
paired AS (
  -- Set each change beside the one before it to the same row.
  SELECT t.*,
    LAG(unreplay_sign) OVER ({{template "equal_rows_in_order" .}}) AS unreplay_last_sign,
    LAG(unreplay_arrival) OVER ({{template "equal_rows_in_order" .}}) AS unreplay_last_arrival
  FROM compared AS t
),
numbered AS (
  -- A change with the sign of the one before it is a copy, and gets a 2.
  -- If nothing puts the changes to a row in order, none of them is.
  SELECT t.*,
    CASE WHEN unreplay_sign = unreplay_last_sign AND MAX(CASE
      WHEN unreplay_arrival IS NULL THEN 1
      WHEN unreplay_arrival = unreplay_last_arrival AND unreplay_sign <> unreplay_last_sign THEN 1
      ELSE 0 END) OVER (PARTITION BY {{.Equal}}) = 0
    THEN 2 ELSE 1 END AS unreplay_appearance
  FROM paired AS t
)
{{- else}}
numbered AS (
  -- Number equal rows from the earliest. From the second on they are copies.
  SELECT t.*,
    ROW_NUMBER() OVER (
      {{template "equal_rows_in_order" .}}
    ) AS unreplay_appearance
  FROM compared AS t
)
{{- end}}
{{- end}}

{{define "equal_rows_in_order" -}}
PARTITION BY {{.Equal}}{{range $i, $term := .Earlier}}{{if $i}}, {{else}} ORDER BY {{end}}{{.Name}} NULLS LAST{{end}}
{{- end}}

{{/* Selects, as .List spells them, the rows that are not copies. */}}
{{define "without_copies" -}}
{{template "numbered_rows" .}}
-- Keep all but the copies. A row with no key is never one.
SELECT {{.List}}
FROM numbered AS t
WHERE unreplay_appearance = 1 OR unreplay_keyless
{{- end}}

{{define "deduped_view" -}}
CREATE VIEW {{.ViewName}} AS
{{template "without_copies" .}};
{{end}}

{{define "only_copies" -}}
{{template "numbered_rows" .}}
-- List the copies. A row with no key is never one.
SELECT {{.List}}
FROM numbered AS t
WHERE unreplay_appearance > 1 AND NOT unreplay_keyless
{{end}}

{{define "create_staging" -}}
{{with .Definitions -}}
-- Make the staging table, which takes each batch first.
CREATE TABLE IF NOT EXISTS {{$.Rows}} (
  {{- range $i, $definition := .}}{{if $i}},{{end}}
  {{$definition}}
  {{- end}}
);

{{end -}}
{{end}}

{{/* True where the table's row t equals the batch's row s. The hints only let an index find it. */}}
{{define "already_loaded" -}}
{{.KeyID}} = s.unreplay_key
    AND {{.PayloadID}} = s.unreplay_payload
    AND NOT ({{.Keyless}})
    {{- range .Hints}}
    AND {{.}}
    {{- end}}
{{- end}}

{{/* Follows an INSERT INTO. */}}
{{define "new_rows" -}}
{{template "numbered_rows" .}},
batch AS (
  -- Drop the repeats within the batch. A row with no key is never one.
  SELECT * FROM numbered WHERE unreplay_appearance = 1 OR unreplay_keyless
)
-- Add each row, unless the table has one with the same key and payload.
SELECT {{.Inserted "s."}}
FROM batch AS s
WHERE NOT EXISTS (
  SELECT 1 FROM {{.Target.From}} AS t
  WHERE {{template "already_loaded" .}}
)
{{- end}}

{{/* Counts the values that a unique index would find more than once. */}}
{{define "repeated_values" -}}
SELECT COUNT(*) FROM (
  SELECT 1 AS one FROM {{.From}} AS t WHERE NOT ({{.Keyless}}) GROUP BY {{.Args.Value}} HAVING COUNT(*) > 1
) AS repeated
{{- end}}
