{{/*
One row: each setting's name, its value and whether the user may not change it, all joined by NULs.
A query takes limit and offset for itself and then shows them as 0, so they are given as unknown, and always set.
*/}}
{{define "profile" -}}
SELECT arrayStringConcat(groupArray(concat(name, '\0',
  if(name IN ('limit', 'offset'), 'unknown\0false', concat(value, '\0', toString(readonly))))), '\0')
FROM system.settings
WHERE name IN ({{.}}, 'readonly', 'max_memory_usage',
    'max_bytes_before_external_group_by', 'max_bytes_before_external_sort')
  OR (name LIKE '%overflow_mode%' AND value IN ('break', 'any'))
{{- end}}

{{/* A Distributed table's own setting gives way only to one in the query's text. */}}
{{define "every_shard"}}SETTINGS skip_unavailable_shards = 0{{end}}

{{define "current_database"}}SELECT currentDatabase(){{end}}

{{define "kill_query"}}KILL QUERY WHERE query_id = {{.}} ASYNC{{end}}

{{define "users_databases"}}database NOT IN ('system', 'information_schema', 'INFORMATION_SCHEMA', ''){{end}}

{{define "catalog_entries" -}}
SELECT database, name, toString(uuid), engine, engine_full, comment, partition_key, storage_policy,
  {{if .Table}}total_rows, total_bytes{{else}}0 AS no_rows, 0 AS no_bytes{{end}}
FROM system.tables
WHERE {{with .Database}}database = {{.}}{{else}}{{template "users_databases"}}{{end}}{{with .Table}} AND name = {{.}}{{end}}
ORDER BY database, name
{{- end}}

{{define "own_stored_columns" -}}
FROM system.columns WHERE database = {{.Database}} AND table = {{.Table}} AND default_kind NOT IN ('ALIAS', 'EPHEMERAL')
{{- end}}

{{define "stored_columns" -}}
SELECT name, type, default_kind, default_expression {{template "own_stored_columns" .}} ORDER BY position
{{- end}}

{{define "count_all"}}SELECT COUNT(*) FROM {{.}}{{end}}

{{define "row_policies" -}}
SELECT short_name FROM system.row_policies WHERE database = {{.Database}} AND table IN ({{.Table}}, '')
{{- end}}

{{define "read_plan"}}EXPLAIN optimize = 0, actions = 1 SELECT 1 FROM {{.}}{{end}}

{{define "table_default"}}SELECT value FROM system.merge_tree_settings WHERE name = {{.}}{{end}}

{{define "database_engine"}}SELECT engine FROM system.databases WHERE name = {{.Database}}{{end}}

{{/* A lightweight UPDATE writes a patch, whose partition's id ends in that of the rows. */}}
{{define "written_since" -}}
t._partition_id IN (
  SELECT replaceRegexpOne(partition_id, '^patch-[0-9a-f]+-', '') FROM system.parts
  WHERE database = {{.Database}} AND table = {{.Table}} AND toInt64(modification_time) >= {{.Seconds}})
{{- end}}

{{/* Rows: (database, name, engine, the definition before its columns, the query or a Distributed table's engine). */}}
{{define "view_entries" -}}
SELECT database, name, engine, extract(create_table_query, '^(.*?) (?:\\(`|AS )'), if(engine = 'Distributed', engine_full, as_select)
FROM system.tables WHERE {{template "users_databases"}} AND engine IN ('View', 'MaterializedView', 'Distributed')
ORDER BY database, name
{{- end}}

{{define "views_fed" -}}
SELECT arrayJoin(arrayMap((d, n) -> concat(d, '.', n), dependencies_database, dependencies_table)) AS fed
FROM system.tables WHERE database = {{.Database}} AND name = {{.Table}} ORDER BY fed
{{- end}}

{{define "refresh_view" -}}
SYSTEM REFRESH VIEW {{.}};
SYSTEM WAIT VIEW {{.}};
{{- end}}
