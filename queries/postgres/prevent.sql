{{/* Under READ COMMITTED the INSERT takes its snapshot after the lock, and so sees what the load before it added. */}}
{{define "load" -}}
{{template "create_staging" . -}}
BEGIN ISOLATION LEVEL READ COMMITTED;

-- Under other settings, two different numbers or times could read alike.
SET LOCAL extra_float_digits = 3;
SET LOCAL DateStyle = 'ISO';

-- Two of these loads take turns. No other writer waits.
SELECT pg_advisory_xact_lock(hashtextextended({{.Dialect.Literal (print "unreplay load " .Target.From)}}, 0));

INSERT INTO {{.Target.From}} ({{.Inserted ""}})
OVERRIDING SYSTEM VALUE
{{template "new_rows" .}};

COMMIT;
{{end}}

{{/* A partitioned table cannot be indexed concurrently, but its partitions can, and ON ONLY builds nothing. */}}
{{define "unique_index" -}}
{{range .Tables}}{{if not .IsPartitioned -}}
CREATE UNIQUE INDEX CONCURRENTLY {{.Index}}
  ON {{.Table}} {{template "indexed" $}};

{{end}}{{end -}}
{{if (index .Tables 0).IsPartitioned -}}
-- Join those into one index, which new partitions inherit. This builds nothing, and gives up if it cannot have its locks soon.
BEGIN;
SET LOCAL lock_timeout = '3s';
{{range .Tables}}{{if .IsPartitioned -}}
CREATE UNIQUE INDEX {{.Index}}
  ON ONLY {{.Table}} {{template "indexed" $}};
{{end}}{{end -}}
{{range .Tables}}{{if .ParentIndex -}}
ALTER INDEX {{.ParentIndex}} ATTACH PARTITION {{.QualifiedIndex}};
{{end}}{{end -}}
COMMIT;
{{end -}}
{{end}}

{{define "indexed" -}}
({{.Terms}}){{if .NullsAreEqual}} NULLS NOT DISTINCT{{end}}
{{- with .Keyless}}
  WHERE NOT ({{.}})
{{- end}}
{{- end}}

{{/* Rows: (id, its parent's, schema, name, kind, whether an expression divides it, whether others inherit from it), the table first. */}}
{{define "index_tree" -}}
SELECT c.oid, CASE WHEN c.oid = {{.Relation}}::regclass THEN 0 ELSE CAST(p.parentrelid AS oid) END, n.nspname, c.relname, c.relkind,
  EXISTS (SELECT 1 FROM pg_partitioned_table WHERE partrelid = c.oid AND partexprs IS NOT NULL),
  c.relkind = 'r' AND EXISTS (SELECT 1 FROM pg_inherits WHERE inhparent = c.oid)
FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = c.relnamespace
  LEFT JOIN pg_partition_tree({{.Relation}}::regclass) AS p ON p.relid = c.oid
WHERE c.oid = {{.Relation}}::regclass OR p.relid IS NOT NULL
ORDER BY p.level, n.nspname, c.relname
{{- end}}

{{/* Rows: (a column, whether its collation takes different texts for equal, whether it is an enum, whether it divides the table). */}}
{{define "index_columns" -}}
SELECT a.attname,
  EXISTS (SELECT 1 FROM pg_collation WHERE oid = a.attcollation AND NOT collisdeterministic),
  EXISTS (SELECT 1 FROM pg_type WHERE oid = a.atttypid AND typtype = 'e'),
  EXISTS (SELECT 1 FROM pg_partition_tree({{.Relation}}::regclass) AS p JOIN pg_partitioned_table ON partrelid = p.relid
    JOIN pg_attribute AS b ON b.attrelid = partrelid AND b.attnum = ANY (CAST(partattrs AS smallint[])) WHERE b.attname = a.attname)
FROM pg_attribute AS a WHERE a.attrelid = {{.Relation}}::regclass AND a.attnum > 0 AND NOT a.attisdropped ORDER BY a.attnum
{{- end}}
