{{/*
What a repair would remove. Rows: ('day', day, rows, copies, checksum, partitions),
('partitions', partitions, rows in none), ('ties', keys) for the keys whose first place nothing
decides, ('unread', keys) for those where an unreadable time may decide it, and ('unordered', keys) for those
where a NULL does. ('blank', a delivery column's number, rows) counts the removed rows that have a value in it where
the row that stays has none. A first value that starts with 'pair' goes on with a row that stays and one that goes.
*/}}
{{define "plan" -}}
{{template "removal" .}}
{{- if or .Args.Filled .Args.Pairs}},
paired AS (
  SELECT d.*
    {{- range .Args.Filled}},
    MAX(CASE WHEN is_removed = 0 THEN {{.Name}} END) {{template "with_survivor" $}} AS survivor_{{.Name}}
    {{- end}}
    {{- if .Args.Pairs}},
    MAX(CASE WHEN is_removed = 0 THEN shown END) {{template "with_survivor" .}} AS survivor_shown
    {{- end}}
  FROM decided AS d
)
{{- end}}
SELECT 'day' AS kind, event_day, COUNT(*), SUM(CASE WHEN appearance > 1 THEN 1 ELSE 0 END), SUM(digest), COUNT(DISTINCT partition_id)
FROM decided WHERE is_removed = 1 GROUP BY event_day
{{- if .Partitioning}}
UNION ALL
SELECT 'partitions', COUNT(DISTINCT partition_id), COUNT(*) - COUNT(partition_id), NULL, NULL, NULL FROM decided WHERE is_removed = 1
{{- end}}
{{- if .OneRowPerKey}}
UNION ALL
SELECT 'ties', COUNT(*), NULL, NULL, NULL, NULL
FROM (SELECT key_id FROM preferred WHERE appearance = 1 AND preference = 1 GROUP BY key_id HAVING COUNT(*) > 1) AS tied
UNION ALL
SELECT 'unread', COUNT(*), NULL, NULL, NULL, NULL
FROM (SELECT key_id FROM preferred WHERE appearance = 1 GROUP BY key_id HAVING COUNT(*) > 1 AND MAX(unread) = 1) AS guessed
UNION ALL
SELECT 'unordered', COUNT(DISTINCT key_id), NULL, NULL, NULL, NULL {{template "unordered" .}}
{{- end}}
{{- if .Args.Filled}}
UNION ALL
SELECT 'blank', place, COUNT(*), NULL, NULL, NULL
FROM paired CROSS JOIN ({{range $i, $_ := .Args.Filled}}{{if $i}} UNION ALL {{end}}SELECT {{$i}} AS place{{end}}) AS places
WHERE is_removed = 1 AND CASE place{{range $i, $c := .Args.Filled}} WHEN {{$i}} THEN {{$c.Name}} - survivor_{{$c.Name}}{{end}} END = 1
GROUP BY place
{{- end}}
{{- if .Args.Pairs}}
UNION ALL
SELECT CONCAT('pair', survivor_shown, shown), NULL, NULL, NULL, NULL, NULL FROM (
  SELECT survivor_shown, shown FROM paired WHERE is_removed = 1
  ORDER BY CASE WHEN survivor_shown = shown THEN 1 ELSE 0 END, appearance, shown LIMIT {{.Args.Pairs}}
) AS pairs
{{- end}}
{{- end}}

{{/* Groups a removed row with the one that stays in its place. */}}
{{define "with_survivor" -}}
OVER (PARTITION BY key_id{{if not .OneRowPerKey}}, payload_id{{end}}
  {{- if .Sign}}, CASE WHEN change_sign = 1 THEN 'added' ELSE 'retracted' END{{end}})
{{- end}}

{{/* The payloads that win or lose by where a NULL is put in the order, though it is neither early nor late. */}}
{{define "unordered" -}}
FROM (
  SELECT key_id,
    RANK() OVER (PARTITION BY key_id ORDER BY {{.PreferredWithNulls "FIRST"}}) AS one_way,
    RANK() OVER (PARTITION BY key_id ORDER BY {{.PreferredWithNulls "LAST"}}) AS other_way
  FROM ranked WHERE appearance = 1
) AS both_ways WHERE (one_way = 1) <> (other_way = 1)
{{- end}}

