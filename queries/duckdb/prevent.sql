{{/* DuckDB has no partial index, but it lets any number of rows be NULL in a unique one. */}}
{{define "unique_index" -}}
CREATE UNIQUE INDEX {{.Index}}
  ON {{.Table}} ({{if .Keyless}}(CASE WHEN NOT ({{.Keyless}}) THEN {{.Value}} END){{else}}{{.Value}}{{end}});
{{end}}
