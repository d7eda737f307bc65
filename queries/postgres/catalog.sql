{{/* What the catalog says of a table. Relation and Log are names as string literals. */}}

{{define "tree" -}}
WITH tree AS (
  SELECT c.* FROM pg_class AS c
  WHERE c.oid = {{.Relation}}::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree({{.Relation}}::regclass))
),
written AS (SELECT oid FROM tree UNION ALL SELECT to_regclass({{.Log}})::oid),
inbound AS (SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)),
foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
published AS (
  SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
  FROM tree AS c, pg_publication AS p JOIN pg_publication_tables AS m USING (pubname)
  WHERE c.relkind = 'r' AND format('%I.%I', m.schemaname, m.tablename)::text IN (
    SELECT format('%I.%I', n.nspname, a.relname) FROM pg_class AS a JOIN pg_namespace AS n ON n.oid = a.relnamespace
    WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
)
{{- end}}

{{/*
Why a repair could not keep its promises. Rows: (kind, the thing in the way, the table that has it).
Before version 15 a partition's copy of a user's trigger is internal too, so the harmless ones go by their function.
*/}}
{{define "obstacles" -}}
{{template "tree" .}}
SELECT 'replica', '', '' WHERE pg_is_in_recovery()
UNION ALL SELECT 'kind_' || relkind::text, '', oid::regclass::text FROM tree WHERE relkind NOT IN ('r', 'p')
UNION ALL SELECT 'child', inhrelid::regclass::text, inhparent::regclass::text FROM pg_inherits
  WHERE inhparent IN (SELECT oid FROM tree WHERE relkind = 'r')
UNION ALL SELECT 'hidden_reference', conrelid::regclass::text, confrelid::regclass::text FROM foreign_keys
  WHERE row_security_active(conrelid) OR NOT has_schema_privilege(connamespace, 'USAGE')
    OR EXISTS (SELECT 1 FROM unnest(conkey) AS number WHERE NOT has_column_privilege(conrelid, number, 'SELECT'))
UNION ALL SELECT 'idle_reference', conrelid::regclass::text, confrelid::regclass::text FROM inbound
  WHERE current_setting('session_replication_role') = 'replica'
    OR EXISTS (SELECT 1 FROM pg_trigger WHERE tgconstraint = inbound.oid AND tgenabled IN ('D', 'R'))
UNION ALL SELECT 'active_reference', conrelid::regclass::text, confrelid::regclass::text FROM foreign_keys
  WHERE confdeltype NOT IN ('a', 'r') AND (EXISTS (SELECT 1 FROM pg_rewrite WHERE ev_class = conrelid)
    OR EXISTS (SELECT 1 FROM pg_trigger WHERE tgrelid = conrelid AND tgenabled <> 'D' AND tgtype & 1 = 0 AND tgtype & 24 <> 0))
UNION ALL SELECT 'trigger', quote_ident(tgname), tgrelid::regclass::text FROM pg_trigger
  WHERE tgenabled <> 'D' AND tgtype & 12 <> 0 AND tgrelid IN (SELECT oid FROM written)
    AND NOT (tgisinternal AND tgfoid::regproc::text ~ '^("RI_FKey_\w+"|unique_key_recheck)$')
UNION ALL SELECT 'old_server', '', oid::regclass::text FROM tree WHERE relkind = 'p' AND current_setting('server_version_num')::integer < 140000
UNION ALL SELECT 'column', attname::text, '' FROM pg_attribute WHERE attrelid = {{.Relation}}::regclass AND attname IN ('unreplay_home', 'unreplay_id')
UNION ALL SELECT 'rule', quote_ident(rulename), ev_class::regclass::text FROM pg_rewrite WHERE ev_class IN (SELECT oid FROM written)
UNION ALL SELECT 'policy', '', oid::regclass::text FROM tree WHERE oid = {{.Relation}}::regclass AND row_security_active(oid)
UNION ALL SELECT 'publication', quote_ident(pubname), oid::regclass::text FROM published
  WHERE pubdelete AND relreplident <> 'f' AND NOT EXISTS (SELECT 1 FROM pg_index WHERE indrelid = published.oid AND indimmediate
    AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)
{{- end}}

{{/* What to weigh before a repair. Rows: (kind, a name). Schema is the table's, as a string literal. */}}
{{define "cautions" -}}
{{template "tree" .}}
SELECT DISTINCT 'published', quote_ident(pubname) FROM published
UNION ALL SELECT 'all_tables', quote_ident(pubname) FROM pg_publication WHERE puballtables
{{- if .SchemaPublications}}
  OR oid IN (SELECT pnpubid FROM pg_publication_namespace JOIN pg_namespace AS n ON n.oid = pnnspid WHERE nspname = {{.Schema}})
{{- end}}
UNION ALL SELECT DISTINCT 'not_valid', quote_ident(conname) FROM pg_constraint WHERE NOT convalidated AND conrelid IN (SELECT oid FROM tree)
UNION ALL SELECT 'privilege', string_agg(privilege, ', ') FROM (VALUES
  ('DELETE', has_table_privilege({{.Relation}}, 'DELETE')), ('UPDATE', has_table_privilege({{.Relation}}, 'UPDATE')),
  ('INSERT (for undo)', has_table_privilege({{.Relation}}, 'INSERT')),
  ('INSERT on unreplay_log', has_table_privilege(to_regclass({{.Log}}), 'INSERT')),
  ('CREATE on the schema', has_schema_privilege({{.Schema}}, 'CREATE')),
  ('TEMPORARY on the database', has_database_privilege(current_database(), 'TEMPORARY'))) AS needed (privilege, held)
  WHERE NOT held HAVING COUNT(*) > 0
{{- end}}

{{/*
The foreign keys to the table, with a row for each of their columns. Rows: (the key's id, its table, that as a FROM,
a row's value, how that is compared with c). The operator, types and collation are the key's own: a bare = may differ.
A key to one partition says nothing of the rows of the others.
*/}}
{{define "references" -}}
{{template "tree" .}}
SELECT k.oid, k.conrelid::regclass::text, CASE WHEN c.relkind = 'p' THEN '' ELSE 'ONLY ' END || k.conrelid::regclass::text,
  format('CASE WHEN %s THEN CAST(t.%I AS %s) END',
    COALESCE(CASE WHEN k.confrelid <> {{.Relation}}::regclass THEN pg_get_partition_constraintdef(k.confrelid) END, 'TRUE'),
    parent.attname, format_type(CASE WHEN l.typtype = 'p' THEN parent.atttypid ELSE l.oid END, -1)),
  format('OPERATOR(%s.%s) CAST(c.%I AS %s)', o.oprnamespace::regnamespace, o.oprname,
    child.attname, format_type(CASE WHEN r.typtype = 'p' THEN child.atttypid ELSE r.oid END, -1))
    || COALESCE((SELECT format(' COLLATE %s.%I', collnamespace::regnamespace, collname) FROM pg_collation
      WHERE oid IN (parent.attcollation, child.attcollation)
      ORDER BY collisdeterministic, oid <> parent.attcollation LIMIT 1), '')
FROM foreign_keys AS k CROSS JOIN unnest(k.confkey, k.conkey, k.conpfeqop) AS part (parent_number, child_number, operator_id)
  JOIN pg_class AS c ON c.oid = k.conrelid
  JOIN pg_attribute AS parent ON parent.attrelid = k.confrelid AND parent.attnum = parent_number
  JOIN pg_attribute AS child ON child.attrelid = k.conrelid AND child.attnum = child_number
  JOIN pg_operator AS o ON o.oid = operator_id JOIN pg_type AS l ON l.oid = o.oprleft JOIN pg_type AS r ON r.oid = o.oprright
ORDER BY k.oid, parent_number
{{- end}}

{{/* One text that changes if any foreign key to the table does, or the names that it goes by. */}}
{{define "reference_signature" -}}
{{template "tree" .}}
SELECT md5(COALESCE(string_agg(format('%s %s %s', oid, conrelid::regclass, pg_get_constraintdef(oid)), ',' ORDER BY oid), ''))
FROM foreign_keys
{{- end}}

{{/* One text that changes if the table is replaced, or any column is. */}}
{{define "signature" -}}
SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, format_type(atttypid, atttypmod), attgenerated), ',' ORDER BY attnum))
  FROM pg_attribute WHERE attrelid = {{.Relation}}::regclass AND attnum > 0 AND NOT attisdropped GROUP BY attrelid
{{- end}}

