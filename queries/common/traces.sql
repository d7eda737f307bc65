{{/*
Sets each copy beside the rows of its payload that came before it. This is evidence, and does not decide what is a copy.
A copy has one kind: the first that fits of same_offsets, new_offsets, repeated_batch and other.
Rows: ('total', incident, kind, '', '', copies, those that landed soon after the row before, those that landed with it, the longest soon),
  ('range', incident, kind, topic, partition, first offset, last offset, copies, ranges of that incident and kind),
  and ('batch', incident, kind, batch, the batch before, copies, 0, 0, batches of that incident and kind).
*/}}
{{define "traces" -}}
WITH {{template "ranked" .}},
followed AS (
  SELECT key_id, event_day, in_range, appearance, topic, topic_partition, batch,
    CASE WHEN topic_partition IS NOT NULL AND number BETWEEN 0 AND 9e18 THEN CAST(number AS {{template "whole_type"}}) END AS record_offset,
    LAG(number) {{template "by_appearance"}} AS earlier_number,
    LAG({{template "or_null" "batch"}}) {{template "by_appearance"}} AS earlier_batch,
    LEAD({{template "or_null" "appearance"}}) {{template "by_appearance"}} AS next_appearance,
    landed - LAG({{template "or_null" "landed"}}) {{template "by_appearance"}} AS waited,
    {{if .Args.HasOffsets}}ROW_NUMBER() OVER (PARTITION BY key_id, payload_id, topic, topic_partition, offset_text ORDER BY appearance)
    {{- else}}1{{end}} AS at_offset
  FROM ranked
),
{{- with .Args.Loaded}}
{{template "repeated_batches" $}},
{{- end}}
sorted AS (
  SELECT f.*, {{.Args.Incident}} AS incident,
    {{if .Args.Loaded}}CASE WHEN f.batch IS NOT NULL AND earlier_batch IS NOT NULL AND COALESCE(own.repeated_batch, earlier.repeated_batch) IS NOT NULL
      THEN 1 ELSE 0 END{{else}}0{{end}} AS in_batch
  FROM followed AS f
  {{- if .Args.Loaded}}
  LEFT JOIN repeated_batches AS own ON own.repeated_batch = f.batch
  LEFT JOIN repeated_batches AS earlier ON earlier.repeated_batch = f.earlier_batch
  {{- end}}
  WHERE in_range = 1 AND appearance > 1
),
copies AS (
  SELECT incident, COALESCE(topic, '') AS topic, topic_partition, record_offset, batch, earlier_batch, in_batch, waited,
    CASE WHEN record_offset IS NOT NULL AND at_offset > 1 THEN 'same_offsets'
      WHEN record_offset IS NOT NULL AND earlier_number >= 0 THEN 'new_offsets'
      WHEN in_batch = 1 THEN 'repeated_batch' ELSE 'other' END AS kind
  FROM sorted
)
SELECT 'total' AS fact, incident, kind, '' AS first_text, '' AS second_text, COUNT(*), SUM(CASE WHEN waited > 0 AND waited < {{.Args.Soon}} THEN 1 ELSE 0 END),
  SUM(CASE WHEN waited = 0 THEN 1 ELSE 0 END), MAX(CASE WHEN waited < {{.Args.Soon}} THEN waited END)
FROM copies GROUP BY incident, kind
{{- if .Args.HasOffsets}}
UNION ALL
{{template "offset_ranges" .}}
{{- end}}
{{- if .Args.Loaded}}
UNION ALL
SELECT 'batch', incident, kind, batch, earlier_batch, row_count, 0, 0, batch_count FROM (
  SELECT b.*, COUNT(*) OVER (PARTITION BY incident, kind) AS batch_count,
    ROW_NUMBER() OVER (PARTITION BY incident, kind ORDER BY row_count DESC, batch, earlier_batch) AS place
  FROM (
    SELECT incident, kind, batch, earlier_batch, COUNT(*) AS row_count FROM copies WHERE in_batch = 1
    GROUP BY incident, kind, batch, earlier_batch
  ) AS b
) AS placed WHERE place <= {{.Args.Listed}}
{{- end}}
{{- end}}

{{define "by_appearance"}}OVER (PARTITION BY key_id, payload_id ORDER BY appearance){{end}}

{{/* Every copy is in some batch, so a batch counts only if three in five of its rows are copies or have one, and are a few events. */}}
{{define "repeated_batches" -}}
repeated_batches AS (
  SELECT {{template "or_null" "twice.batch"}} AS repeated_batch FROM (
    SELECT batch, COUNT(*) AS row_count FROM followed WHERE appearance > 1 OR next_appearance IS NOT NULL
    GROUP BY batch HAVING COUNT(DISTINCT key_id) >= 3
  ) AS twice JOIN (
    SELECT batch, COUNT(*) AS row_count FROM (SELECT {{.Args.Batch}} AS batch {{template "keyed" .Args.Loaded}}) AS loaded GROUP BY batch
  ) AS whole ON whole.batch = twice.batch
  WHERE 5 * twice.row_count >= 3 * whole.row_count
)
{{- end}}

{{/* A range goes on over a hole of one or two offsets, as the markers of transactions leave. */}}
{{define "offset_ranges" -}}
SELECT 'range', incident, kind, topic, topic_partition, first_offset, last_offset, row_count, range_count FROM (
  SELECT r.*, COUNT(*) OVER (PARTITION BY incident, kind) AS range_count,
    ROW_NUMBER() OVER (PARTITION BY incident, kind ORDER BY row_count DESC, topic, topic_partition, first_offset) AS place
  FROM (
    SELECT incident, kind, topic, topic_partition, MIN(record_offset) AS first_offset, MAX(record_offset) AS last_offset, COUNT(*) AS row_count
    FROM (
      SELECT s.*, SUM(starts_range) {{template "by_offset"}} AS range_number FROM (
        SELECT incident, kind, topic, topic_partition, record_offset,
          CASE WHEN record_offset - LAG(record_offset) {{template "by_offset"}} <= 3 THEN 0 ELSE 1 END AS starts_range
        FROM copies WHERE kind IN ('same_offsets', 'new_offsets')
      ) AS s
    ) AS numbered
    GROUP BY incident, kind, topic, topic_partition, range_number
  ) AS r
) AS placed WHERE place <= {{.Args.Listed}}
{{- end}}

{{define "by_offset"}}OVER (PARTITION BY incident, kind, topic, topic_partition ORDER BY record_offset){{end}}