{{/* Rows: (a foreign key's number, the rows to remove that it refers to), for the keys that refer to any. */}}
{{define "referenced" -}}
{{template "removal" .}}
{{- range $i, $reference := .References}}
{{if $i}}UNION ALL {{end}}SELECT {{$i}}, COUNT(*) FROM decided AS d
WHERE is_removed = 1 AND EXISTS (
  SELECT 1 FROM {{$reference.From}} AS c
  WHERE {{range $j, $part := $reference.Parts}}{{if $j}} AND {{end}}d.referenced_{{$i}}_{{$j}} {{$part.Match}}{{end}})
HAVING COUNT(*) > 0
{{- end}}
{{- end}}

{{/* The number of keys with rows both inside and outside the range. */}}
{{define "straddling" -}}
SELECT COUNT(*) FROM (
  SELECT 1 AS one
  {{template "repeated_key_rows" .}}
  GROUP BY {{.KeyID}} HAVING MIN({{.InRange}}) < MAX({{.InRange}})
) AS straddling
{{- end}}

{{/* The count and checksum that identify a set of rows. A sum, because under XOR equal rows would cancel. */}}
{{define "checksum" -}}
SELECT COUNT(*) AS row_count, COALESCE(SUM({{.Digest}}), 0) AS checksum FROM {{.From}} AS t
{{- end}}

{{/* The number of rows in the quarantine whose key the table no longer has. In PostgreSQL a large NOT IN takes quadratic time. */}}
{{define "orphans" -}}
SELECT COUNT(*) FROM (SELECT {{.Quarantine.KeyID}} AS key_id FROM {{.Quarantine.From}} AS t) AS q
  LEFT JOIN (
    SELECT DISTINCT {{template "or_null" .Table.KeyID}} AS key_id FROM {{.Table.From}} AS t
    WHERE {{.Keys.ReadFilter}} AND {{.Table.KeyHash}} IN (SELECT {{.Quarantine.KeyHash}} FROM {{.Quarantine.From}} AS t)
  ) AS present ON present.key_id = q.key_id
  WHERE present.key_id IS NULL
{{- end}}

{{/* The number of payloads in the quarantine that no row of the table has. Only those that lost a conflict should be such. */}}
{{define "unmatched" -}}
SELECT COUNT(*) FROM (
    SELECT DISTINCT {{.Quarantine.PayloadDigest}} AS payload_digest FROM {{.Quarantine.From}} AS t
  ) AS q LEFT JOIN (
    SELECT DISTINCT {{template "or_null" .Originals.PayloadDigest}} AS payload_digest FROM {{.Originals.From}} AS t
    WHERE {{.Originals.ReadFilter}} AND {{.Originals.KeyHash}} IN (SELECT {{.Quarantine.KeyHash}} FROM {{.Quarantine.From}} AS t)
  ) AS present ON present.payload_digest = q.payload_digest
  WHERE present.payload_digest IS NULL
{{- end}}

{{/* It is one statement so that an engine that bills by the column bills once. */}}
{{define "quarantine_state" -}}
SELECT held.row_count, held.checksum,
  ({{template "orphans" .}}) AS orphans,
  ({{template "unmatched" .}}) AS unmatched
FROM ({{template "checksum" .Quarantine}}) AS held
{{- end}}

{{/* What has been done under a plan, oldest first. */}}
{{define "read_log" -}}
SELECT t.format_version, t.plan_id, t.step, t.action, {{.Micros}}, t.actor,
  t.table_name, t.quarantine_schema, t.quarantine_table, t.rows_before, t.rows_after
FROM {{.Log}} AS t{{with .PlanIDs}} WHERE t.plan_id IN ({{.}}){{end}} ORDER BY t.step, t.done_at
{{- end}}

{{define "quarantines" -}}
SELECT t.quarantine_schema, t.quarantine_table FROM {{.}} AS t
JOIN (SELECT plan_id, MAX(step) AS last_step FROM {{.}} AS l GROUP BY plan_id) AS latest
  ON latest.plan_id = t.plan_id AND latest.last_step = t.step
WHERE t.action = 'apply'
{{- end}}

{{define "share" -}}
SELECT 0 AS query_number, first_query.*{{.Nulls}} FROM (
{{.First}}
) AS first_query
UNION ALL
SELECT 1{{.Nulls}}, second_query.* FROM (
{{.Second}}
) AS second_query
{{- end}}

{{define "landings" -}}
SELECT DISTINCT {{.Partition}} AS partition_number FROM {{.From}} AS t WHERE {{.ReadFilter}}
{{- end}}
