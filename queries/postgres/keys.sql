{{/* Rows: engine.KeyColumn. A unique index on an expression, or on only some rows, is no key. */}}
{{define "keys" -}}
SELECT key_name, attname FROM (
  SELECT '' AS key_name, attname, CAST(attnum AS bigint) AS place
  FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE attrelid = {{.Relation}}::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    AND (attidentity <> '' OR pg_get_expr(adbin, adrelid) ~ '(nextval|gen_random_uuid|uuid_generate_v[147]\w*|uuidv[47])[(]')
  UNION ALL
  SELECT CASE WHEN indisprimary THEN 'primary' ELSE 'unique ' || indexrelid END, attname, place
  FROM pg_index, unnest(CAST(indkey AS smallint[])) WITH ORDINALITY AS part (number, place), pg_attribute
  WHERE indrelid = {{.Relation}}::regclass AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND place <= indnkeyatts AND attrelid = indrelid AND attnum = number) AS parts
ORDER BY key_name, place
{{- end}}

{{/* One row. A replica or a restored backup shares its source's system identifier, but not the microsecond at which it started. */}}
{{define "table_identity" -}}
SELECT concat_ws(' ', extract(epoch FROM pg_postmaster_start_time()), current_database(), CAST({{.Relation}}::regclass AS oid))
{{- end}}
