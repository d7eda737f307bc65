{{/* Which files hold which rows. A row is in the last file that starts at or before its place. */}}

{{define "extents" -}}
extents AS (SELECT * FROM (VALUES {{.}}) AS listed(file_number, first_place))
{{- end}}

{{/* Rows: (a file, the file with the originals, the copies, the originals that they repeat). */}}
{{define "copies_by_file" -}}
WITH {{template "ranked" .}},
{{template "extents" .Args.Extents}},
paired AS (SELECT place, in_range, appearance, FIRST_VALUE(place) {{template "in_order" .}} AS original FROM ranked),
copies AS (SELECT place, original FROM paired WHERE in_range = 1 AND appearance > 1)
SELECT here.file_number, there.file_number, COUNT(*), COUNT(DISTINCT original)
FROM copies ASOF JOIN extents AS here ON place >= here.first_place ASOF JOIN extents AS there ON original >= there.first_place
GROUP BY 1, 2 ORDER BY 1, 2
{{- end}}

{{/* Rows: (a file, the rows that it loses), for each file with a row of a key that loses any. */}}
{{define "removal_by_file" -}}
{{template "removal" .}},
{{template "extents" .Args.Extents}},
involved AS (SELECT place, is_removed FROM decided QUALIFY MAX(is_removed) OVER (PARTITION BY key_id) = 1)
SELECT file_number, SUM(is_removed) FROM involved ASOF JOIN extents ON place >= first_place GROUP BY 1 ORDER BY 1
{{- end}}

{{/* The number of payloads, or with OneRowPerKey of keys, that are only in the files from some place on. */}}
{{define "only_in_last_files" -}}
SELECT COUNT(*) FROM (
  SELECT 1 {{template "keyed" .}}
  GROUP BY {{.KeyID}}{{if not .OneRowPerKey}}, {{.PayloadID}}{{end}} HAVING MIN({{.Position}}) >= {{.Args.First}}
) AS missing
{{- end}}
