{{/* Rows for inference to look at. No count rests on them. */}}

{{define "sampled_values"}}{{range $i, $_ := .Carry}}{{if $i}}, {{end}}{{.SQL}} AS {{.Name}}{{end}}{{end}}

{{define "first_rows" -}}
SELECT {{template "sampled_values" .}} FROM {{.Compared}} AS t WHERE {{.All}}{{with .Position}} ORDER BY {{.}}{{end}} LIMIT {{.Samples}}
{{- end}}

{{/* Rows: (a number for the key, then the values), for some of the keys that have more than one payload. */}}
{{define "conflicting_rows" -}}
SELECT DENSE_RANK() OVER (ORDER BY {{.KeyID}}) AS key_number, {{template "sampled_values" .}}
{{template "keyed" .}} AND {{.KeyHash}} {{template "in_query"}} (
  SELECT key_hash FROM (
    SELECT {{.KeyHash}} AS key_hash, MIN({{.Hash .KeyID}}) AS place
    {{template "repeated_key_rows" .}}
    GROUP BY 1 HAVING MIN({{.PayloadID}}) <> MAX({{.PayloadID}}) ORDER BY 2 LIMIT 200) AS picked)
ORDER BY 1 LIMIT {{.Samples}}
{{- end}}
