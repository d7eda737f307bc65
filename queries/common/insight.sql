{{/*
What is asked for beyond copies and conflicts. Most of these total every row of the range, and take away what the
ranking of .Repeats says should not count. It is absent where no key repeats.
*/}}

{{/*
Rows: ('stored' or 'excess', day, then for each measure its sum and its sum with retractions negative).
The excess is the copies, and the rows that a later revision replaces.
*/}}
{{define "sums" -}}
{{with .Repeats}}WITH {{template "ranked" .}}{{end}}
SELECT 'stored' AS kind, event_day{{template "summed" .}}
FROM (SELECT {{.Day}} AS event_day{{range .Carry}}, {{.SQL}} AS {{.Name}}{{end}} FROM {{.From}} AS t WHERE {{.RangeFilter}}) AS valued
GROUP BY event_day
{{- with .Repeats}}
UNION ALL
SELECT 'excess', event_day{{template "summed" $}} FROM ranked
WHERE in_range = 1 AND (appearance > 1{{if .Revision}} OR revision < last_revision{{end}})
GROUP BY event_day
{{- end}}
{{- end}}

{{define "summed"}}{{range .Args.Sums}}, {{.}}{{end}}{{end}}

{{/* Rows: (value, whether it is NULL, rows, copies), for the values with the largest shares of either. */}}
{{define "breakdown" -}}
{{with .Repeats}}WITH {{template "ranked" .}}{{end}}
SELECT by_value, CASE WHEN by_value IS NULL THEN 1 ELSE 0 END AS is_null, row_count, copies FROM (
  SELECT by_value, SUM(is_row) AS row_count, SUM(1 - is_row) AS copies FROM (
    SELECT {{range .Carry}}{{.SQL}} AS {{.Name}}, {{end}}1 AS is_row FROM {{.From}} AS t WHERE {{.RangeFilter}}
    {{- if .Repeats}}
    UNION ALL
    SELECT by_value, 0 FROM ranked WHERE in_range = 1 AND appearance > 1
    {{- end}}
  ) AS marked GROUP BY by_value
) AS counted
ORDER BY row_count + copies * {{.Args.CopyWeight}} DESC, by_value LIMIT {{.Args.Limit}}
{{- end}}

{{/*
How long after its own time each row that is not a copy arrived, in whole seconds.
Rows: ('all', rows, median, 99th percentile, worst, rows later than allowed), and ('day', rows, day, NULL, worst, NULL)
for the rows that came on a later day and after the grace.
*/}}
{{define "lateness" -}}
WITH {{with .Repeats}}{{template "ranked" .}},
{{end -}}
delays AS (
  SELECT CASE WHEN arrival_day > event_day AND seconds > {{.Args.Grace}} THEN event_day END AS changed_day, seconds, SUM(one) AS row_count
  FROM (
    SELECT {{.Day}} AS event_day{{range .Carry}}, {{.SQL}} AS {{.Name}}{{end}}, 1 AS one FROM {{.From}} AS t WHERE {{.RangeFilter}}
    {{- if .Repeats}}
    UNION ALL
    SELECT event_day{{range .Carry}}, {{.Name}}{{end}}, -1 FROM ranked WHERE in_range = 1 AND appearance > 1
    {{- end}}
  ) AS timed
  WHERE seconds IS NOT NULL GROUP BY 1, 2 HAVING SUM(one) > 0
),
running AS (
  SELECT seconds, row_count, SUM(row_count) OVER (ORDER BY seconds) AS rows_so_far, SUM(row_count) OVER () AS all_rows FROM delays
)
SELECT 'all' AS kind, SUM(row_count), MIN(CASE WHEN 2 * rows_so_far >= all_rows THEN seconds END),
  MIN(CASE WHEN 100 * rows_so_far >= 99 * all_rows THEN seconds END), MAX(seconds), SUM(CASE WHEN seconds > {{.Args.Allowed}} THEN row_count ELSE 0 END)
FROM running
UNION ALL
SELECT 'day', SUM(row_count), changed_day, NULL, MAX(seconds), NULL FROM delays WHERE changed_day IS NOT NULL GROUP BY changed_day
{{- end}}

{{/* The latest revision of each key, or a change stream's current state. Copies make no difference to either. */}}
{{define "view" -}}
CREATE VIEW {{.Args.Name}} AS
SELECT {{range $i, $name := .Args.Shown}}{{if $i}}, {{end}}{{$name}}{{end}}
FROM (
  SELECT {{template "own_columns" .}}, ROW_NUMBER() OVER (
    PARTITION BY {{.KeyID}}{{if .Sign}}, {{.PayloadID}}{{end}}
    ORDER BY {{or .Revision .Arrival}} DESC) AS unreplay_rank
  FROM {{.From}} AS t{{if ne .All "TRUE"}} WHERE {{.All}}{{end}}
) AS t
WHERE {{if .Sign}}unreplay_rank = 1 AND {{.Sign}} = 1{{else}}unreplay_rank = 1 OR ({{.Keyless}}){{end}};
{{end}}
