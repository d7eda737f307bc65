{{/*
The proofs. None of them uses the ranking or the row ids of the removal: they read the rows again.
A check is a condition that must be true, or the transaction rolls back.
*/}}

{{define "measure_in_one_pass" -}}
SELECT ({{template "count" .}}) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
  {{- if .Sets}},
  COUNT(DISTINCT key_hash) AS key_count, COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
  COUNT(DISTINCT payload_hash) AS payload_count, COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
  {{- if .Sign}},
  ({{template "live_sum" .}}) AS live_sum
  {{- end}}
  {{- end}}
FROM (
  {{template "hashed_rows" .}}
) AS hashed
{{- end}}

{{define "hashed_rows" -}}
SELECT {{.Hash "key_id"}} AS key_hash, {{.Hash "key_id" "payload_id"}} AS payload_hash,
    {{.Hash "key_id" "payload_id" "delivery_id"}} AS row_hash
  FROM (
    SELECT {{.KeyID}} AS key_id,
      {{.PayloadID}} AS payload_id,
      {{.DeliveryID}} AS delivery_id
    FROM {{.From}} AS t WHERE {{.ReadFilter}}{{template "subquery_end"}}
  ) AS identified{{template "subquery_end"}}
{{- end}}

{{/* A fingerprint of a change stream's current state: the payloads whose last addition is later than any retraction. */}}
{{define "live_sum" -}}
SELECT COALESCE(SUM({{.Hash "key_id" "payload_id"}}), 0) FROM (
    SELECT key_id, payload_id FROM ({{template "changes" .}}) AS changes
    GROUP BY key_id, payload_id HAVING MIN(change_sign) = 1
      OR MAX(CASE WHEN change_sign = 1 THEN arrival END) > MAX(CASE WHEN change_sign = -1 THEN arrival END)
  ) AS live
{{- end}}

{{define "changes" -}}
SELECT {{.KeyID}} AS key_id, {{.PayloadID}} AS payload_id, {{.Sign}} AS change_sign, {{.InRange}} AS in_range
    {{- range .Order}}, {{.SQL}} AS {{.Name}}{{end}}
    {{template "keyed" .}}
{{- end}}

{{/* Holds if each payload's signs alternate, so that any two in a row cancel. */}}
{{define "no_copy_in_stream" -}}
NOT EXISTS (
  SELECT 1 FROM (
    SELECT in_range, SUM(change_sign) OVER (PARTITION BY key_id, payload_id ORDER BY {{.Earliest}} ROWS 1 PRECEDING) AS pair_sum
    FROM ({{template "changes" .}}) AS changes
  ) AS paired WHERE in_range = 1 AND ABS(pair_sum) > 1)
{{- end}}

{{/* Holds if no key has two rows of one payload or, with OneRowPerKey, two rows at all. */}}
{{define "no_copy" -}}
NOT EXISTS (
  SELECT 1
  {{template "repeated_key_rows" .}}
  GROUP BY {{.KeyID}}{{if not .OneRowPerKey}}, {{.PayloadID}}{{end}}
  HAVING SUM({{.InRange}}) > 1
  {{- if .HasLookback}}
    -- A row is also a copy of one before the range, unless it arrived first.
    OR (SUM({{.InRange}}) = 1 AND {{if .Rule.LookaheadDays}}SUM({{.BeforeRange}}) > 0{{else}}COUNT(*) > 1{{end}}
    {{- if .Arrival}} AND NOT COALESCE(
      MIN(CASE WHEN {{.InRange}} = 1 THEN {{.Arrival}} END) < MIN(CASE WHEN {{.BeforeRange}} = 1 THEN {{.Arrival}} END),
      COUNT(CASE WHEN {{.InRange}} = 1 THEN {{.Arrival}} END) = 1)
    {{- end}})
    {{- if .Rule.LookaheadDays}}
    -- And of one after the range that arrived first.
    OR (SUM({{.InRange}}) = 1 AND COALESCE(
      MIN(CASE WHEN {{.InRange}} + {{.BeforeRange}} = 0 THEN {{.Arrival}} END) < MIN(CASE WHEN {{.InRange}} = 1 THEN {{.Arrival}} END),
      COUNT(CASE WHEN {{.InRange}} + {{.BeforeRange}} = 0 THEN {{.Arrival}} END) > 0))
    {{- end}}
  {{- end}})
{{- end}}

{{define "check_range" -}}
{{if .Straddling}}
{{check "keys_within_range"}}
({{template "straddling" .Straddling}}) = 0
{{end}}
{{- end}}

{{define "only_measure_before" -}}
{{step "Measure the rows before"}}
-- Count the rows and add up their hashes, for the proofs to compare. This changes nothing.
CREATE TEMP TABLE unreplay_before AS
{{template "measure" .Before}}
{{- end}}

{{define "only_measure_after" -}}
{{step "Measure the rows after"}}
-- The same counts and sums, over the rows as they now stand.
CREATE TEMP TABLE unreplay_after AS
{{template "measure" .After}}

{{template "measure_removed" .}}
{{- end}}

{{define "measure_removed" -}}
{{step "Measure the removed rows"}}
-- Their count and sum must make up the difference between before and after.
CREATE TEMP TABLE unreplay_removed AS
{{template "measure" .Quarantine}}
{{- end}}

{{define "is_planned" -}}
(SELECT row_count = {{.Rows}}{{with .Checksum}} AND checksum = {{.}}{{end}} FROM (
  {{template "checksum" .Quarantine}}
) AS found)
{{- end}}

{{define "measures"}}FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q{{end}}

{{define "prove_repair" -}}
{{template "measure_after" .}}

{{template "proofs" .}}
{{- end}}

{{define "no_copy_left" -}}
{{if .Survivors.Sign}}{{template "no_copy_in_stream" .Survivors}}{{else}}{{template "no_copy" .Survivors}}{{end}}
{{- end}}

{{define "proofs" -}}
{{check "removed_as_planned"}}
(SELECT b.rows_in_range - a.rows_in_range = {{.Rows}} AND q.row_count = {{.Rows}} {{template "measures"}})

{{check "no_copy_left"}}
{{template "found_no_copy_left" .}}

{{check "keys_unchanged"}}
(SELECT a.key_count = b.key_count AND a.key_sum = b.key_sum {{template "measures"}})
{{if not .Survivors.OneRowPerKey}}
{{check "payloads_unchanged"}}
(SELECT a.payload_count = b.payload_count AND a.payload_sum = b.payload_sum {{template "measures"}})
{{end}}
{{- if .Survivors.Sign}}
{{check "current_state_unchanged"}}
(SELECT a.live_sum = b.live_sum {{template "measures"}})
{{end}}
{{check "rows_conserved"}}
(SELECT a.row_count + q.row_count = b.row_count AND a.row_sum + q.row_sum = b.row_sum {{template "measures"}})
{{- end}}
