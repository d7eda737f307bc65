{{define "script" -}}
{{template "heading" .}}

-- Checksums are taken over times as they are written in UTC.
SET TimeZone = 'UTC';
BEGIN TRANSACTION;
{{template "steps" .Steps}}
COMMIT;
{{end}}

{{define "create_tables"}}{{template "create_log" .}}{{end}}

{{/*
A rowid is only good within one transaction. The day filter lets the scans skip the rest of the table.
CREATE TABLE AS copies the types and nothing else: no default, constraint or generation. It must bring
the rows too: in DuckDB 2.0.0, a large INSERT into a table that an empty CREATE TABLE AS made cannot
be read until the commit, so the proofs would fail.
*/}}
{{define "move_to_quarantine" -}}
{{template "list_removal" .}}

{{setup "Copy them to the quarantine"}}
CREATE TABLE {{.Quarantine.From}} AS
SELECT t.* FROM {{.Table.From}} AS t
WHERE {{.Ranking.ReadFilter}} AND t.rowid IN (SELECT row_id FROM unreplay_removal)

{{step "Delete them from the table"}}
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
{{with .Crowded -}}
WITH {{template "candidates" .}},
earliest AS (SELECT row_id FROM candidates QUALIFY ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY row_id) = 1)
SELECT row_id FROM (SELECT {{.RowID}} AS row_id {{template "keyed" .}}) ANTI JOIN earliest USING (row_id)
{{- else}}{{template "ranked_for_removal" .}}{{end}}
{{- end}}

{{/* The repair of files, for running by hand: DuckDB's own reader and writer take the place of ours. */}}
{{define "clean_by_hand" -}}
{{step "Read the files"}}
CREATE TEMP TABLE unreplay_source AS {{.Load}}

{{template "choose" .}}

{{step "Keep the other rows"}}
CREATE TEMP TABLE unreplay_cleaned AS
SELECT * FROM unreplay_source AS t WHERE {{.Table.Position}} NOT IN (SELECT row_id FROM unreplay_removal)

{{template "prove_repair" .}}

{{step "Write the cleaned file"}}
{{.Save}}
{{- end}}
