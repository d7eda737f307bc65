{{/*
Rows go back by moving the quarantine's parts. Each is then in one table or the other, so none is restored twice. No
materialized view fires, no insert is taken for one that was seen before, and MATERIALIZED columns keep their values.
*/}}

{{/* Selects a statement for each partition. It is given the two tables' references as literals. */}}
{{define "moves_back" -}}
SELECT DISTINCT concat('ALTER TABLE ', {{.FromText}}, ' MOVE PARTITION ID \'', _partition_id, '\' TO TABLE ', {{.ToText}})
FROM {{.From}}
{{- end}}

{{define "equal_rows_present" -}}
SELECT {{.Table.Digest}} AS digest, {{.Table.KeyHash}} AS key_hash, 0 AS held, 1 AS present FROM {{.Table.From}} AS t
  WHERE {{.Originals.ReadFilter}} AND {{.Table.KeyHash}} IN
{{- end}}

{{define "put_back" -}}
{{if not .Resuming -}}
{{setup "Count each quarantined row, and its equals in the table"}}
CREATE TABLE {{.Work "counting"}} ENGINE = MergeTree ORDER BY tuple() SETTINGS {{.Table.Stepwise.Storage}}
COMMENT {{.WorkNote}} AS
SELECT digest, key_hash, SUM(held) AS held_rows, SUM(present) AS present_rows FROM (
  {{template "equal_rows_present" .}} (SELECT {{.Quarantine.KeyHash}} FROM {{.Quarantine.From}} AS t)
  UNION ALL
  SELECT {{.Quarantine.Digest}}, {{.Quarantine.KeyHash}}, 1, 0 FROM {{.Quarantine.From}} AS t
) AS both_tables GROUP BY digest, key_hash

{{setup "Mark the undo as under way"}}
RENAME TABLE {{.Work "counting"}} TO {{.Work "undoing"}}
{{end}}
{{each "Put the quarantined rows back"}}
{{.MovesBack}}

{{step "Count the rows that are back"}}
{{template "tally" "unreplay_removed"}}
SELECT SUM(GREATEST(0, LEAST(toInt64(held_before), present_now - present_before))) AS row_count FROM (
  SELECT SUM(held) AS held_before, SUM(present) AS present_now, SUM(earlier) AS present_before FROM (
    SELECT *, 0 AS earlier FROM ({{template "equal_rows_present" .}} (SELECT key_hash FROM {{.Work "undoing"}})) AS found
    UNION ALL
    SELECT digest, key_hash, held_rows, 0, present_rows FROM {{.Work "undoing"}}
  ) AS both_times GROUP BY digest
) AS by_row
{{step ""}}
{{template "tally" "unreplay_after"}}
SELECT ({{template "count" .Table}}) AS rows_in_range
{{step ""}}
{{template "tally" "unreplay_before"}}
SELECT toInt64(a.rows_in_range) - q.row_count AS rows_in_range FROM unreplay_after AS a, unreplay_removed AS q

{{template "write_log" .}}

{{setup "Mark the undo as finished"}}
{{template "drop_now" (.Work "undoing")}}
{{- end}}

{{/* What follows is for taking back an apply that did not finish. */}}

{{define "work_tables" -}}
SELECT database, name, comment FROM system.tables WHERE startsWith(name, {{.}}) ORDER BY name DESC
{{- end}}

{{/* It is given a database, and what the name of every work table starts with. A table's UUID follows that. */}}
{{define "tables_at_work" -}}
SELECT database, name, toString(uuid) FROM system.tables
WHERE database = {{.Database}} AND replaceAll(toString(uuid), '-', '') IN (
  SELECT substring(name, length({{.Table}}) + 1, 32) FROM system.tables WHERE startsWith(name, {{.Table}}))
{{- end}}

{{define "is_logged"}}SELECT COUNT(*) > 0 FROM {{.Log}} WHERE plan_id = {{.PlanID}} AND step = {{.Step}}{{end}}

{{define "void_checks"}}DROP TEMPORARY TABLE IF EXISTS unreplay_passed{{end}}

{{define "empty_now"}}TRUNCATE TABLE {{.}} SYNC{{end}}

{{define "rename"}}RENAME TABLE {{index . 0}} TO {{index . 1}}{{end}}

{{define "our_delete"}}database = {{.Database}} AND table = {{.Table}} AND position(command, {{.Work}}) > 0 AND NOT is_done{{end}}

{{define "kill_delete"}}KILL MUTATION WHERE {{template "our_delete" .}}{{end}}

{{/* A part that is being written again may still be committed after its mutation is killed. */}}
{{define "is_deleting" -}}
SELECT EXISTS (SELECT 1 FROM system.mutations WHERE {{template "our_delete" .}})
  OR EXISTS (SELECT 1 FROM system.merges WHERE database = {{.Database}} AND table = {{.Table}} AND is_mutation)
{{- end}}

{{/* A row is taken to be gone if its name is, or if its content is now rarer. Where the two disagree, a copy too many is the lesser harm. */}}
{{define "keep_only_deleted" -}}
{{step ""}}
{{template "create_quarantine" .}}
{{step ""}}
{{template "empty_now" .Quarantine.From}}
{{step ""}}
INSERT INTO {{.Quarantine.From}}
WITH unreplay_found AS (
  SELECT {{template "row_name" .Table.Digest}} AS unreplay_name FROM {{.Table.From}} AS t
  WHERE _partition_id IN (SELECT unreplay_id.1 FROM {{.Before.From}}) AND {{.Table.Digest}} IN (SELECT unreplay_id.4 FROM {{.Before.From}})
)
SELECT {{template "column_names" .Table}} FROM (
  SELECT *, ROW_NUMBER() OVER (PARTITION BY unreplay_id.4 ORDER BY unreplay_present) AS unreplay_place FROM (
    SELECT *, ({{template "listed_name"}}) IN (SELECT unreplay_name FROM unreplay_found) AS unreplay_present FROM {{.Before.From}}
  ) AS listed
) AS placed LEFT JOIN (
  SELECT unreplay_name.4 AS unreplay_digest, toInt64(COUNT(*)) AS unreplay_left FROM unreplay_found GROUP BY unreplay_digest
) AS counted ON unreplay_digest = unreplay_id.4
WHERE NOT unreplay_present OR unreplay_place <= unreplay_id.5 - unreplay_left
{{- end}}

{{/*
Runs until its client goes.
Noise, which no proxy can compress, pushes the first row through any buffer, and that says that the turn is taken.
*/}}
{{define "hold_turn" -}}
SELECT randomString(if(number < 3, 1100000, 0)) AS padding, sleepEachRow(0.02) FROM numbers()
SETTINGS max_block_size = 1, max_threads = 1
{{- end}}
