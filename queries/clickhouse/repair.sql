{{/*
There is no transaction. So an apply copies the rows of the repeated keys in one statement, fills the quarantine, and proves the
removal on that copy. Only then does it delete, and it proves the same again on what the table has left of those rows.
*/}}

{{define "script" -}}
{{template "heading" .}}

SET async_insert = 0, insert_deduplicate = 0, mutations_sync = 1, max_partitions_per_insert_block = 0, flatten_nested = 0,
  final = 0, use_query_cache = 0, join_use_nulls = 0, prefer_column_name_to_alias = 0, session_timezone = '',
  read_overflow_mode = 'throw', set_overflow_mode = 'throw', group_by_overflow_mode = 'throw', sort_overflow_mode = 'throw',
  distinct_overflow_mode = 'throw', timeout_overflow_mode = 'throw', result_overflow_mode = 'throw';
{{template "steps" .Steps}}
{{- end}}

{{define "now"}}now64(6){{end}}

{{define "if_proved"}} WHERE {{template "all_passed"}}{{end}}
{{define "all_passed"}}(SELECT COUNT(*) FROM unreplay_passed) = {{checksSoFar}}{{end}}

{{define "scratch"}}CREATE OR REPLACE TEMPORARY TABLE {{.}} ENGINE = MergeTree ORDER BY tuple() AS{{end}}
{{define "tally"}}CREATE OR REPLACE TEMPORARY TABLE {{.}} ENGINE = Memory AS{{end}}
{{define "durable"}}fsync_after_insert = 1, fsync_part_directory = 1{{end}}

{{define "guard_purge" -}}
{{step "Start to count the checks that pass"}}
-- No row is changed unless all have, even in a client that carries on after an error.
CREATE OR REPLACE TEMPORARY TABLE unreplay_passed (passed UInt8) ENGINE = Memory
{{end}}

{{define "guard" -}}
{{template "guard_purge" .}}
{{check "table_unchanged"}}
{{.Table.Guard}}
{{if not .Resuming}}
{{check "turn_taken"}}
NOT EXISTS ({{template "work_tables" (.Table.Dialect.Literal .Table.Stepwise.WorkPrefix)}})

{{check "no_mutation"}}
NOT EXISTS (SELECT 1 FROM system.mutations WHERE {{template "of_table" .}} AND NOT is_done)
{{end}}
{{- end}}

{{define "of_table" -}}
database = {{.Table.Dialect.Literal .TableName.Schema}} AND table = {{.Table.Dialect.Literal .TableName.Table}}
{{- end}}

{{define "as_inspected" -}}
(SELECT toString(any(uuid)) FROM system.tables WHERE database = {{.Database}} AND name = {{.Table}}) = {{.UUID}}
AND (SELECT arraySort(groupArray((name, type))) {{template "own_stored_columns" .}}) = arraySort([{{.Columns}}])
{{- end}}

{{define "name_rows"}}ALTER TABLE {{.}} MODIFY SETTING enable_block_number_column = 1, enable_block_offset_column = 1;{{end}}

{{/* A part can move between two tables only if they are laid out alike. Without the two settings, it gets a new block number there. */}}
{{define "same_layout" -}}
ENGINE = {{.Engine}}
SETTINGS {{template "storage" .}}, allow_nullable_key = 1, allow_floating_point_partition_key = 1, allow_suspicious_indices = 1,
  allow_experimental_reverse_key = 1, enable_block_number_column = 0, enable_block_offset_column = 0{{with .Granularity}}, {{.}}{{end}}
{{- end}}

{{define "storage"}}storage_policy = {{.Policy}}, {{template "durable"}}{{end}}

{{define "create_tables" -}}
{{setup "Create the log of repairs, unless it is there"}}
-- It has a row for each apply, undo and purge in this database.
CREATE TABLE IF NOT EXISTS {{.Log}} (
  format_version Int32, plan_id String, step Int32, action String, done_at DateTime64(6, 'UTC'), actor String,
  table_name String, quarantine_schema String, quarantine_table String, rows_before Int64, rows_after Int64)
ENGINE = MergeTree ORDER BY tuple() SETTINGS {{template "durable"}}
{{if not .ReuseQuarantine}}
{{check "quarantine_free"}}
NOT EXISTS (
  SELECT 1 FROM system.tables
  WHERE database = {{.Table.Dialect.Literal .QuarantineName.Schema}} AND name = {{.Table.Dialect.Literal .QuarantineName.Table}})
{{end}}
{{- end}}

{{define "column_names"}}{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$.Dialect.Quote $c.Name}}{{end}}{{end}}
{{define "column_types"}}{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$.Dialect.Quote $c.Name}} {{$c.Type}}{{end}}{{end}}

{{/* Names one row of the table whatever merges do. A mutation can give the rows of an attached part other names, and the second proof then fails. */}}
{{define "row_name"}}(_partition_id, _block_number, _block_offset, {{.}}){{end}}

{{define "listed_name"}}unreplay_id.1, unreplay_id.2, unreplay_id.3, unreplay_id.4{{end}}

{{define "copy_rows" -}}
SELECT {{template "own_columns" .}}, {{template "row_name" .Digest}} AS unreplay_id
{{- end}}

{{define "measure_before" -}}
{{step "Copy the rows of the keys that repeat"}}
-- One statement sees one state of the table, so the proofs do not mind what is inserted later.
{{template "scratch" "unreplay_rows_before"}}
{{template "copy_rows" .Live}}
{{template "repeated_key_rows" .Live}}

