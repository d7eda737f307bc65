{{/*
The shell goes on after an error, and one about a name or a type leaves the transaction open. So each check that passes
notes the transaction's id, and the last statement, which names no table, dooms the transaction unless they all have.
*/}}
{{define "script" -}}
{{template "heading" .}}
-- A check that passes sets a variable unreplay_passed_N, and the commit needs them all.

-- Checksums are taken over times as they are written in UTC.
SET TimeZone = 'UTC';
BEGIN TRANSACTION;
{{range $i, $step := .Body}}
{{- with .Purpose}}
-- {{.}}
{{end}}
{{- if .Check}}SET VARIABLE unreplay_passed_{{$i}} = (SELECT txid_current() WHERE ({{.SQL}}) = 'ok'){{else}}{{.SQL}}{{end}};
{{end}}
-- Check that every check above has passed, in this transaction
SELECT CASE WHEN TRUE
{{- range $i, $step := .Body}}{{if .Check}}
  AND getvariable('unreplay_passed_{{$i}}') = txid_current()
{{- end}}{{end}}
THEN 'ok' ELSE error('unreplay: an earlier statement failed, so nothing is changed') END;

COMMIT;
{{template "steps" .After}}
{{- end}}

{{define "create_tables" -}}
{{template "create_log" .}}
{{check "quarantine_free"}}
NOT EXISTS (
  SELECT 1 FROM information_schema.tables WHERE table_catalog = current_database()
    AND lower(table_schema) = lower({{.Table.Dialect.Literal .QuarantineName.Schema}})
    AND lower(table_name) = lower({{.Table.Dialect.Literal .QuarantineName.Table}}))
{{- end}}

{{define "check_recorded" -}}
{{check "repair_recorded"}}
(SELECT COUNT(*) FROM {{.Log}} WHERE plan_id = {{.PlanID}}) = {{.Step}}
{{- end}}

{{/* All that is deleted or written needs this list, so it is not made where each statement would commit alone. */}}
{{define "list_removal" -}}
{{step "Rank each key's rows and list the ones to remove"}}
-- This only makes a list of row ids, and fails if no transaction is open.
SET VARIABLE unreplay_transaction = txid_current()
{{step ""}}
CREATE TEMP TABLE unreplay_removal AS SELECT row_id FROM (
{{template "rows_to_remove" .}})
WHERE CASE WHEN getvariable('unreplay_transaction') = txid_current() THEN TRUE ELSE error('unreplay: no transaction is open') END
{{- end}}

{{/*
A rowid is only good within one transaction. The day filter lets the scans skip the rest of the table.
CREATE TABLE AS copies the types and nothing else: no default, constraint or generation. It must bring
the rows too: in DuckDB 2.0.0, a large INSERT into a table that an empty CREATE TABLE AS made cannot
be read until the commit, so the proofs would fail.
*/}}
{{define "move_to_quarantine" -}}
{{template "list_removal" .}}

{{setup "Copy them to the quarantine"}}
-- Whole rows, with every column, which undo puts back.
CREATE TABLE {{.Quarantine.From}} AS
SELECT t.* FROM {{.Table.From}} AS t
WHERE {{.Ranking.ReadFilter}} AND t.rowid IN (SELECT row_id FROM unreplay_removal)

{{step "Delete them from the table"}}
-- This is the only change to the table. It takes the listed rows and no others.
DELETE FROM {{.Table.From}} AS t
WHERE {{.Ranking.ReadFilter}} AND t.rowid IN (SELECT row_id FROM unreplay_removal)
{{step ""}}
DROP TABLE unreplay_removal
{{- end}}

{{/*
Where most rows repeat and only their places order them, it is four times quicker to ask for the first of
each payload, which DuckDB finds without sorting. The plan's checksum comes from the common ranking.
*/}}
{{define "rows_to_remove" -}}
{{with .MostlyRepeated -}}
WITH {{template "candidates" .ForGrouping}},
-- The first row of each key and payload stays.
earliest AS (SELECT row_id FROM candidates QUALIFY ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY row_id) = 1)
-- Every other row that has a key is a copy of one of those.
SELECT row_id FROM (SELECT {{.RowID}} AS row_id {{template "keyed" .}}) ANTI JOIN earliest USING (row_id)
{{- else}}{{template "ranked_for_removal" .}}{{end}}
{{- end}}

{{/*
The repair of files, for running by hand: DuckDB's own reader and writer take the place of ours.
A file cannot be rolled back, so it is written after the commit, from a table that a rollback would have taken away.
*/}}
{{define "clean_by_hand" -}}
{{step "Read the files"}}
-- Into a temporary table. The files themselves are not changed.
CREATE TEMP TABLE unreplay_source AS {{.Load}}

{{check "table_unchanged"}}
(SELECT COUNT(*) - 1 FROM (DESCRIBE unreplay_source)) = {{.Table.StoredColumns}}

{{template "choose" .}}

{{step "Keep the other rows"}}
-- Every row that is not in the list.
CREATE TEMP TABLE unreplay_cleaned AS
SELECT * FROM unreplay_source AS t WHERE {{.Table.Position}} NOT IN (SELECT row_id FROM unreplay_removal)

{{template "prove_repair" .}}

{{template "drop_measures" .}}
{{step ""}}
DROP TABLE unreplay_removal
{{step ""}}
DROP TABLE unreplay_source

{{setup "Write the cleaned file"}}
-- If any check has failed, unreplay_cleaned was rolled back, and nothing is written.
{{.Save}}
{{setup ""}}
DROP TABLE unreplay_cleaned
{{- end}}
