{{/* BigQuery allows no lasting DDL inside a transaction. With no exception handler, any error rolls back and fails the job. */}}
{{define "script" -}}
{{template "heading" .}}
{{template "steps" .Before}}
BEGIN TRANSACTION;
{{template "steps" .Inside}}
COMMIT TRANSACTION;
{{template "steps" .After}}
{{- end}}

{{/*
The quarantine outlasts a rollback, so a label says whose it is. It is never dropped here, as another run may
have filled it. It is not partitioned, so that no partition expiration takes rows from it.
*/}}
{{define "create_tables" -}}
{{setup "Create the log of repairs, unless it is there"}}
CREATE TABLE IF NOT EXISTS {{.Log}} (
  format_version INT64, plan_id STRING, step INT64, action STRING, done_at TIMESTAMP, actor STRING,
  table_name STRING, quarantine_schema STRING, quarantine_table STRING, rows_before INT64, rows_after INT64)

{{setup "Create the quarantine, unless an earlier try did"}}
CREATE TABLE IF NOT EXISTS {{.Quarantine.From}} (
  {{- range $i, $c := .Columns}}{{if $i}},{{end}}
  {{$c.Stored}} {{$c.Type}}
  {{- end}})
OPTIONS(description = 'Rows that unreplay removed, kept so that it can undo the repair.', labels = [('unreplay_plan', {{.PlanID}})])
{{- end}}

{{/*
With no row id, a DELETE cannot pick one of two identical rows. So every row that equals a removed one in all
its values and its partition is deleted, and the one that stays, if any, is written back. No other row is touched.
*/}}
{{define "move_to_quarantine" -}}
{{step "Rank each key's rows, and set aside those to remove with any that are identical to them"}}
CREATE TEMP TABLE unreplay_ranked AS
{{template "removal" .Ranking}}
SELECT row_id, is_removed{{range .Columns}}, {{.Alias}}{{end}}
FROM (SELECT d.*, MAX(is_removed) OVER (PARTITION BY row_id) AS is_touched FROM decided AS d) AS marked
WHERE is_touched = 1

{{step "Copy the rows to remove to the quarantine"}}
INSERT INTO {{.Quarantine.From}} ({{template "stored_names" .}})
SELECT {{template "aliases" .}} FROM unreplay_ranked WHERE is_removed = 1

{{step "Delete them, and the rows identical to them, from the table"}}
DELETE FROM {{.Table.From}} AS t
WHERE {{.Ranking.ReadFilter}}
  AND {{.Table.WholeRow}} IN (SELECT row_id FROM unreplay_ranked)

{{check "deleted_as_staged"}}
@@row_count = (SELECT COUNT(*) FROM unreplay_ranked)

{{step "Write back the identical rows that stay"}}
INSERT INTO {{.Table.From}} ({{template "names" .}})
SELECT {{template "aliases" .}} FROM unreplay_ranked WHERE is_removed = 0
{{step ""}}
DROP TABLE unreplay_ranked
{{- end}}

{{/*
The rows go in the transaction, so that the log is true even if the DROP never runs. Inserts never conflict,
so an apply may have committed meanwhile: then the table is not empty, and stays.
*/}}
{{define "drop_quarantine" -}}
{{step "Empty the quarantine"}}
DELETE FROM {{.Quarantine.From}} WHERE TRUE

{{setup "Drop it"}}
ASSERT (NOT EXISTS (SELECT 1 FROM {{.Quarantine.From}})) AS 'the quarantine was filled again meanwhile'
{{setup ""}}
DROP TABLE {{.Quarantine.From}}
{{- end}}

{{define "aliases"}}{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$c.Alias}}{{end}}{{end}}
