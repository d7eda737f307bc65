{{define "or_null"}}toNullable({{.}}){{end}}
{{define "whole_type"}}Nullable(Int64){{end}}

{{/* A star leaves out MATERIALIZED columns. */}}
{{define "own_columns"}}{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$c.SQL}} AS {{$.Dialect.Quote $c.Name}}{{end}}{{end}}

{{/* A table as its merges will leave it. They never join rows of different partitions. */}}
{{define "as_merged" -}}
(SELECT {{template "own_columns" .}}{{if .HasParts}}, t._partition_id AS _partition_id{{end}} FROM {{.From}} AS t FINAL
  {{- if .WithinPartitions}} SETTINGS do_not_merge_across_partitions_select_final = 1{{end}})
{{- end}}

{{/* Each use of a correlated subquery is limited, and a set does the same work. */}}
{{define "load" -}}
{{with .Definitions -}}
-- Make the staging table, which takes each batch first.
CREATE TABLE IF NOT EXISTS {{$.Rows}} (
  {{- range $i, $definition := .}}{{if $i}},{{end}}
  {{$definition}}
  {{- end}}
) ENGINE = MergeTree ORDER BY tuple();

{{end -}}
INSERT INTO {{or .Target.Unmerged .Target.From}} ({{.Inserted ""}})
{{template "numbered_rows" .}}
-- Add each row, unless it repeats one of the batch or of the table. A row with no key never does.
SELECT {{.Inserted "s."}}
FROM numbered AS s
WHERE unreplay_keyless OR (unreplay_appearance = 1 AND (unreplay_key, unreplay_payload) GLOBAL NOT IN (
  SELECT {{.KeyID}}, {{.PayloadID}} FROM {{.Target.From}} AS t
  WHERE {{.KeyHash}} GLOBAL IN (SELECT {{.KeyHash}} FROM {{.Rows}} AS t)
))
-- Otherwise a row may be dropped as one of a block that was seen before, or reach its shard only after the next load.
SETTINGS insert_deduplicate = 0, distributed_foreground_insert = 1;
{{end}}
