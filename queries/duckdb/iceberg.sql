{{/* Rows: (a file, the file with the originals, a day, the copies). */}}
{{define "copies_by_commit" -}}
WITH {{template "ranked" .}},
paired AS (SELECT file_number, event_day, in_range, appearance, FIRST_VALUE(file_number) {{template "in_order" .}} AS original FROM ranked)
SELECT file_number, original, event_day, COUNT(*) FROM paired WHERE in_range = 1 AND appearance > 1 GROUP BY 1, 2, 3 ORDER BY 1, 2, 3
{{- end}}

{{/*
The row ids that position deletes remove. They reach the data files of their own commit and earlier ones, within their partition,
or in any if they are known to be for one file.
*/}}
{{define "deleted_by_position" -}}
SELECT f.first_row + d.pos
FROM (SELECT file_path, pos, CAST(file_index AS BIGINT) AS number FROM {{.Reader}}) AS d
JOIN (VALUES {{.DeleteFiles}}) AS df(number, sequence_number, scope, has_target) ON df.number = d.number
JOIN (VALUES {{.DataFiles}}) AS f(path, first_row, row_count, sequence_number, scope) ON f.path = d.file_path
WHERE df.sequence_number >= f.sequence_number AND (df.has_target OR df.scope = f.scope) AND d.pos >= 0 AND d.pos < f.row_count
{{- end}}

{{/* The row ids that equality deletes remove. They reach only earlier commits, within their partition, or in any if they have none. */}}
{{define "deleted_by_value" -}}
SELECT r.row_id FROM {{.Rows}} AS r SEMI JOIN (
  SELECT {{range .Fields}}{{.}}, {{end}}scope, MAX(sequence_number) AS sequence_number FROM {{.Deletes}} GROUP BY ALL
) AS d ON {{range .Fields}}d.{{.}} IS NOT DISTINCT FROM r.{{.}} AND {{end -}}
d.sequence_number > r.sequence_number AND (d.scope = '' OR d.scope = r.scope)
{{- end}}

{{/*
This is Spark's SQL, in which a MERGE cannot name a row by its file and position. So it deletes all the rows of each
payload that repeats, and in the same commit inserts the earliest again.
*/}}
{{define "spark_removal" -}}
MERGE INTO {{.Table}} AS t USING (SELECT * FROM (SELECT t.*,
{{- ""}} ROW_NUMBER() OVER (PARTITION BY {{.Compared}} ORDER BY {{range .Order}}{{.}} NULLS LAST, {{end}}1) AS unreplay_appearance,
{{- ""}} COUNT(*) OVER (PARTITION BY {{.Compared}}) AS unreplay_rows
{{- ""}} FROM {{.Table}} AS t WHERE NOT ({{.Keyless}}){{range .Bounds}} AND {{.}}{{end}}) AS ranked
{{- ""}} CROSS JOIN (VALUES (TRUE), (FALSE)) AS roles(unreplay_stays) WHERE unreplay_appearance = 1 AND unreplay_rows > 1) AS s
{{- ""}} ON NOT s.unreplay_stays{{range .Matches}} AND {{.}}{{end}}{{range .Bounds}} AND {{.}}{{end}}
{{- ""}} WHEN MATCHED THEN DELETE WHEN NOT MATCHED AND s.unreplay_stays THEN INSERT *
{{- end}}
