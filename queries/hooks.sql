{{/*
The hooks are the only templates that an engine's folder may define again. What a copy, a conflict and a proof are is in
common/, and is the same on every engine. An engine that only audits needs no folder. A folder may add templates of its own.
Comments directly under a step's title are shown to a plan's reviewer, and are not part of its statement.
*/}}

{{/* AN ENGINE THAT REPAIRS MUST DEFINE THESE. */}}

{{/* Writes the steps as one transaction that a person can run, and that changes nothing if any step fails. */}}
{{define "script"}}{{required}}{{end}}

{{/* Creates the log unless it is there, and the quarantine unless move_to_quarantine does. */}}
{{define "create_tables"}}{{required}}{{end}}

{{/* Moves the rows that "removal" marks from the table to the quarantine, and changes no other row. */}}
{{define "move_to_quarantine"}}{{required}}{{end}}

{{/* Reads the copy of a wide table's rows as columns. Only a row store needs it. */}}
{{define "unpacked"}}{{required}}{{end}}

{{/* Repairs files with SQL alone. Only an engine that reads files needs it. */}}
{{define "clean_by_hand"}}{{required}}{{end}}

{{/* ANY ENGINE MAY REPLACE THESE, to get the same answer more quickly. */}}

{{/* A FROM that gives, as t, at least the keyed rows that are read and whose key repeats. A hash only narrows the search. */}}
{{define "repeated_key_rows"}}{{template "repeated_key_rows_by_grouping" .}}{{end}}

{{/* The rest of the SELECT of the 'day' rows of "survey". */}}
{{define "hour_counts"}}{{template "hour_counts_by_row" .}}{{end}}

{{/* The rest of the SELECT of the 'repeat' rows of "survey". They may cover too many days, and their count of rows is only a guide. */}}
{{define "repeat_spans"}}{{template "repeat_spans_by_grouping" .}}{{end}}

{{/* Gives the rows of "classify_by_marks". */}}
{{define "classify"}}{{template "classify_by_marks" .}}{{end}}

{{/* A WITH that defines judged, which marks the copies, and repeated, which has a row for each key. */}}
{{define "mark_copies"}}{{template "mark_copies_by_rank" .}}{{end}}

{{/* Ends a subquery whose values are used more than once, on an engine that would compute them for each use. */}}
{{define "subquery_end"}}{{end}}

{{/* Tells the planner that there are far fewer days than rows. It must add no row. */}}
{{define "day_count_hint"}}{{end}}
{{define "key_day_count_hint"}}{{end}}

{{/* Selects each key_hash of "due_hashes" once. */}}
{{define "distinct_due_hashes"}}SELECT DISTINCT key_hash FROM ({{template "due_hashes" .}}) AS hashed{{end}}

{{/* Follows IN. It is given a list of whole numbers, of which there may be tens of thousands. */}}
{{define "many_numbers"}}({{.}}){{end}}

{{/* ANY ENGINE MAY REPLACE THESE, where its SQL departs from the standard. */}}

{{/* A value that an outer join, LAG or LEAD must give as NULL where there is no row. */}}
{{define "or_null"}}{{.}}{{end}}

{{/* Comes before a subquery that reads the same table. */}}
{{define "in_query"}}IN{{end}}

{{/* The type of a 64-bit integer that may be NULL. */}}
{{define "whole_type"}}BIGINT{{end}}

{{/* Every column of t. */}}
{{define "own_columns"}}t.*{{end}}

{{/* The time, finely enough to tell one run from the next. */}}
{{define "now"}}CURRENT_TIMESTAMP{{end}}

{{/* AN ENGINE WITH NO TRANSACTIONS REPLACES THESE. */}}

{{/* Follows the proofs, where move_to_quarantine has only copied the rows. It deletes them, and proves the same again. */}}
{{define "remove_proved"}}{{end}}

{{/* Ends a SELECT that must give no row unless every check has passed. */}}
{{define "if_proved"}}{{end}}

{{/* All of an undo that follows its checks. */}}
{{define "put_back"}}{{template "put_back_at_once" .}}{{end}}

{{/* AN ENGINE THAT REPAIRS MAY REPLACE THESE. */}}

{{/* Comes first, and checks that the table is as planned: rows that differ only in a new column would pass for copies. */}}
{{define "guard" -}}
{{check "table_unchanged"}}
{{.Table.Guard}}
{{- end}}

{{/* Comes first in a purge, to hold off an apply or an undo of the same plan. */}}
{{define "guard_purge"}}{{end}}

{{/* Creates unreplay_removal from "rows_to_remove". */}}
{{define "list_removal" -}}
{{step "Rank each key's rows and list the ones to remove"}}
-- This only makes a list of row ids.
CREATE TEMP TABLE unreplay_removal AS
{{template "rows_to_remove" .}}
{{- end}}

{{/* Selects the row_id of exactly the rows that "removal" marks. */}}
{{define "rows_to_remove"}}{{template "ranked_for_removal" .}}{{end}}

{{/* Inserts every quarantined row into the table, with its values unchanged. */}}
{{define "restore" -}}
{{step "Put the quarantined rows back"}}
INSERT INTO {{.Table.From}} ({{template "names" .}})
SELECT {{template "stored_names" .}} FROM {{.Quarantine.From}}
{{- end}}

{{/* Checks that the log was written, on an engine where a statement can fail and leave the transaction open. */}}
{{define "check_recorded"}}{{end}}

{{/* Drops the quarantine in a purge. */}}
{{define "drop_quarantine" -}}
{{setup "Drop the quarantine"}}
DROP TABLE {{.Quarantine.From}}
{{- end}}

{{/* Selects fingerprints of the rows that are read, and of their sets of keys and payloads. */}}
{{define "measure"}}{{template "measure_in_one_pass" .}}{{end}}

{{/* Creates unreplay_before with the columns of "measure". A change to any row that is read must change row_sum. */}}
{{define "measure_before"}}{{template "only_measure_before" .}}{{end}}

{{/* Creates unreplay_after in the same way, and then unreplay_removed. */}}
{{define "measure_after"}}{{template "only_measure_after" .}}{{end}}

{{/*
Each is the common condition of the same name. An engine that bills each statement may work that out
in measure_before or measure_after, which read the same rows, and only look the answer up here.
*/}}
{{define "found_repeats_within_days"}}{{template "repeats_within_days" .}}{{end}}
{{define "found_conflicts_ordered"}}{{template "conflicts_ordered" .}}{{end}}
{{define "found_planned_rows"}}{{template "is_planned" .}}{{end}}
{{define "found_no_copy_left"}}{{template "no_copy_left" .}}{{end}}

{{/* Drops every table that measure_before and measure_after created. */}}
{{define "drop_measures" -}}
{{step "Tidy up"}}
-- These are temporary tables that this script made.
DROP TABLE unreplay_before
{{step ""}}
DROP TABLE unreplay_after
{{step ""}}
DROP TABLE unreplay_removed
{{- end}}

{{/* Adds the rows of a staging table that are no copies, of each other or of the table's. A person runs it. */}}
{{define "load" -}}
{{template "create_staging" . -}}
INSERT INTO {{.Target.From}} ({{.Inserted ""}})
{{template "new_rows" .}};
{{end}}