{{/* Rows: (name, type, the type under any domains, its category, whether it is generated). */}}
{{define "columns" -}}
WITH RECURSIVE typed AS (
  SELECT attnum, attname, format_type(atttypid, atttypmod) AS declared, attgenerated <> '' AS is_generated, atttypid AS base
  FROM pg_attribute WHERE attrelid = {{.Relation}}::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, attname, declared, is_generated, typbasetype FROM typed JOIN pg_type ON oid = base AND typtype = 'd'
)
SELECT attname, declared, base::regtype, typcategory, is_generated FROM typed JOIN pg_type ON oid = base AND typtype <> 'd' ORDER BY attnum
{{- end}}

{{/* Rows: (a column's name, an expression for the text of some xml that lies inside it, at any depth). */}}
{{define "inner_xml" -}}
WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (
  SELECT attname, 0, '' COLLATE "C", format('t.%I', attname) COLLATE "C", '' COLLATE "C", atttypid
  FROM pg_attribute WHERE attrelid = {{.Relation}}::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT column_name, depth + 1, within.* FROM part JOIN pg_type AS y ON y.oid = type_id, LATERAL (
    SELECT opening, value, closing, y.typbasetype WHERE y.typtype = 'd'
    UNION ALL
    SELECT opening, format('(%s).%I', value, attname), closing, atttypid
    FROM pg_attribute WHERE attrelid = y.typrelid AND attnum > 0 AND NOT attisdropped
    UNION ALL
    SELECT opening || 'CAST(ARRAY(SELECT ', format('e%s.item', depth),
      format(' FROM (SELECT unnest(%s) AS item) AS e%s) AS text)', value, depth) || closing, y.typelem
    WHERE y.typelem <> 0 AND y.typlen = -1 AND y.typtype <> 'd'
  ) AS within
)
SELECT column_name, format('%sCAST(%s AS text)%s', opening, value, closing)
FROM part WHERE type_id = 'xml'::regtype AND depth > 0 ORDER BY 1, 2
{{- end}}
