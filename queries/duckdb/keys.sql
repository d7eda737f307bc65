{{/* For engine.SelectKeys. It is given a condition that picks the table. */}}
{{define "keys" -}}
SELECT key_name, column_name FROM (
  SELECT '' AS key_name, column_name, 0 AS place FROM duckdb_columns()
  WHERE {{.}} AND regexp_matches(column_default, '(?i)\b(nextval|\w*uuid\w*)"?\(')
  UNION ALL
  SELECT constraint_type || constraint_index, unnest(constraint_column_names), generate_subscripts(constraint_column_names, 1)
  FROM duckdb_constraints() WHERE {{.}} AND constraint_type IN ('PRIMARY KEY', 'UNIQUE'))
ORDER BY key_name, place, column_name
{{- end}}