{{check "rows_named"}}
(SELECT COUNT(*) = COUNT(DISTINCT unreplay_id) FROM unreplay_rows_before)

{{step "Measure the rows before"}}
-- Count the rows and add up their hashes, for the proofs to compare. This changes nothing.
{{template "tally" "unreplay_others"}}
SELECT ({{template "count" .Table}}) - ({{template "count" .Before}}) AS other_rows
{{step ""}}
{{template "tally" "unreplay_before"}}
{{template "measure_with_others" .Before}}
{{- end}}

{{define "measure_with_others" -}}
SELECT * REPLACE (rows_in_range + (SELECT other_rows FROM unreplay_others) AS rows_in_range) FROM (
{{template "measure" .}}
) AS measured
{{- end}}

{{define "create_quarantine" -}}
CREATE TABLE IF NOT EXISTS {{.Quarantine.From}} ({{template "column_types" .Table}})
{{.Table.Stepwise.Layout}}
COMMENT {{.QuarantineMark}}
{{- end}}

{{define "move_to_quarantine" -}}
{{step "Rank each key's rows and list the ones to remove"}}
-- This only makes a list of row ids.
{{template "scratch" "unreplay_removal"}}
{{template "rows_to_remove" .}}

{{setup "Mark the repair as under way"}}
-- If this script stops before it drops this table, dedupe apply or dedupe undo puts back whatever has gone.
CREATE TABLE {{.Work "removing"}} ({{template "column_types" .Table}}, unreplay_id Tuple(String, UInt64, UInt64, Int128, Int64))
ENGINE = MergeTree ORDER BY tuple() SETTINGS {{.Table.Stepwise.Storage}}
COMMENT {{.WorkNote}}

{{setup "Create the quarantine"}}
{{template "create_quarantine" .}}

{{step "Copy the rows to remove into the quarantine"}}
INSERT INTO {{.Quarantine.From}}
SELECT {{template "column_names" .Table}} FROM unreplay_rows_before
WHERE unreplay_id IN (SELECT row_id FROM unreplay_removal) AND {{template "all_passed"}}

{{step "Try the removal on the copied rows"}}
{{template "scratch" "unreplay_rows_after"}}
SELECT * FROM unreplay_rows_before WHERE unreplay_id NOT IN (SELECT row_id FROM unreplay_removal)
{{- end}}

{{define "measure_after" -}}
{{step "Measure the rows after"}}
-- The same counts and sums, over the rows that are left.
{{template "tally" "unreplay_after"}}
{{template "measure_with_others" .After}}

{{step "Measure the removed rows"}}
-- Their count and sum must make up the difference between before and after.
{{template "tally" "unreplay_removed"}}
{{template "measure" .Quarantine}}
{{- end}}

{{define "remove_proved" -}}
{{check "table_unchanged"}}
{{.Table.Guard}}

{{step "Drop the trial's rows"}}
-- The second proof could otherwise read them in place of the table's.
DROP TEMPORARY TABLE unreplay_rows_after

{{step "List the proved rows for the server to delete"}}
-- Each id ends in the number of rows that had the same content.
INSERT INTO {{.Work "removing"}}
SELECT {{template "column_names" .Table}}, tupleConcat(unreplay_id, tuple(unreplay_equals))
FROM (SELECT *, COUNT(*) OVER (PARTITION BY unreplay_id.4) AS unreplay_equals FROM unreplay_rows_before) AS counted
WHERE unreplay_id IN (SELECT row_id FROM unreplay_removal) AND {{template "all_passed"}}

{{step "Delete exactly those rows"}}
-- A row goes only if its partition, block number, offset and content are all listed. Rows inserted meanwhile are not.
ALTER TABLE {{.Table.From}} DELETE
WHERE _partition_id IN (SELECT unreplay_id.1 FROM {{.Work "removing"}})
  AND (_block_number, _block_offset) IN (SELECT unreplay_id.2, unreplay_id.3 FROM {{.Work "removing"}})
  AND {{template "row_name" .BareDigest}} IN (SELECT {{template "listed_name"}} FROM {{.Work "removing"}})
SETTINGS mutations_sync = 1

{{step "Read what the table has left of the copied rows"}}
{{template "scratch" "unreplay_rows_after"}}
{{template "copy_rows" .Live}}
{{template "keyed" .Live}} AND {{.Live.KeyHash}} IN (SELECT {{.Live.KeyHash}} FROM unreplay_rows_before AS t)
  AND unreplay_id IN (SELECT t.unreplay_id FROM unreplay_rows_before AS t)

{{template "prove_repair" .}}
{{end}}

{{define "drop_measures" -}}
{{setup "Mark the repair as finished"}}
-- The first table is made only if the repair is on record, and without it the DROP stops short of the second.
CREATE OR REPLACE TEMPORARY TABLE unreplay_recorded ENGINE = Memory AS SELECT * FROM numbers(assumeNotNull((
  SELECT throwIf(COUNT(*) = 0 OR NOT {{template "all_passed"}}, 'The repair did not finish; run unreplay dedupe undo')
  FROM {{.Log}} WHERE plan_id = {{.PlanID}} AND step = {{.Step}})))
{{setup ""}}
DROP TABLE unreplay_recorded, {{.Work "removing"}} SYNC
{{- end}}

{{define "drop_now"}}DROP TABLE {{.}} SYNC{{end}}

{{define "drop_quarantine" -}}
{{setup "Drop the quarantine"}}
{{template "drop_now" .Quarantine.From}}
{{- end}}
