{{define "mark_copies"}}{{template "mark_copies_by_grouping" .}}{{end}}

{{/* The survey lists the rows by their keys' hashes. */}}
{{define "repeated_key_rows" -}}
{{if .RowIDs}}{{template "keyed" .}}
    AND {{.KeyHash}} IN (SELECT unnest(CAST('[{{.RowIDs}}]' AS UBIGINT[])))
{{- else}}{{template "repeated_key_rows_by_grouping" .}}{{end}}
{{- end}}

{{/* Planning a long list of constants takes longer than the query. */}}
{{define "many_numbers"}}(SELECT CAST(unnest(string_split('{{.}}', ',')) AS BIGINT)){{end}}
