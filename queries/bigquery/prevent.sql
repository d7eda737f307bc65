{{/* BigQuery skips partitions by a variable, and not by a subquery or a join. */}}
{{define "load" -}}
{{with .Bounded -}}
DECLARE unreplay_first, unreplay_last {{.Type}};

{{end -}}
{{template "create_staging" . -}}
{{with .Bounded -}}
-- A copy lies in the partition of its original, so only those that the batch spans are read.
SET unreplay_first = (SELECT MIN({{.SQL}}) FROM {{$.Rows}} AS t{{with $.Filter}} WHERE {{.}}{{end}});
SET unreplay_last = (SELECT MAX({{.SQL}}) FROM {{$.Rows}} AS t{{with $.Filter}} WHERE {{.}}{{end}});

{{else -}}
-- Nothing in a row says which partition its original is in, so each run is billed for the whole table.
{{end -}}
MERGE INTO {{.Target.From}} AS t
USING (
{{template "numbered_rows" .}}
-- Drop the repeats within the batch. A row with no key is never one.
SELECT * FROM numbered WHERE unreplay_appearance = 1 OR unreplay_keyless
) AS s
-- Add each row, unless the table has one with the same key and payload.
ON {{template "already_loaded" .}}
    {{- with .Bounded}}
    AND ({{.SQL}} BETWEEN unreplay_first AND unreplay_last OR {{.SQL}} IS NULL)
    {{- else}}{{if ne .Target.All "TRUE"}}
    AND {{.Target.All}}
    {{- end}}{{end}}
WHEN NOT MATCHED THEN
  INSERT ({{.Inserted ""}})
  VALUES ({{.Inserted "s."}});
{{end}}
