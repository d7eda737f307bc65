{{/* Rows: (schema, table, then an engine.KeyColumn). It is given a condition that picks the tables. */}}
{{define "keys" -}}
SELECT schema_name, table_name, key_name, column_name FROM (
  SELECT schema_name, table_name, '' AS key_name, column_name, 0 AS place FROM duckdb_columns()
  WHERE {{.}} AND regexp_matches(column_default, '(?i)\b(nextval|\w*uuid\w*)"?\(')
  UNION ALL
  SELECT schema_name, table_name, constraint_type || constraint_index,
    unnest(constraint_column_names), generate_subscripts(constraint_column_names, 1)
  FROM duckdb_constraints() WHERE {{.}} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE'))
ORDER BY key_name, place, column_name
{{- end}}
