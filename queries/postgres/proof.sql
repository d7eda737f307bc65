{{/*
A row store reads every column whatever is asked of it, so days are no help in narrowing the work. Only the rows of keys
that may repeat are compared by content, in a copy taken before the change and another taken after. Every other row is
fingerprinted by where it lies: within one snapshot, a row that is changed in any way lies somewhere new.
*/}}

{{define "measure_before" -}}
{{step "List the keys that may repeat"}}
-- By their hashes, which only narrow the search. Values are compared later.
CREATE TEMP TABLE unreplay_suspects AS
{{if .Undoing}}SELECT DISTINCT {{.Quarantine.KeyHash}} AS key_hash FROM {{.Quarantine.From}} AS t{{else}}{{template "repeated_hashes" .Table}}{{end}}

{{step "Measure the rows before"}}
-- Copy the rows of those keys to a temporary table. Then count and add up hashes, for the proofs.
CREATE TEMP TABLE unreplay_rows_before AS {{template "copy_repeated_key_rows" .Table}}
{{step ""}}
CREATE TEMP TABLE unreplay_before AS
{{template "measure_staged" .Before}} FROM ({{template "row_places" .Table}}) AS w, ({{template "measure" .Before}}) AS m
{{- end}}

{{define "measure_after" -}}
{{step "Measure the rows after"}}
-- The same counts and sums, over the rows as they now stand.
CREATE TEMP TABLE unreplay_rows_after AS {{template "copy_repeated_key_rows" .Table}}
{{step ""}}
CREATE TEMP TABLE unreplay_after AS
{{template "measure_staged" .After}} FROM ({{template "row_places" .Table}}) AS w, ({{template "measure" .After}}) AS m

{{template "measure_removed" .}}
{{- end}}

{{define "copy_repeated_key_rows" -}}
WITH repeated AS (SELECT key_hash FROM unreplay_suspects),
  {{template "hash_bitmap"}}
  SELECT {{if .IsWide}}ARRAY[CAST(ROW(t.*) AS {{.From}})] AS unreplay_row{{else}}t.*{{end}},
    t.tableoid AS unreplay_home, t.ctid AS unreplay_id {{template "rows_in_bitmap" .}}
{{- end}}

{{define "row_places" -}}
SELECT COALESCE(SUM({{.InRange}}), 0) AS rows_in_range, COALESCE(SUM(hashtidextended(t.ctid, CAST(t.tableoid AS bigint))), 0) AS place_sum
  FROM {{.From}} AS t WHERE {{.ReadFilter}}
{{- end}}

{{define "measure_staged" -}}
SELECT w.rows_in_range, m.row_count{{if .Sets}}, m.key_count, m.key_sum, m.payload_count, m.payload_sum{{if .Sign}}, m.live_sum{{end}}{{end}},
  m.row_sum + w.place_sum - (SELECT COALESCE(SUM(hashtidextended(unreplay_id, CAST(unreplay_home AS bigint))), 0)
    FROM {{.From}} AS t) AS row_sum
{{- end}}

{{define "drop_measures" -}}
{{step "Tidy up"}}
-- These are temporary tables that this script made.
DROP TABLE unreplay_suspects, unreplay_rows_before, unreplay_rows_after, unreplay_before, unreplay_after, unreplay_removed
{{- end}}

{{/* Reads the copy of a wide table. Unnest unpacks a row once, where naming each field would unpack it for each. */}}
{{define "unpacked" -}}
(SELECT r.*, s.unreplay_home, s.unreplay_id FROM {{.}} AS s, unnest(s.unreplay_row) AS r)
{{- end}}
