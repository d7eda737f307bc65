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
-- It has a row for each apply, undo and purge in this dataset.
CREATE TABLE IF NOT EXISTS {{.Log}} (
  format_version INT64, plan_id STRING, step INT64, action STRING, done_at TIMESTAMP, actor STRING,
  table_name STRING, quarantine_schema STRING, quarantine_table STRING, rows_before INT64, rows_after INT64)

{{setup "Create the quarantine, unless an earlier try did"}}
-- An empty table with the same columns, labelled with the id of this plan.
CREATE TABLE IF NOT EXISTS {{.Quarantine.From}} (
  {{- range $i, $c := .Columns}}{{if $i}},{{end}}
  {{$c.Stored}} {{$c.Type}}
  {{- end}})
OPTIONS(description = 'Rows that unreplay removed, kept so that it can undo the repair.', labels = [('unreplay_plan', {{.PlanID}})]
  {{- with .Table.Protection}},
  {{.}}
  {{- end}}
  {{- if .QuarantineDays}},
  {{template "expiration" .}}
  {{- end}})
{{- if and .QuarantineDays .ReuseQuarantine}}

{{setup "Count its days from now"}}
ALTER TABLE {{.Quarantine.From}} SET OPTIONS({{template "expiration" .}})
{{- end}}
{{- end}}

{{define "expiration"}}expiration_timestamp = TIMESTAMP_ADD(CURRENT_TIMESTAMP(), INTERVAL {{.QuarantineDays}} DAY){{end}}

{{/*
Each statement is billed for the columns that it reads, however often it reads them. So one statement does all that needs
the table before the change, and one all that needs it after. Each part of them still reads the table for itself.

With no row id, a DELETE cannot pick one of two identical rows. So it takes every row that has the key, the time, the
delivery values and the partition of a removed one, which spares it the payloads, and those that stay are written back.
Each column of unreplay_ranked is NULL, which costs nothing to read, in the rows that the step that reads it does not need.
*/}}
{{define "measure_before" -}}
{{if .Undoing}}{{template "only_measure_before" .}}{{else -}}
{{step "Measure the rows before, rank each key's rows, and set aside those that the DELETE will take"}}
-- This only fills temporary tables. It is one statement so that the table is billed once.
CREATE TEMP TABLE unreplay_ranked AS
SELECT IF(is_removed = 1, MD5(likeness), NULL) AS likeness_hash,
  IF(is_removed = 1, whole_row, NULL) AS removed, IF(is_removed = 0, whole_row, NULL) AS kept, NULL AS measures
FROM (
{{template "removal" .Ranking}}
SELECT likeness, whole_row, is_removed, MAX(is_removed) OVER (PARTITION BY likeness) AS is_taken FROM decided
) AS marked
WHERE is_taken = 1
UNION ALL
SELECT NULL, NULL, NULL, found FROM (
SELECT m.*
{{- if .Window}},
{{template "repeats_within_days" .}} AS repeats_within_days
{{- end}}
{{- if .Ranking.OneRowPerKey}},
{{template "conflicts_ordered" .}} AS conflicts_ordered
{{- end}}
FROM (
{{template "measure" .Before}}
) AS m
) AS found
{{step ""}}
CREATE TEMP TABLE unreplay_before AS SELECT measures.* FROM unreplay_ranked WHERE measures IS NOT NULL
{{- end}}
{{- end}}

{{define "move_to_quarantine" -}}
{{step "Copy the rows to remove to the quarantine"}}
-- Whole rows, with every column, which undo puts back.
INSERT INTO {{.Quarantine.From}} ({{template "stored_names" .}})
SELECT removed.* FROM unreplay_ranked WHERE removed IS NOT NULL

{{check "planned_count"}}
@@row_count = {{.Rows}}

{{step "Delete them, and the rows that it cannot tell from them, from the table"}}
-- A row has no id, so a copy cannot be deleted without an original that looks like it.
DELETE FROM {{.Table.From}} AS t
WHERE {{.Ranking.ReadFilter}}
  AND MD5({{.Table.Likeness}}) IN (SELECT likeness_hash FROM unreplay_ranked WHERE likeness_hash IS NOT NULL)

{{check "deleted_as_staged"}}
@@row_count = (SELECT COUNT(*) - 1 FROM unreplay_ranked)

{{step "Write back those that stay"}}
-- These are the originals that the DELETE took, with their values unchanged.
INSERT INTO {{.Table.From}} ({{template "names" .}})
SELECT kept.* FROM unreplay_ranked WHERE kept IS NOT NULL
{{step ""}}
DROP TABLE unreplay_ranked
{{- end}}

{{define "measure_after" -}}
{{if .Undoing}}{{template "only_measure_after" .}}{{else -}}
{{step "Measure the rows after"}}
-- The same counts and sums again, for the table and the quarantine, which the proofs compare.
CREATE TEMP TABLE unreplay_after AS
SELECT m.*, quarantined,
{{template "is_planned" .}} AS planned_rows,
{{template "no_copy_left" .}} AS no_copy_left
FROM (
{{template "measure" .After}}
) AS m CROSS JOIN (
{{template "measure" .Quarantine}}
) AS quarantined
{{step ""}}
CREATE TEMP TABLE unreplay_removed AS SELECT quarantined.* FROM unreplay_after
{{- end}}
{{- end}}

{{define "found_repeats_within_days"}}(SELECT repeats_within_days FROM unreplay_before){{end}}
{{define "found_conflicts_ordered"}}(SELECT conflicts_ordered FROM unreplay_before){{end}}
{{define "found_planned_rows"}}(SELECT planned_rows FROM unreplay_after){{end}}
{{define "found_no_copy_left"}}(SELECT no_copy_left FROM unreplay_after){{end}}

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
