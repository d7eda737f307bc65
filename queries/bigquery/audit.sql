{{/* A long list of constants can make a query too complex to plan. */}}
{{define "many_numbers"}}(SELECT CAST(listed AS INT64) FROM UNNEST(SPLIT('{{.}}', ',')) AS listed){{end}}
