{{/*
Rows: (the view's schema and name, its query as the parser's JSON). The catalog records no dependencies of views.
The pattern is the start of CREATE VIEW, up to the first AS that is not in a quoted name.
*/}}
{{define "views" -}}
SELECT schema_name, view_name, CAST(json_serialize_sql(regexp_replace(sql, '^(?:"[^"]*"|[^"])*? AS ', ''),
  skip_null := true, skip_empty := true) AS VARCHAR)
FROM duckdb_views() WHERE database_name = current_database() AND NOT internal
ORDER BY schema_name, view_name
{{- end}}
