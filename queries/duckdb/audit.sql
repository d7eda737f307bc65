{{define "mark_copies"}}{{template "mark_copies_by_grouping" .}}{{end}}

{{/* Planning a long list of constants takes longer than the query. */}}
{{define "many_numbers"}}(SELECT CAST(unnest(string_split('{{.}}', ',')) AS BIGINT)){{end}}
