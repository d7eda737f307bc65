{{/* How PostgreSQL narrows the search for repeated keys. None of it decides what is a copy. */}}

{{define "repeated_key_rows" -}}
{{if .OnlyRepeatedKeys}}FROM {{.From}} AS t{{else if .RowIDs}}{{template "listed_rows" .}}{{else}}FROM (
  WITH repeated AS MATERIALIZED (
  {{template "repeated_hashes" .}}),
  {{template "hash_bitmap"}}
  SELECT t.* {{template "rows_in_bitmap" .}}
) AS t{{end}}
{{- end}}

{{/*
The planner would price a list that it can see as so many random reads, and scan the table instead.
The OFFSET keeps it from reading through an index, and searching the list for each row.
*/}}
{{define "listed_rows" -}}
FROM (SELECT t.* FROM {{.From}} AS t WHERE t.ctid = ANY (CAST((SELECT CAST('{{.RowIDs}}' AS tid[])) AS tid[])) OFFSET 0) AS t
  WHERE {{.ReadFilter}}
{{- end}}

{{define "mark_copies" -}}
{{if .RowIDs}}{{template "mark_copies_by_grouping" .}}{{else}}{{template "mark_copies_by_rank" .}}{{end}}
{{- end}}

{{/* One row: (whether a ctid names one row of the table, can be read, and fits in 32 bits, the table's size in bytes). */}}
{{define "has_short_row_ids" -}}
SELECT relkind IN ('r', 'm') AND NOT relhassubclass AND has_table_privilege(c.oid, 'SELECT')
  AND relam IN (SELECT oid FROM pg_am WHERE amname = 'heap')
  AND current_setting('block_size') = '8192' AND pg_relation_size(c.oid) < pg_size_bytes('64 GB'), pg_relation_size(c.oid)
FROM pg_class AS c WHERE c.oid = {{.Relation}}::regclass
{{- end}}

{{/* Rows: (the key's hash, or NULL if there is no key, time, ctid). */}}
{{define "hashes_and_times" -}}
SELECT CASE WHEN NOT ({{.Keyless}}) THEN {{.KeyHash}} END,
  CAST({{if .Rule.TimeColumn}}{{.Moment}}{{else}}NULL{{end}} AS {{.TimeType}}), t.ctid
FROM {{.From}} AS t
{{- end}}

{{/* Rows: (day, hour, offset from UTC in seconds, microseconds since 1970), for each of some times. */}}
{{define "local_times" -}}
SELECT {{.Clock.Day}}, {{call .Clock.Hour "moment"}},
  {{with .Zone}}CAST(date_part('epoch', moment AT TIME ZONE {{.}} - moment AT TIME ZONE 'UTC') AS integer){{else}}0{{end}},
  {{call .Clock.Micros "moment"}}
FROM unnest(CAST('{{"{"}}{{.Times}}{{"}"}}' AS {{.TimeType}}[])) WITH ORDINALITY AS times (moment, place) ORDER BY place
{{- end}}

{{/* Sorting bare numbers is several times quicker than grouping them, and two halves can go to two workers. */}}
{{define "repeated_hashes" -}}
{{template "half_of_hashes" .}} < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  {{template "half_of_hashes" .}} >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
{{- end}}

{{define "half_of_hashes" -}}
SELECT key_hash FROM (SELECT {{.KeyHash}} AS key_hash FROM {{.From}} AS t
    WHERE {{.ReadFilter}} AND NOT ({{.Keyless}}) AND {{.KeyHash}}
{{- end}}

{{/*
A bitmap of the repeated hashes, with 32 bits for each. Workers can test it as they scan, which they cannot a join to a
scratch table, and it turns most rows away at a third of the cost. The XOR puts a bit where get_bit looks for it.
*/}}
{{define "hash_bitmap" -}}
sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
{{- end}}

{{/* With no repeated hash, the table is not read again. */}}
{{define "rows_in_bitmap" -}}
FROM {{.From}} AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND {{.ReadFilter}}
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST(({{.KeyHash}} & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT ({{.Keyless}}) END
    AND {{.KeyHash}} IN (SELECT key_hash FROM repeated)
{{- end}}

{{define "subquery_end"}} OFFSET 0{{end}}

{{/* The planner takes a time's days to be as many as its values, and then will not count in parallel. A union hides where they come from. */}}
{{define "day_count_hint"}}
  UNION ALL SELECT 0, {{.Moment}}, {{.Weight}}, 0 FROM {{.From}} AS t WHERE FALSE
{{- end}}

{{define "key_day_count_hint"}}
  UNION ALL SELECT 0, {{.Moment}}, 0 FROM {{.From}} AS t WHERE FALSE
{{- end}}

{{/*
Passing every hash from a worker to the leader costs as much as all the rest, so pg_backend_pid keeps the scan from workers.
The union adds no row. It tells the planner that there are many, which it would otherwise sort again by their buckets.
*/}}
{{define "distinct_due_hashes" -}}
SELECT key_hash FROM ({{template "due_hashes" .}} AND pg_backend_pid() > 0 ORDER BY 1) AS sorted GROUP BY 1
    UNION ALL SELECT generate_series(1, 100000) WHERE (SELECT FALSE)
{{- end}}

{{/* Before version 14, a plain list is searched from its start for each row. */}}
{{define "many_numbers"}}(SELECT unnest(CAST('{{"{"}}{{.}}{{"}"}}' AS bigint[]))){{end}}
