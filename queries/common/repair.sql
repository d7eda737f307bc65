{{/*
The scripts that change a table. Each is one transaction, and depends on no reply from the engine,
so that it can be sent as one job or run by hand.
*/}}

{{define "apply" -}}
{{template "guard" .}}
{{if .ReuseQuarantine}}
{{check "quarantine_empty"}}
NOT EXISTS (SELECT 1 FROM {{.Quarantine.From}})
{{end}}
{{template "create_tables" .}}

{{template "check_log" .}}
{{template "check_range" .}}
{{template "measure_before" .}}
{{- if .Window}}
{{check "repeats_within_days"}}
{{template "found_repeats_within_days" .}}
{{end}}
{{template "check_order" .}}
{{if .Table.References}}
{{check "rows_unreferenced"}}
NOT EXISTS ({{template "referenced" .Referenced}})
{{end}}
{{template "move_to_quarantine" .}}

{{template "measure_after" .}}

{{check "planned_rows"}}
{{template "found_planned_rows" .}}

{{template "proofs" .}}
{{template "remove_proved" .}}
{{template "write_log" .}}
{{template "check_recorded" .}}

{{template "drop_measures" .}}
{{- end}}

{{/* For an engine whose DDL is transactional, and which makes the quarantine anew for each apply. */}}
{{define "create_log" -}}
{{setup "Create the log of repairs, unless it is there"}}
-- It has a row for each apply, undo and purge in this schema.
CREATE TABLE IF NOT EXISTS {{.Log}} (
  format_version integer, plan_id text, step integer, action text, done_at timestamptz, actor text,
  table_name text, quarantine_schema text, quarantine_table text, rows_before bigint, rows_after bigint)
{{if .ReuseQuarantine}}
{{setup "Drop the empty quarantine that the undo left"}}
DROP TABLE {{.Quarantine.From}}
{{end}}
{{- end}}

{{define "undo" -}}
{{template "guard" .}}
{{template "check_log" .}}
{{if not .Resuming}}
{{check "quarantine_intact"}}
{{template "is_planned" .}}

{{check "originals_present"}}
({{template "orphans" .}}) = 0

{{check "originals_unchanged"}}
({{template "unmatched" .}}) <= {{.Losers}}
{{end}}
{{template "put_back" .}}
{{- end}}

{{define "put_back_at_once" -}}
{{template "measure_before" .}}

{{template "restore" .}}

{{template "measure_after" .}}

{{check "rows_restored"}}
(SELECT a.rows_in_range - b.rows_in_range = {{.Rows}}
  AND a.row_count = b.row_count + q.row_count AND a.row_sum = b.row_sum + q.row_sum {{template "measures"}})

{{step "Empty the quarantine"}}
DELETE FROM {{.Quarantine.From}} WHERE TRUE

{{template "write_log" .}}

{{template "drop_measures" .}}
{{- end}}

{{define "purge" -}}
{{template "guard_purge" .}}
{{template "check_log" .}}

{{template "write_log" .}}
{{if .ReuseQuarantine}}
{{template "drop_quarantine" .}}
{{end}}
{{- end}}

{{define "names"}}{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$c.Name}}{{end}}{{end}}
{{define "stored_names"}}{{range $i, $c := .Columns}}{{if $i}}, {{end}}{{$c.Stored}}{{end}}{{end}}

{{define "steps" -}}
{{range .}}
{{- with .Purpose}}
-- {{.}}
{{end}}{{.SQL}};
{{end}}
{{- end}}

{{define "heading" -}}
{{range .Comments}}-- {{.}}
{{end}}-- Days are numbered from 1970-01-01, and undated rows are on day {{.Undated}}.
{{- end}}

{{define "check_log" -}}
{{check "state_unchanged"}}
(SELECT COUNT(*) + 1 FROM {{.Log}} WHERE plan_id = {{.PlanID}}) = {{.Step}}
{{- end}}

{{define "check_order" -}}
{{if .Ranking.OneRowPerKey}}
{{check "conflicts_ordered"}}
{{template "found_conflicts_ordered" .}}
{{end}}
{{- end}}

{{define "conflicts_ordered" -}}
(WITH {{template "ranked" .Ordering}}
SELECT COUNT(*) {{template "unordered" .Ordering}}) = 0
{{- end}}

{{define "repeats_within_days" -}}
{{with .HasLanded -}}
NOT EXISTS (SELECT 1 FROM {{$.Table.From}} AS t WHERE {{$.Table.ReadFilter}} AND NOT ({{.}})) AND
{{end -}}
NOT EXISTS (
  SELECT 1 FROM (
  {{template "repeats" .Landed}}
  ) AS repeats
  WHERE NOT ({{.Window}}))
{{- end}}

{{/*
An apply writes a second row, whose actor column holds the plan's record. That needs no new column, table or privilege,
and under a plan_id of its own it is not counted among the plan's steps, by this release or an earlier one.
*/}}
{{define "write_log" -}}
{{step "Record it"}}
-- {{if .Table.Stepwise}}Only now does the repair count as done.{{else}}In the same transaction, so that the log says what happened and nothing else.{{end}}
INSERT INTO {{.Log}} (format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema, quarantine_table, rows_before, rows_after)
SELECT {{.LogVersion}}, {{.PlanID}}, {{.Step}}, {{.Action}}, {{template "now"}}, {{.Actor}}, {{.LoggedNames}},
  {{if .Measured}}b.rows_in_range, a.rows_in_range {{template "measures"}}{{else}}0, 0{{end}}{{template "if_proved"}}
{{- if .Record}}
UNION ALL
-- A second row holds the plan as JSON, so that undo works without the plan file.
SELECT {{.LogVersion}}, {{.RecordID}}, {{.Step}}, 'record', {{template "now"}},
  {{.Record}},
  {{.LoggedNames}}, 0, 0{{template "if_proved"}}
{{- end}}
{{- end}}

{{/*
Files are never changed. "choose" picks the rows to leave out, the engine writes the rest to
a new file and reads that back, and "prove_repair" holds it to the same proofs as a table.
*/}}

{{define "choose" -}}
{{template "check_range" .}}
{{template "measure_before" .}}
{{template "check_order" .}}

{{template "list_removal" .}}

{{check "planned_rows"}}
{{template "is_planned" .}}
{{- end}}

{{define "ranked_for_removal" -}}
{{template "removal" .Ranking}}
SELECT row_id FROM decided WHERE is_removed = 1
{{- end}}
