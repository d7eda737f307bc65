{{/* Rows: (the view's schema and name, its kind, whether it is filled, then the schema and name of one thing that it reads). */}}
{{define "views" -}}
SELECT DISTINCT vn.nspname, v.relname, v.relkind, v.relispopulated, tn.nspname, t.relname
FROM pg_class AS v
JOIN pg_namespace AS vn ON vn.oid = v.relnamespace
JOIN pg_rewrite AS r ON r.ev_class = v.oid AND r.ev_type = '1'
JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
JOIN pg_class AS t ON t.oid = d.refobjid AND t.oid <> v.oid
JOIN pg_namespace AS tn ON tn.oid = t.relnamespace
WHERE v.relpersistence <> 't' AND vn.nspname NOT IN ('pg_catalog', 'information_schema')
ORDER BY 1, 2, 5, 6
{{- end}}

{{/* Rows: (the schema and name of a partition or an heir, then its parent's). */}}
{{define "parents" -}}
SELECT cn.nspname, c.relname, pn.nspname, p.relname
FROM pg_inherits
JOIN pg_class AS c ON c.oid = inhrelid JOIN pg_namespace AS cn ON cn.oid = c.relnamespace
JOIN pg_class AS p ON p.oid = inhparent JOIN pg_namespace AS pn ON pn.oid = p.relnamespace
WHERE c.relkind IN ('r', 'p', 'f')
ORDER BY 1, 2, 3, 4
{{- end}}

{{/*
Rows: the statements that make a view again, given its name as a string literal. There are none if it has what they would lose:
a trigger, a rule, a default, a column's own grant, a tablespace, or anything but a view that depends on it.
Default privileges are revoked, so that it is no more readable than it was.
*/}}
{{define "restore_view" -}}
WITH v AS (
  SELECT c.*, c.oid::regclass::text AS name, CASE relkind WHEN 'm' THEN 'MATERIALIZED VIEW' ELSE 'VIEW' END AS kind,
    COALESCE(' WITH (' || array_to_string(reloptions, ', ') || ')', '') AS options, rtrim(pg_get_viewdef(c.oid), ';') AS query
  FROM pg_class AS c
  WHERE c.oid = {{.}}::regclass AND reltablespace = 0
    AND NOT EXISTS (SELECT 1 FROM pg_attribute WHERE attrelid = c.oid AND attacl IS NOT NULL)
    AND NOT EXISTS (SELECT 1 FROM pg_depend WHERE deptype <> 'i'
      AND (refclassid, refobjid) IN (('pg_class'::regclass, c.oid), ('pg_type'::regclass, c.reltype))
      AND NOT (classid = 'pg_rewrite'::regclass AND objid IN (SELECT oid FROM pg_rewrite WHERE ev_type = '1'))
      AND NOT (classid = 'pg_class'::regclass AND objid IN (SELECT indexrelid FROM pg_index WHERE indrelid = c.oid)))
),
roles AS (SELECT oid, quote_ident(rolname) AS role FROM pg_roles UNION ALL SELECT 0, 'PUBLIC')
SELECT statement FROM (
  SELECT 1 AS step, CASE relkind
    WHEN 'm' THEN format(E'CREATE MATERIALIZED VIEW IF NOT EXISTS %s%s AS\n%s\nWITH NO DATA', name, options, query)
    ELSE format(E'CREATE OR REPLACE VIEW %s%s AS\n%s', name, options, query) END AS statement FROM v
  UNION ALL SELECT 2, format('ALTER %s %s OWNER TO %s', kind, name, role) FROM v JOIN roles ON roles.oid = relowner
  UNION ALL SELECT 3, regexp_replace(pg_get_indexdef(indexrelid), 'INDEX', 'INDEX IF NOT EXISTS') FROM v JOIN pg_index ON indrelid = v.oid
  UNION ALL SELECT DISTINCT 4, format('REVOKE ALL ON %s FROM %s', name, role)
    FROM v, pg_default_acl, aclexplode(defaclacl) JOIN roles ON roles.oid = grantee
    WHERE defaclobjtype = 'r' AND defaclnamespace IN (0, relnamespace) AND grantee <> relowner
  UNION ALL SELECT 5, format('GRANT %s ON %s TO %s%s', string_agg(DISTINCT privilege_type, ', '), name, role,
      CASE WHEN is_grantable THEN ' WITH GRANT OPTION' END)
    FROM v, aclexplode(relacl) JOIN roles ON roles.oid = grantee WHERE grantee <> relowner GROUP BY name, role, is_grantable
  UNION ALL SELECT 6, format('COMMENT ON %s IS %L',
      CASE objsubid WHEN 0 THEN kind || ' ' || name ELSE format('COLUMN %s.%I', name, attname) END, description)
    FROM v JOIN pg_description ON classoid = 'pg_class'::regclass AND objoid = v.oid
    LEFT JOIN pg_attribute ON attrelid = v.oid AND attnum = objsubid) AS statements
ORDER BY step, statement
{{- end}}
