{{/* A counter is the rows that share their values of --sequence-by. A hole is a run of numbers that it skips. */}}

{{/* Each row that is read. Its number is NULL unless it is whole and belongs to a counter. */}}
{{define "sequence_rows" -}}
SELECT counter, counter_id, event_day, moment, number_text{{range .Siblings}}, {{.Name}}{{end}},
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -{{.Largest}} AND {{.Largest}}
      {{- if not .IsInteger}} AND stored_number = FLOOR(stored_number){{end}} THEN CAST(stored_number AS {{template "whole_type"}}) END AS counted
  FROM (
    SELECT {{.Counter}} AS counter, {{.CounterID}} AS counter_id, {{.Number}} AS stored_number, {{.NumberText}} AS number_text,
      {{.Day}} AS event_day, {{.Time}} AS moment{{range .Siblings}}, {{.SQL}} AS {{.Name}}{{end}}
    FROM {{.From}} AS t WHERE {{.Filter}}{{if not .IsInteger}}{{template "subquery_end"}}{{end}}
  ) AS stored_rows
{{- end}}

{{/*
Tells whether there is any hole, with no sort of all the rows.
Rows: ('day', day, rows, rows with no number, 0, 0, 0, the text of one of those, and the least and greatest value of each sibling),
  and ('all', counters, distinct numbers, counters with a hole, counters that may go on before what was read, the least number,
  the widest counter's span).
*/}}
{{define "sequence_survey" -}}
SELECT 'day' AS kind, event_day, COUNT(*), COUNT(*) - COUNT(counted), 0 AS unused_1, 0 AS unused_2, 0 AS unused_3,
  MAX(CASE WHEN counted IS NULL AND counter_id IS NOT NULL THEN number_text END){{range .Siblings}}, MIN({{.Name}}), MAX({{.Name}}){{end}}
FROM (
  {{template "sequence_rows" .}}
) AS numbered GROUP BY event_day
UNION ALL
SELECT 'all', COUNT(*), SUM(numbers), SUM(CASE WHEN highest - lowest >= numbers THEN 1 ELSE 0 END),
  SUM(CASE WHEN lowest = 0 OR lowest = lowest_before THEN 0 ELSE 1 END), MIN(lowest), MAX(highest - lowest),
  ''{{range .Siblings}}, '', ''{{end}}
FROM (
  SELECT COUNT(DISTINCT counted) AS numbers, MIN(counted) AS lowest, MAX(counted) AS highest,
    MIN(CASE WHEN event_day < {{.FirstDay}} THEN counted END) AS lowest_before
  FROM (
  {{template "sequence_rows" .}}
  ) AS numbered WHERE counted IS NOT NULL GROUP BY counter_id
) AS counters
{{- end}}

{{/*
Defines holes. Each is charged to the day of the row after it, or else before it, or else to the first day in range between those.
One that touches no day in range is left out. A time far ahead of the clock is a wrong one, and does not make an old hole recent.
*/}}
{{define "sequence_holes" -}}
WITH steps AS (
  SELECT counter, counted, moment, NULLIF(event_day, {{.Undated}}) AS day_after, LAG(counted) {{template "sequence_order"}} AS counted_before,
    LAG({{template "or_null" "moment"}}) {{template "sequence_order"}} AS moment_before,
    NULLIF(LAG({{template "or_null" "event_day"}}) {{template "sequence_order"}}, {{.Undated}}) AS day_before
  FROM (
  {{template "sequence_rows" .}}
  ) AS numbered WHERE counted IS NOT NULL
),
skips AS (
  SELECT counter, counted_before + 1 AS first_number, counted - 1 AS last_number,
    {{.Micros "moment_before"}} AS time_before, {{.Micros "moment"}} AS time_after,
    CASE WHEN {{.InRange "day_after"}} THEN day_after WHEN {{.InRange "day_before"}} THEN day_before
    {{- range .Starts}}
      WHEN {{if eq . $.Undated}}day_before IS NULL{{else}}{{.}} BETWEEN day_before AND day_after{{end}} THEN {{.}}
    {{- end}} END AS event_day
  FROM steps WHERE counted - counted_before > 1{{template "subquery_end"}}
),
holes AS (
  SELECT counter, first_number, last_number, time_before, time_after, event_day,
    CASE WHEN time_before BETWEEN {{.RecentFrom}} AND {{.RecentTo}} OR time_after BETWEEN {{.RecentFrom}} AND {{.RecentTo}}
      OR (time_before >= {{.RecentFrom}} AND time_after >= {{.RecentFrom}}) THEN 1 ELSE 0 END AS is_recent
  FROM skips WHERE event_day IS NOT NULL
)
{{- end}}

{{/* A copy follows its original at a distance of 0, which is no hole. */}}
{{define "sequence_order"}}OVER (PARTITION BY counter_id ORDER BY counted, moment NULLS LAST){{end}}

{{/* Rows: ('hole', a hole as "sequence_list" has it), and ('day', '', holes, numbers, NULL, NULL, day, whether they are recent). */}}
{{define "sequence_summary" -}}
{{template "sequence_holes" .}}
SELECT 'hole' AS kind, counter, first_number, last_number, time_before, time_after, event_day, is_recent FROM (
  SELECT * FROM holes WHERE is_recent = 0 ORDER BY last_number - first_number DESC, counter, first_number LIMIT {{.Limit}}
) AS largest
UNION ALL
SELECT 'day', '', COUNT(*), SUM(last_number - first_number + 1), NULL, NULL, event_day, is_recent FROM holes GROUP BY event_day, is_recent
{{- end}}

{{define "sequence_list" -}}
{{template "sequence_holes" .}}
SELECT counter, first_number, last_number, time_before, time_after, event_day, is_recent
FROM holes ORDER BY counter, first_number
{{- end}}

{{/* Rows: (counter, number, time), for the lowest and the highest number of each counter. */}}
{{define "sequence_ends" -}}
SELECT numbered.counter, counted, {{.Micros "MIN(moment)"}} AS micros
FROM (
  {{template "sequence_rows" .}}
) AS numbered
JOIN (
  SELECT counter, MIN(counted) AS lowest, MAX(counted) AS highest FROM (
  {{template "sequence_rows" .}}
  ) AS numbered GROUP BY counter
) AS ends ON numbered.counter = ends.counter
WHERE counted = lowest OR counted = highest
GROUP BY numbered.counter, counted ORDER BY 1, 2 LIMIT {{.Limit}}
{{- end}}
