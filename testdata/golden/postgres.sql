-- ======== audit ========

SHOW server_version_num

SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c.relispartition,
		  pg_catalog.current_setting('search_path'), pg_catalog.has_table_privilege(c.oid, 'SELECT'::pg_catalog.text),
		  c.relkind OPERATOR(pg_catalog.=) 'r'::pg_catalog."char" AND EXISTS (
		    SELECT 1 FROM pg_catalog.pg_inherits AS i JOIN pg_catalog.pg_attribute AS a ON a.attrelid OPERATOR(pg_catalog.=) i.inhrelid
		    WHERE i.inhparent OPERATOR(pg_catalog.=) c.oid AND a.attnum OPERATOR(pg_catalog.>) 0
		      AND a.attinhcount OPERATOR(pg_catalog.=) 0 AND NOT a.attisdropped)
		FROM pg_catalog.pg_class AS c JOIN pg_catalog.pg_namespace AS n ON n.oid OPERATOR(pg_catalog.=) c.relnamespace
		WHERE c.relkind OPERATOR(pg_catalog.=) ANY ('{r,p,v,m,f}'::pg_catalog."char"[])
		  AND n.nspname OPERATOR(pg_catalog.!~) '^(pg_|information_schema$)'::pg_catalog.text ORDER BY 1, 2

BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
-- A value's text, and so what is equal, must not depend on who connects.
SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO';
SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex';
SET LOCAL lc_monetary = 'C'; SET LOCAL quote_all_identifiers = off;
-- A policy that would hide rows is an error, and a lock that is not soon had ends the run.
SET LOCAL row_security = off; SET LOCAL lock_timeout = '3s';
-- The planner takes a day filter to pass very few rows, and a nested loop over many would never end.
SET LOCAL enable_nestloop = off; SET LOCAL jit = off; SET LOCAL work_mem = '64MB';
LOCK TABLE ONLY "public"."events" IN ACCESS SHARE MODE

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

WITH RECURSIVE typed AS (
  SELECT attnum, attname, format_type(atttypid, atttypmod) AS declared, attgenerated <> '' AS is_generated, atttypid AS base
  FROM pg_attribute WHERE attrelid = '"public"."events"'::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, attname, declared, is_generated, typbasetype FROM typed JOIN pg_type ON oid = base AND typtype = 'd'
)
SELECT attname, declared, base::regtype, typcategory, is_generated FROM typed JOIN pg_type ON oid = base AND typtype <> 'd' ORDER BY attnum

WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (
  SELECT attname, 0, '' COLLATE "C", format('t.%I', attname) COLLATE "C", '' COLLATE "C", atttypid
  FROM pg_attribute WHERE attrelid = '"public"."events"'::regclass AND attnum > 0 AND NOT attisdropped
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

SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, format_type(atttypid, atttypmod), attgenerated), ',' ORDER BY attnum))
  FROM pg_attribute WHERE attrelid = '"public"."events"'::regclass AND attnum > 0 AND NOT attisdropped GROUP BY attrelid), pg_is_in_recovery(), EXISTS (SELECT 1 FROM pg_inherits JOIN pg_class AS c ON c.oid = inhrelid
		WHERE inhparent = '"public"."events"'::regclass AND NOT c.relispartition), (WITH tree AS (
  SELECT c.* FROM pg_class AS c
  WHERE c.oid = '"public"."events"'::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
),
written AS (SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid),
inbound AS (SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)),
foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
published AS (
  SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
  FROM tree AS c, pg_publication AS p JOIN pg_publication_tables AS m USING (pubname)
  WHERE c.relkind = 'r' AND format('%I.%I', m.schemaname, m.tablename)::text IN (
    SELECT format('%I.%I', n.nspname, a.relname) FROM pg_class AS a JOIN pg_namespace AS n ON n.oid = a.relnamespace
    WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
)
SELECT md5(COALESCE(string_agg(format('%s %s %s', oid, conrelid::regclass, pg_get_constraintdef(oid)), ',' ORDER BY oid), ''))
FROM foreign_keys)

WITH tree AS (
  SELECT c.* FROM pg_class AS c
  WHERE c.oid = '"public"."events"'::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
),
written AS (SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid),
inbound AS (SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)),
foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
published AS (
  SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
  FROM tree AS c, pg_publication AS p JOIN pg_publication_tables AS m USING (pubname)
  WHERE c.relkind = 'r' AND format('%I.%I', m.schemaname, m.tablename)::text IN (
    SELECT format('%I.%I', n.nspname, a.relname) FROM pg_class AS a JOIN pg_namespace AS n ON n.oid = a.relnamespace
    WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
)
SELECT k.oid, k.conrelid::regclass::text, CASE WHEN c.relkind = 'p' THEN '' ELSE 'ONLY ' END || k.conrelid::regclass::text,
  format('CASE WHEN %s THEN CAST(t.%I AS %s) END',
    COALESCE(CASE WHEN k.confrelid <> '"public"."events"'::regclass THEN pg_get_partition_constraintdef(k.confrelid) END, 'TRUE'),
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

SELECT relkind IN ('r', 'm') AND NOT relhassubclass AND has_table_privilege(c.oid, 'SELECT')
  AND relam IN (SELECT oid FROM pg_am WHERE amname = 'heap')
  AND current_setting('block_size') = '8192' AND pg_relation_size(c.oid) < pg_size_bytes('64 GB'), pg_relation_size(c.oid)
FROM pg_class AS c WHERE c.oid = '"public"."events"'::regclass

SELECT CASE WHEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') THEN hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) END,
  CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS timestamptz), t.ctid
FROM "public"."events" AS t

SELECT (CAST(moment AS date) - DATE '1970-01-01'), CAST(date_part('hour', CAST(moment AS timestamp)) AS integer),
  0,
  CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint)
FROM unnest(CAST('{2026-09-07T10:00:00,2026-09-07T10:00:00,2026-09-08T10:00:00,2026-09-08T10:00:00,2026-09-09T10:00:00,2026-09-09T10:00:00}' AS timestamptz[])) WITH ORDINALITY AS times (moment, place) ORDER BY place

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(t."event_id" AS text) COLLATE "C") AS key_id,
    ARRAY[(CAST(t."event_timestamp" AS text) COLLATE "C"), (CAST(t."amount" AS text) COLLATE "C"), (CAST(t."loaded_at" AS text) COLLATE "C")] AS payload_id,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    1 AS weight,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM "public"."events" AS t WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '')
),
payloads AS (
  SELECT key_id, event_day, moment, COUNT(*) AS row_count
  FROM candidates GROUP BY key_id, payload_id, event_day, moment
),
judged AS (SELECT 1 AS is_copy, event_day, moment, row_count - 1 AS weight FROM payloads WHERE row_count > 1),
repeated AS (
  SELECT SUM(row_count) AS row_count, SUM(row_count - 1) AS copies, COUNT(*) AS payloads
  FROM payloads WHERE (SELECT SUM(weight) FROM judged) IS DISTINCT FROM 2 GROUP BY key_id
  -- If every row after the first of its hash is a copy, no key has two payloads.
  UNION ALL
  SELECT row_count, row_count - 1, 1 FROM payloads WHERE (SELECT SUM(weight) FROM judged) = 2
)
SELECT 'keys' AS kind, SUM(CASE WHEN copies > 0 OR payloads > 1 THEN 1 ELSE 0 END), SUM(CASE WHEN payloads > 1 THEN 1 ELSE 0 END),
  SUM(row_count - 1), SUM(payloads - 1), ''
FROM repeated
UNION ALL
SELECT 'hot', COUNT(*), MAX(row_count), NULL, NULL, '' FROM repeated WHERE copies + payloads >= 1000
UNION ALL
SELECT 'copies', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

SELECT key_name, attname FROM (
  SELECT '' AS key_name, attname, CAST(attnum AS bigint) AS place
  FROM pg_attribute LEFT JOIN pg_attrdef ON adrelid = attrelid AND adnum = attnum
  WHERE attrelid = '"public"."events"'::regclass AND attnum > 0 AND NOT attisdropped AND attgenerated = ''
    AND (attidentity <> '' OR pg_get_expr(adbin, adrelid) ~ '(nextval|gen_random_uuid|uuid_generate_v[147]\w*|uuidv[47])[(]')
  UNION ALL
  SELECT CASE WHEN indisprimary THEN 'primary' ELSE 'unique ' || indexrelid END, attname, place
  FROM pg_index, unnest(CAST(indkey AS smallint[])) WITH ORDINALITY AS part (number, place), pg_attribute
  WHERE indrelid = '"public"."events"'::regclass AND indisunique AND indisvalid AND indpred IS NULL AND indexprs IS NULL
    AND place <= indnkeyatts AND attrelid = indrelid AND attnum = number) AS parts
ORDER BY key_name, place

WITH conflicting AS (
  SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  GROUP BY 1 HAVING MIN((CAST(ROW(t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C"))
),
compared AS (
  SELECT 1 AS one,
    CASE WHEN MIN((CAST(ROW(t."event_timestamp") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."event_timestamp") AS text) COLLATE "C")) THEN 1 ELSE 0 END AS differs_0,
    CASE WHEN MIN((CAST(ROW(t."amount") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."amount") AS text) COLLATE "C")) THEN 1 ELSE 0 END AS differs_1,
    CASE WHEN MIN((CAST(ROW(t."loaded_at") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."loaded_at") AS text) COLLATE "C")) THEN 1 ELSE 0 END AS differs_2
  FROM "public"."events" AS t
  WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM conflicting)
  GROUP BY (CAST(ROW(t."event_id") AS text) COLLATE "C")
)
SELECT SUM(one), SUM(differs_0), SUM(differs_1), SUM(differs_2) FROM compared

SELECT 0 AS none_yet,
  SUM(CASE WHEN number_0_kinds > 1 THEN 1 ELSE 0 END),
  SUM(CASE WHEN number_0_kinds = 2 AND number_0_least = -1 AND number_0_most = 1 THEN 1 ELSE 0 END),
  SUM(CASE WHEN number_0_kinds > 1 AND number_0_least >= 0 AND number_0_least = FLOOR(number_0_least) AND number_0_most = FLOOR(number_0_most) THEN 1 ELSE 0 END),
  SUM(CASE WHEN number_0_kinds > 1 AND (number_0_least = 0 OR number_0_least = 1) AND number_0_most - number_0_least + 1 = number_0_kinds THEN 1 ELSE 0 END),
  SUM(CASE WHEN ABS(number_0_least) = 1 AND ABS(number_0_most) = 1 AND number_0_kinds <= 2 THEN 0 ELSE 1 END)
FROM (
  SELECT key_id, COUNT(DISTINCT number_0) AS number_0_kinds, MIN(number_0) AS number_0_least, MAX(number_0) AS number_0_most
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id, CAST(t."amount" AS numeric) AS number_0
    FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  ) AS numbered GROUP BY key_id
) AS ranges

SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (
  SELECT COUNT(*) AS row_count,
    CASE WHEN MIN(content) <> MAX(content) THEN 1 ELSE 0 END AS is_mixed,
    CASE WHEN MIN(load_id) <> MAX(load_id) OR MIN(arrival) <> MAX(arrival) THEN 0 ELSE 1 END AS is_one_load
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id, (CAST(ROW(t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C") AS payload_id, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, CONCAT('', '') AS version, (CAST(ROW(t."amount") AS text) COLLATE "C") AS content, (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS load_id, 0 AS arrival
    FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins

SHOW server_version_num

BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;
-- A value's text, and so what is equal, must not depend on who connects.
SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO';
SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex';
SET LOCAL lc_monetary = 'C'; SET LOCAL quote_all_identifiers = off;
-- A policy that would hide rows is an error, and a lock that is not soon had ends the run.
SET LOCAL row_security = off; SET LOCAL lock_timeout = '3s';
-- The planner takes a day filter to pass very few rows, and a nested loop over many would never end.
SET LOCAL enable_nestloop = off; SET LOCAL jit = off; SET LOCAL work_mem = '64MB';

SELECT current_database()

SELECT cn.nspname, c.relname, pn.nspname, p.relname
FROM pg_inherits
JOIN pg_class AS c ON c.oid = inhrelid JOIN pg_namespace AS cn ON cn.oid = c.relnamespace
JOIN pg_class AS p ON p.oid = inhparent JOIN pg_namespace AS pn ON pn.oid = p.relnamespace
WHERE c.relkind IN ('r', 'p', 'f')
ORDER BY 1, 2, 3, 4

SELECT DISTINCT vn.nspname, v.relname, v.relkind, v.relispopulated, tn.nspname, t.relname
FROM pg_class AS v
JOIN pg_namespace AS vn ON vn.oid = v.relnamespace
JOIN pg_rewrite AS r ON r.ev_class = v.oid AND r.ev_type = '1'
JOIN pg_depend AS d ON d.classid = 'pg_rewrite'::regclass AND d.objid = r.oid AND d.refclassid = 'pg_class'::regclass
JOIN pg_class AS t ON t.oid = d.refobjid AND t.oid <> v.oid
JOIN pg_namespace AS tn ON tn.oid = t.relnamespace
WHERE v.relpersistence <> 't' AND vn.nspname NOT IN ('pg_catalog', 'information_schema')
ORDER BY 1, 2, 5, 6

-- ======== ranged audit ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

SELECT COUNT(*), COUNT(reading_0), MIN(CASE WHEN reading_0 IS NULL THEN text_value END), COUNT(reading_1), MIN(CASE WHEN reading_1 IS NULL THEN text_value END)
FROM (
  SELECT (CAST(t."amount" AS text) COLLATE "C") AS text_value, CAST(t."amount" AS numeric) AS reading_0, CASE WHEN TRIM((CAST(t."amount" AS text) COLLATE "C")) LIKE '%.___' THEN 1 END AS reading_1
  FROM "public"."events" AS t WHERE TRUE AND NOT (t."amount" IS NULL) OFFSET 0
) AS probed

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  CAST(EXTRACT(EPOCH FROM MIN(moment)) * 1000000 AS bigint) AS first_time, CAST(EXTRACT(EPOCH FROM MAX(moment)) * 1000000 AS bigint) AS last_time, COALESCE(CAST(date_part('hour', CAST(moment AS timestamp)) AS integer), 0) AS event_hour
FROM (
  SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, 1 AS weight,
    CASE WHEN COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM "public"."events" AS t WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
  UNION ALL SELECT 0, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END, 1, 0 FROM "public"."events" AS t WHERE FALSE
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 1 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  CAST(EXTRACT(EPOCH FROM MIN(moment)) * 1000000 AS bigint) AS first_time, CAST(EXTRACT(EPOCH FROM MAX(moment)) * 1000000 AS bigint) AS last_time, COALESCE(CAST(date_part('hour', CAST(moment AS timestamp)) AS integer), 0) AS event_hour
FROM (
  SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, 1 AS weight,
    CASE WHEN COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM "public"."events" AS t WHERE ((t."event_timestamp" >= timestamp with time zone '2026-07-13 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-07-15 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-07-20 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-07-22 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-07-27 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-07-29 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-03 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-05 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-10 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-12 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-17 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-19 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-24 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-26 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-31 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-02 00:00Z')) AND (COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20647 AND 20648 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20654 AND 20655 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20661 AND 20662 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20668 AND 20669 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20675 AND 20676 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20682 AND 20683 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20689 AND 20690 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20696 AND 20697)
  UNION ALL SELECT 0, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END, 1, 0 FROM "public"."events" AS t WHERE FALSE
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 2 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  CAST(EXTRACT(EPOCH FROM MIN(moment)) * 1000000 AS bigint) AS first_time, CAST(EXTRACT(EPOCH FROM MAX(moment)) * 1000000 AS bigint) AS last_time, COALESCE(CAST(date_part('hour', CAST(moment AS timestamp)) AS integer), 0) AS event_hour
FROM (
  SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, 1 AS weight,
    CASE WHEN FALSE THEN 1 ELSE 0 END AS keyless
  FROM "public"."events" AS t WHERE ((t."event_timestamp" >= timestamp with time zone '2026-06-01 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-07-13 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-07-15 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-07-20 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-07-22 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-07-27 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-07-29 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-03 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-05 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-10 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-12 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-17 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-19 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-24 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-08-26 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-08-31 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-09-02 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-07 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-09-09 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-13 00:00Z')) AND (COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20605 AND 20646 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20649 AND 20653 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20656 AND 20660 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20663 AND 20667 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20670 AND 20674 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20677 AND 20681 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20684 AND 20688 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20691 AND 20695 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20698 AND 20702 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20705 AND 20708)
  UNION ALL SELECT 0, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END, 1, 0 FROM "public"."events" AS t WHERE FALSE
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 3 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  CAST(EXTRACT(EPOCH FROM MIN(moment)) * 1000000 AS bigint) AS first_time, CAST(EXTRACT(EPOCH FROM MAX(moment)) * 1000000 AS bigint) AS last_time, COALESCE(CAST(date_part('hour', CAST(moment AS timestamp)) AS integer), 0) AS event_hour
FROM (
  SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, 1 AS weight,
    CASE WHEN FALSE THEN 1 ELSE 0 END AS keyless
  FROM "public"."events" AS t WHERE (t."event_timestamp" IS NULL OR t."event_timestamp" < '0001-01-03' OR t."event_timestamp" > '9999-12-30') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN -719163 AND -719163
  UNION ALL SELECT 0, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END, 1, 0 FROM "public"."events" AS t WHERE FALSE
) AS dated
GROUP BY event_day, event_hour

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    1 AS weight,
    CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS arrived,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
judged AS (
  SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_copy,
    CASE WHEN appearance = 1 THEN 1 ELSE 0 END AS is_payload
  FROM ranked AS r WHERE in_range = 1
),
repeated AS (
  SELECT SUM(in_range) AS row_count, SUM(is_copy) AS copies,
    GREATEST(SUM(is_payload), 1) AS payloads
  FROM judged GROUP BY key_id HAVING SUM(in_range) > 0
)
SELECT 'keys' AS kind, SUM(CASE WHEN copies > 0 OR payloads > 1 THEN 1 ELSE 0 END), SUM(CASE WHEN payloads > 1 THEN 1 ELSE 0 END),
  SUM(row_count - 1), SUM(payloads - 1), ''
FROM repeated
UNION ALL
SELECT 'hot', COUNT(*), MAX(row_count), NULL, NULL, '' FROM repeated WHERE copies + payloads >= 1000
UNION ALL
SELECT 'copies', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM arrived) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  CAST(EXTRACT(EPOCH FROM MIN(moment)) * 1000000 AS bigint) AS first_time, CAST(EXTRACT(EPOCH FROM MAX(moment)) * 1000000 AS bigint) AS last_time, COALESCE(CAST(date_part('hour', CAST(moment AS timestamp)) AS integer), 0) AS event_hour
FROM (
  SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, 1 AS weight,
    CASE WHEN COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM "public"."events" AS t WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-09 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-10 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20705 AND 20705
  UNION ALL SELECT 0, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END, 1, 0 FROM "public"."events" AS t WHERE FALSE
) AS dated
GROUP BY event_day, event_hour

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    1 AS weight,
    CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS arrived,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-09 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-10 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20705 AND 20705 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-09 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-10 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20705 AND 20705 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-09 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-10 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20705 AND 20705
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
judged AS (
  SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_copy,
    CASE WHEN appearance = 1 THEN 1 ELSE 0 END AS is_payload
  FROM ranked AS r WHERE in_range = 1
),
repeated AS (
  SELECT SUM(in_range) AS row_count, SUM(is_copy) AS copies,
    GREATEST(SUM(is_payload), 1) AS payloads
  FROM judged GROUP BY key_id HAVING SUM(in_range) > 0
)
SELECT 'keys' AS kind, 0 AS duplicated, 0 AS conflicting, 0 AS later_rows, 0 AS extra_payloads, ''
UNION ALL
SELECT 'copies', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM arrived) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

-- As in audit: SELECT key_name, attname FROM (

WITH conflicting AS (
  SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  GROUP BY 1 HAVING MIN((CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C"))
),
compared AS (
  SELECT 1 AS one,
    CASE WHEN MIN((CAST(ROW(t."event_timestamp") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."event_timestamp") AS text) COLLATE "C")) THEN 1 ELSE 0 END AS differs_0,
    CASE WHEN MIN((CAST(ROW(t."amount") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."amount") AS text) COLLATE "C")) THEN 1 ELSE 0 END AS differs_1
  FROM "public"."events" AS t
  WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM conflicting)
  GROUP BY (CAST(ROW(t."event_id") AS text) COLLATE "C")
)
SELECT SUM(one), SUM(differs_0), SUM(differs_1) FROM compared

SELECT 0 AS none_yet,
  SUM(CASE WHEN number_0_kinds > 1 THEN 1 ELSE 0 END),
  SUM(CASE WHEN number_0_kinds = 2 AND number_0_least = -1 AND number_0_most = 1 THEN 1 ELSE 0 END),
  SUM(CASE WHEN number_0_kinds > 1 AND number_0_least >= 0 AND number_0_least = FLOOR(number_0_least) AND number_0_most = FLOOR(number_0_most) THEN 1 ELSE 0 END),
  SUM(CASE WHEN number_0_kinds > 1 AND (number_0_least = 0 OR number_0_least = 1) AND number_0_most - number_0_least + 1 = number_0_kinds THEN 1 ELSE 0 END),
  SUM(CASE WHEN ABS(number_0_least) = 1 AND ABS(number_0_most) = 1 AND number_0_kinds <= 2 THEN 0 ELSE 1 END)
FROM (
  SELECT key_id, COUNT(DISTINCT number_0) AS number_0_kinds, MIN(number_0) AS number_0_least, MAX(number_0) AS number_0_most
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id, CAST(t."amount" AS numeric) AS number_0
    FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  ) AS numbered GROUP BY key_id
) AS ranges

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    1 AS direction,
    CAST(t."amount" AS numeric) AS measure_0,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
)
SELECT 'stored' AS kind, event_day, (CAST(SUM(measure_0) AS text) COLLATE "C"), (CAST(SUM(CASE WHEN direction = 1 THEN measure_0 ELSE -measure_0 END) AS text) COLLATE "C")
FROM (SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, 1 AS direction, CAST(t."amount" AS numeric) AS measure_0 FROM "public"."events" AS t WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704) AS valued
GROUP BY event_day
UNION ALL
SELECT 'excess', event_day, (CAST(SUM(measure_0) AS text) COLLATE "C"), (CAST(SUM(CASE WHEN direction = 1 THEN measure_0 ELSE -measure_0 END) AS text) COLLATE "C") FROM ranked
WHERE in_range = 1 AND (appearance > 1)
GROUP BY event_day

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    CAST(FLOOR((CAST(EXTRACT(EPOCH FROM CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) * 1000000 AS bigint) - CAST(EXTRACT(EPOCH FROM CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END) * 1000000 AS bigint)) / 1e6) AS BIGINT) AS seconds,
    (CAST(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS date) - DATE '1970-01-01') AS arrival_day,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
delays AS (
  SELECT CASE WHEN arrival_day > event_day AND seconds > 3600 THEN event_day END AS changed_day, seconds, SUM(one) AS row_count
  FROM (
    SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CAST(FLOOR((CAST(EXTRACT(EPOCH FROM CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) * 1000000 AS bigint) - CAST(EXTRACT(EPOCH FROM CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END) * 1000000 AS bigint)) / 1e6) AS BIGINT) AS seconds, (CAST(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS date) - DATE '1970-01-01') AS arrival_day, 1 AS one FROM "public"."events" AS t WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
    UNION ALL
    SELECT event_day, seconds, arrival_day, -1 FROM ranked WHERE in_range = 1 AND appearance > 1
  ) AS timed
  WHERE seconds IS NOT NULL GROUP BY 1, 2 HAVING SUM(one) > 0
),
running AS (
  SELECT seconds, row_count, SUM(row_count) OVER (ORDER BY seconds) AS rows_so_far, SUM(row_count) OVER () AS all_rows FROM delays
)
SELECT 'all' AS kind, SUM(row_count), MIN(CASE WHEN 2 * rows_so_far >= all_rows THEN seconds END),
  MIN(CASE WHEN 100 * rows_so_far >= 99 * all_rows THEN seconds END), MAX(seconds), SUM(CASE WHEN seconds > 0 THEN row_count ELSE 0 END)
FROM running
UNION ALL
SELECT 'day', SUM(row_count), changed_day, NULL, MAX(seconds), NULL FROM delays WHERE changed_day IS NOT NULL GROUP BY changed_day

SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (
  SELECT COUNT(*) AS row_count,
    CASE WHEN MIN(content) <> MAX(content) THEN 1 ELSE 0 END AS is_mixed,
    CASE WHEN MIN(load_id) <> MAX(load_id) OR MIN(arrival) <> MAX(arrival) THEN 0 ELSE 1 END AS is_one_load
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id, (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, CONCAT('', '') AS version, (CAST(ROW(t."amount") AS text) COLLATE "C") AS content, CONCAT('', '') AS load_id, t."loaded_at" AS arrival
    FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20704
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    NULLIF(CONCAT('', ''), '') AS topic,
    NULLIF(CONCAT('', ''), '') AS topic_partition,
    NULLIF(CONCAT('', ''), '') AS offset_text,
    CAST(NULL AS BIGINT) AS number,
    NULLIF(CONCAT('', ''), '') AS batch,
    CAST(EXTRACT(EPOCH FROM CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) * 1000000 AS bigint) AS landed,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-08 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20703 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-08 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20703 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-08 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20703
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
followed AS (
  SELECT key_id, event_day, in_range, appearance, topic, topic_partition, batch,
    CASE WHEN topic_partition IS NOT NULL AND number BETWEEN 0 AND 9e18 THEN CAST(number AS BIGINT) END AS record_offset,
    LAG(number) OVER (PARTITION BY key_id, payload_id ORDER BY appearance) AS earlier_number,
    LAG(batch) OVER (PARTITION BY key_id, payload_id ORDER BY appearance) AS earlier_batch,
    LEAD(appearance) OVER (PARTITION BY key_id, payload_id ORDER BY appearance) AS next_appearance,
    landed - LAG(landed) OVER (PARTITION BY key_id, payload_id ORDER BY appearance) AS waited,
    1 AS at_offset
  FROM ranked
),
sorted AS (
  SELECT f.*, CASE WHEN event_day = -719163 THEN '-1' WHEN event_day BETWEEN 20703 AND 20703 THEN '0' ELSE '-1' END AS incident,
    0 AS in_batch
  FROM followed AS f
  WHERE in_range = 1 AND appearance > 1
),
copies AS (
  SELECT incident, COALESCE(topic, '') AS topic, topic_partition, record_offset, batch, earlier_batch, in_batch, waited,
    CASE WHEN record_offset IS NOT NULL AND at_offset > 1 THEN 'same_offsets'
      WHEN record_offset IS NOT NULL AND earlier_number >= 0 THEN 'new_offsets'
      WHEN in_batch = 1 THEN 'repeated_batch' ELSE 'other' END AS kind
  FROM sorted
)
SELECT 'total' AS fact, incident, kind, '' AS first_text, '' AS second_text, COUNT(*), SUM(CASE WHEN waited > 0 AND waited < 60000000 THEN 1 ELSE 0 END),
  SUM(CASE WHEN waited = 0 THEN 1 ELSE 0 END), MAX(CASE WHEN waited < 60000000 THEN waited END)
FROM copies GROUP BY incident, kind

SHOW server_version_num

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT current_database()

-- As in audit: SELECT cn.nspname, c.relname, pn.nspname, p.relname

-- As in audit: SELECT DISTINCT vn.nspname, v.relname, v.relkind, v.relispopulated, tn.nspname, 

-- ======== missing ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

SELECT 'day' AS kind, event_day, row_state, COUNT(*) AS row_count,
  CAST(EXTRACT(EPOCH FROM MIN(moment)) * 1000000 AS bigint) AS first_time, CAST(EXTRACT(EPOCH FROM MAX(moment)) * 1000000 AS bigint) AS last_time
FROM (
  SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, CASE WHEN COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' AND t."amount" IS NULL THEN 2 WHEN (t."event_timestamp" >= timestamp with time zone '2026-09-10 00:00Z' AND t."event_timestamp" < timestamp with time zone '9999-12-31 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) >= 20706 AND CAST(EXTRACT(EPOCH FROM CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END) * 1000000 AS bigint) > 1789191900000000 THEN 1 ELSE 0 END AS row_state
  FROM "public"."events" AS t WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-08 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20703
  UNION ALL SELECT 0, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END, 0 FROM "public"."events" AS t WHERE FALSE
) AS dated
GROUP BY event_day, row_state
UNION ALL
SELECT 'undated', 0, 0, COUNT(*), 0, 0 FROM "public"."events" AS t WHERE (t."event_timestamp" IS NULL OR t."event_timestamp" < '0001-01-03' OR t."event_timestamp" > '9999-12-30') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN -719163 AND -719163
UNION ALL
SELECT 'bucket' AS kind, bucket, 0 AS row_state, COUNT(*) AS key_count, SUM(key_hash) AS hash_sum, 0 AS unused
FROM (
  SELECT key_hash, MOD(key_hash, 4096) AS bucket FROM (
    SELECT key_hash FROM (SELECT CAST(CAST('x' || left(md5(convert_to((COALESCE(REPLACE((CAST(t."event_id" AS text) COLLATE "C"), '|', '|+'), '') || '|,' || COALESCE(REPLACE((CAST(t."amount" AS text) COLLATE "C"), '|', '|+'), '')), (SELECT CAST(CASE WHEN getdatabaseencoding() = 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END AS name)))), 15) AS bit(60)) AS bigint) AS key_hash FROM "public"."events" AS t WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-07 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-08 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20703 AND CASE WHEN COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' AND t."amount" IS NULL THEN 2 WHEN (t."event_timestamp" >= timestamp with time zone '2026-09-10 00:00Z' AND t."event_timestamp" < timestamp with time zone '9999-12-31 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) >= 20706 AND CAST(EXTRACT(EPOCH FROM CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END) * 1000000 AS bigint) > 1789191900000000 THEN 1 ELSE 0 END = 0 AND TRUE AND pg_backend_pid() > 0 ORDER BY 1) AS sorted GROUP BY 1
    UNION ALL SELECT generate_series(1, 100000) WHERE (SELECT FALSE)
  ) AS each_once
) AS placed
GROUP BY bucket

SELECT key_id, NULLIF(MIN(stored), key_id) AS stored_as, MAX(is_due) AS any_due,
  MIN(CASE WHEN is_due = 1 THEN NULLIF(event_day, -719163) END) AS first_day,
  CAST(EXTRACT(EPOCH FROM MIN(CASE WHEN is_due = 1 THEN moment END)) * 1000000 AS bigint) AS first_time
FROM (
  SELECT (COALESCE(REPLACE((CAST(t."event_id" AS text) COLLATE "C"), '|', '|+'), '') || '|,' || COALESCE(REPLACE((CAST(t."amount" AS text) COLLATE "C"), '|', '|+'), '')) AS key_id, (COALESCE(REPLACE((CAST(t."event_id" AS text) COLLATE "C"), '|', '|+'), '') || '|,' || COALESCE(REPLACE((CAST(t."amount" AS text) COLLATE "C"), '|', '|+'), '')) AS stored, COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    CASE WHEN CASE WHEN COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' AND t."amount" IS NULL THEN 2 WHEN NOT (COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20703 AND 20703) THEN 3 WHEN (t."event_timestamp" >= timestamp with time zone '2026-09-10 00:00Z' AND t."event_timestamp" < timestamp with time zone '9999-12-31 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) >= 20706 AND CAST(EXTRACT(EPOCH FROM CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END) * 1000000 AS bigint) > 1789191900000000 THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END AS is_due
  FROM "public"."events" AS t WHERE (t."event_timestamp" >= timestamp with time zone '2026-09-06 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-09 00:00Z') AND COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20702 AND 20704 AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' AND t."amount" IS NULL) AND MOD(CAST(CAST('x' || left(md5(convert_to((COALESCE(REPLACE((CAST(t."event_id" AS text) COLLATE "C"), '|', '|+'), '') || '|,' || COALESCE(REPLACE((CAST(t."amount" AS text) COLLATE "C"), '|', '|+'), '')), (SELECT CAST(CASE WHEN getdatabaseencoding() = 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END AS name)))), 15) AS bit(60)) AS bigint), 4096) IN (SELECT unnest(CAST('{1146,3831}' AS bigint[]))) OFFSET 0
) AS keyed
GROUP BY key_id

SELECT DISTINCT (COALESCE(REPLACE((CAST(t."event_id" AS text) COLLATE "C"), '|', '|+'), '') || '|,' || COALESCE(REPLACE((CAST(t."amount" AS text) COLLATE "C"), '|', '|+'), '')) AS key_id FROM "public"."events" AS t WHERE ((t."event_timestamp" IS NULL OR t."event_timestamp" < '0001-01-03' OR t."event_timestamp" > '9999-12-30') OR (t."event_timestamp" >= timestamp with time zone '0001-01-01 00:00Z' AND t."event_timestamp" < timestamp with time zone '2026-09-06 00:00Z') OR (t."event_timestamp" >= timestamp with time zone '2026-09-09 00:00Z' AND t."event_timestamp" < timestamp with time zone '9999-12-31 00:00Z')) AND (COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN -719163 AND 20701 OR COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) BETWEEN 20705 AND 2932896) AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '' AND t."amount" IS NULL) AND MOD(CAST(CAST('x' || left(md5(convert_to((COALESCE(REPLACE((CAST(t."event_id" AS text) COLLATE "C"), '|', '|+'), '') || '|,' || COALESCE(REPLACE((CAST(t."amount" AS text) COLLATE "C"), '|', '|+'), '')), (SELECT CAST(CASE WHEN getdatabaseencoding() = 'SQL_ASCII' THEN 'SQL_ASCII' ELSE 'UTF8' END AS name)))), 15) AS bit(60)) AS bigint), 67108864) IN (SELECT unnest(CAST('{37129975}' AS bigint[])))

SHOW server_version_num

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT current_database()

-- As in audit: SELECT cn.nspname, c.relname, pn.nspname, p.relname

-- As in audit: SELECT DISTINCT vn.nspname, v.relname, v.relkind, v.relispopulated, tn.nspname, 

-- ======== holes ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

SELECT 1 FROM "public"."events" AS t WHERE TRUE LIMIT 0

SELECT 1 FROM "public"."events" AS t WHERE TRUE AND (event_id<>'b'
) LIMIT 0

SELECT 'day' AS kind, event_day, COUNT(*), COUNT(*) - COUNT(counted), 0 AS unused_1, 0 AS unused_2, 0 AS unused_3,
  MAX(CASE WHEN counted IS NULL AND counter_id IS NOT NULL THEN number_text END)
FROM (
  SELECT counter, counter_id, event_day, moment, number_text,
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -4000000000000000000 AND 4000000000000000000 THEN CAST(stored_number AS BIGINT) END AS counted
  FROM (
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS text) COLLATE "C") AS number_text,
      COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM "public"."events" AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
) AS numbered GROUP BY event_day
UNION ALL
SELECT 'all', COUNT(*), SUM(numbers), SUM(CASE WHEN highest - lowest >= numbers THEN 1 ELSE 0 END),
  SUM(CASE WHEN lowest = 0 OR lowest = lowest_before THEN 0 ELSE 1 END), MIN(lowest), MAX(highest - lowest),
  ''
FROM (
  SELECT COUNT(DISTINCT counted) AS numbers, MIN(counted) AS lowest, MAX(counted) AS highest,
    MIN(CASE WHEN event_day < 20703 THEN counted END) AS lowest_before
  FROM (
  SELECT counter, counter_id, event_day, moment, number_text,
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -4000000000000000000 AND 4000000000000000000 THEN CAST(stored_number AS BIGINT) END AS counted
  FROM (
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS text) COLLATE "C") AS number_text,
      COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM "public"."events" AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL GROUP BY counter_id
) AS counters

WITH steps AS (
  SELECT counter, counted, moment, NULLIF(event_day, -719163) AS day_after, LAG(counted) OVER (PARTITION BY counter_id ORDER BY counted, moment NULLS LAST) AS counted_before,
    LAG(moment) OVER (PARTITION BY counter_id ORDER BY counted, moment NULLS LAST) AS moment_before,
    NULLIF(LAG(event_day) OVER (PARTITION BY counter_id ORDER BY counted, moment NULLS LAST), -719163) AS day_before
  FROM (
  SELECT counter, counter_id, event_day, moment, number_text,
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -4000000000000000000 AND 4000000000000000000 THEN CAST(stored_number AS BIGINT) END AS counted
  FROM (
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS text) COLLATE "C") AS number_text,
      COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM "public"."events" AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL
),
skips AS (
  SELECT counter, counted_before + 1 AS first_number, counted - 1 AS last_number,
    CAST(EXTRACT(EPOCH FROM moment_before) * 1000000 AS bigint) AS time_before, CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint) AS time_after,
    CASE WHEN day_after BETWEEN 20703 AND 2932896 THEN day_after WHEN day_before BETWEEN 20703 AND 2932896 THEN day_before
      WHEN 20703 BETWEEN day_before AND day_after THEN 20703 END AS event_day
  FROM steps WHERE counted - counted_before > 1 OFFSET 0
),
holes AS (
  SELECT counter, first_number, last_number, time_before, time_after, event_day,
    CASE WHEN time_before BETWEEN 1789191900000001 AND 1789279200000000 OR time_after BETWEEN 1789191900000001 AND 1789279200000000
      OR (time_before >= 1789191900000001 AND time_after >= 1789191900000001) THEN 1 ELSE 0 END AS is_recent
  FROM skips WHERE event_day IS NOT NULL
)
SELECT 'hole' AS kind, counter, first_number, last_number, time_before, time_after, event_day, is_recent FROM (
  SELECT * FROM holes WHERE is_recent = 0 ORDER BY last_number - first_number DESC, counter, first_number LIMIT 1000
) AS largest
UNION ALL
SELECT 'day', '', COUNT(*), SUM(last_number - first_number + 1), NULL, NULL, event_day, is_recent FROM holes GROUP BY event_day, is_recent

WITH steps AS (
  SELECT counter, counted, moment, NULLIF(event_day, -719163) AS day_after, LAG(counted) OVER (PARTITION BY counter_id ORDER BY counted, moment NULLS LAST) AS counted_before,
    LAG(moment) OVER (PARTITION BY counter_id ORDER BY counted, moment NULLS LAST) AS moment_before,
    NULLIF(LAG(event_day) OVER (PARTITION BY counter_id ORDER BY counted, moment NULLS LAST), -719163) AS day_before
  FROM (
  SELECT counter, counter_id, event_day, moment, number_text,
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -4000000000000000000 AND 4000000000000000000 THEN CAST(stored_number AS BIGINT) END AS counted
  FROM (
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS text) COLLATE "C") AS number_text,
      COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM "public"."events" AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL
),
skips AS (
  SELECT counter, counted_before + 1 AS first_number, counted - 1 AS last_number,
    CAST(EXTRACT(EPOCH FROM moment_before) * 1000000 AS bigint) AS time_before, CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint) AS time_after,
    CASE WHEN day_after BETWEEN 20703 AND 2932896 THEN day_after WHEN day_before BETWEEN 20703 AND 2932896 THEN day_before
      WHEN 20703 BETWEEN day_before AND day_after THEN 20703 END AS event_day
  FROM steps WHERE counted - counted_before > 1 OFFSET 0
),
holes AS (
  SELECT counter, first_number, last_number, time_before, time_after, event_day,
    CASE WHEN time_before BETWEEN 1789191900000001 AND 1789279200000000 OR time_after BETWEEN 1789191900000001 AND 1789279200000000
      OR (time_before >= 1789191900000001 AND time_after >= 1789191900000001) THEN 1 ELSE 0 END AS is_recent
  FROM skips WHERE event_day IS NOT NULL
)
SELECT counter, first_number, last_number, time_before, time_after, event_day, is_recent
FROM holes ORDER BY counter, first_number

SHOW server_version_num

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT current_database()

-- As in audit: SELECT cn.nspname, c.relname, pn.nspname, p.relname

-- As in audit: SELECT DISTINCT vn.nspname, v.relname, v.relkind, v.relispopulated, tn.nspname, 

-- ======== plan ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

WITH tree AS (
  SELECT c.* FROM pg_class AS c
  WHERE c.oid = '"public"."events"'::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
),
written AS (SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid),
inbound AS (SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)),
foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
published AS (
  SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
  FROM tree AS c, pg_publication AS p JOIN pg_publication_tables AS m USING (pubname)
  WHERE c.relkind = 'r' AND format('%I.%I', m.schemaname, m.tablename)::text IN (
    SELECT format('%I.%I', n.nspname, a.relname) FROM pg_class AS a JOIN pg_namespace AS n ON n.oid = a.relnamespace
    WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
)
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
UNION ALL SELECT 'column', attname::text, '' FROM pg_attribute WHERE attrelid = '"public"."events"'::regclass AND attname IN ('unreplay_home', 'unreplay_id')
UNION ALL SELECT 'rule', quote_ident(rulename), ev_class::regclass::text FROM pg_rewrite WHERE ev_class IN (SELECT oid FROM written)
UNION ALL SELECT 'policy', '', oid::regclass::text FROM tree WHERE oid = '"public"."events"'::regclass AND row_security_active(oid)
UNION ALL SELECT 'publication', quote_ident(pubname), oid::regclass::text FROM published
  WHERE pubdelete AND relreplident <> 'f' AND NOT EXISTS (SELECT 1 FROM pg_index WHERE indrelid = published.oid AND indimmediate
    AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END)

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

SELECT 1 FROM pg_namespace WHERE nspname !~ '^pg_' AND CAST(nspname AS text) = 'public'

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_q_PLAN_ID'

-- As in audit: SELECT relkind IN ('r', 'm') AND NOT relhassubclass AND has_table_privilege(c.oi

-- As in audit: SELECT CASE WHEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '

-- As in audit: SELECT (CAST(moment AS date) - DATE '1970-01-01'), CAST(date_part('hour', CAST(m

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    1 AS weight,
    CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS arrived,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM "public"."events" AS t WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '')
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
judged AS (
  SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_copy,
    CASE WHEN appearance = 1 THEN 1 ELSE 0 END AS is_payload
  FROM ranked AS r WHERE in_range = 1
),
repeated AS (
  SELECT SUM(in_range) AS row_count, SUM(is_copy) AS copies,
    GREATEST(SUM(is_payload), 1) AS payloads
  FROM judged GROUP BY key_id HAVING SUM(in_range) > 0
)
SELECT 'keys' AS kind, SUM(CASE WHEN copies > 0 OR payloads > 1 THEN 1 ELSE 0 END), SUM(CASE WHEN payloads > 1 THEN 1 ELSE 0 END),
  SUM(row_count - 1), SUM(payloads - 1), ''
FROM repeated
UNION ALL
SELECT 'hot', COUNT(*), MAX(row_count), NULL, NULL, '' FROM repeated WHERE copies + payloads >= 1000
UNION ALL
SELECT 'copies', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM arrived) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

-- As in audit: SELECT key_name, attname FROM (

WITH conflicting AS (
  SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  GROUP BY 1 HAVING MIN((CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C"))
),
compared AS (
  SELECT 1 AS one,
    CASE WHEN MIN((CAST(ROW(t."event_timestamp") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."event_timestamp") AS text) COLLATE "C")) THEN 1 ELSE 0 END AS differs_0,
    CASE WHEN MIN((CAST(ROW(t."amount") AS text) COLLATE "C")) <> MAX((CAST(ROW(t."amount") AS text) COLLATE "C")) THEN 1 ELSE 0 END AS differs_1
  FROM "public"."events" AS t
  WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM conflicting)
  GROUP BY (CAST(ROW(t."event_id") AS text) COLLATE "C")
)
SELECT SUM(one), SUM(differs_0), SUM(differs_1) FROM compared

-- As in audit: SELECT 0 AS none_yet,

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    CAST(FLOOR((CAST(EXTRACT(EPOCH FROM CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) * 1000000 AS bigint) - CAST(EXTRACT(EPOCH FROM CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END) * 1000000 AS bigint)) / 1e6) AS BIGINT) AS seconds,
    (CAST(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS date) - DATE '1970-01-01') AS arrival_day,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
delays AS (
  SELECT CASE WHEN arrival_day > event_day AND seconds > 3600 THEN event_day END AS changed_day, seconds, SUM(one) AS row_count
  FROM (
    SELECT COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day, CAST(FLOOR((CAST(EXTRACT(EPOCH FROM CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) * 1000000 AS bigint) - CAST(EXTRACT(EPOCH FROM CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END) * 1000000 AS bigint)) / 1e6) AS BIGINT) AS seconds, (CAST(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS date) - DATE '1970-01-01') AS arrival_day, 1 AS one FROM "public"."events" AS t WHERE TRUE
    UNION ALL
    SELECT event_day, seconds, arrival_day, -1 FROM ranked WHERE in_range = 1 AND appearance > 1
  ) AS timed
  WHERE seconds IS NOT NULL GROUP BY 1, 2 HAVING SUM(one) > 0
),
running AS (
  SELECT seconds, row_count, SUM(row_count) OVER (ORDER BY seconds) AS rows_so_far, SUM(row_count) OVER () AS all_rows FROM delays
)
SELECT 'all' AS kind, SUM(row_count), MIN(CASE WHEN 2 * rows_so_far >= all_rows THEN seconds END),
  MIN(CASE WHEN 100 * rows_so_far >= 99 * all_rows THEN seconds END), MAX(seconds), SUM(CASE WHEN seconds > 0 THEN row_count ELSE 0 END)
FROM running
UNION ALL
SELECT 'day', SUM(row_count), changed_day, NULL, MAX(seconds), NULL FROM delays WHERE changed_day IS NOT NULL GROUP BY changed_day

SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (
  SELECT COUNT(*) AS row_count,
    CASE WHEN MIN(content) <> MAX(content) THEN 1 ELSE 0 END AS is_mixed,
    CASE WHEN MIN(load_id) <> MAX(load_id) OR MIN(arrival) <> MAX(arrival) THEN 0 ELSE 1 END AS is_one_load
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id, (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, CONCAT('', '') AS version, (CAST(ROW(t."amount") AS text) COLLATE "C") AS content, CONCAT('', '') AS load_id, t."loaded_at" AS arrival
    FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins

-- As in ranged audit: WITH -- The rows to compare. key_id stands for the key, and payload_id for the p

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint) AS digest,
    0 AS unread,
    0 AS partition_id,
    CASE WHEN t."loaded_at" IS NULL THEN 0 ELSE 1 END AS filled_0,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (
  WITH repeated AS MATERIALIZED (
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.* FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)
) AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
-- A row goes if it is in the planned range and is a copy.
decided AS (SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed FROM ranked AS r),
paired AS (
  SELECT d.*,
    MAX(CASE WHEN is_removed = 0 THEN filled_0 END) OVER (PARTITION BY key_id, payload_id) AS survivor_filled_0
  FROM decided AS d
)
SELECT 'day' AS kind, event_day, COUNT(*), SUM(CASE WHEN appearance > 1 THEN 1 ELSE 0 END), SUM(digest), COUNT(DISTINCT partition_id)
FROM decided WHERE is_removed = 1 GROUP BY event_day
UNION ALL
SELECT 'blank', place, COUNT(*), NULL, NULL, NULL
FROM paired CROSS JOIN (SELECT 0 AS place) AS places
WHERE is_removed = 1 AND CASE place WHEN 0 THEN filled_0 - survivor_filled_0 END = 1
GROUP BY place

WITH tree AS (
  SELECT c.* FROM pg_class AS c
  WHERE c.oid = '"public"."events"'::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
),
written AS (SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid),
inbound AS (SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)),
foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
published AS (
  SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
  FROM tree AS c, pg_publication AS p JOIN pg_publication_tables AS m USING (pubname)
  WHERE c.relkind = 'r' AND format('%I.%I', m.schemaname, m.tablename)::text IN (
    SELECT format('%I.%I', n.nspname, a.relname) FROM pg_class AS a JOIN pg_namespace AS n ON n.oid = a.relnamespace
    WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
)
SELECT DISTINCT 'published', quote_ident(pubname) FROM published
UNION ALL SELECT 'all_tables', quote_ident(pubname) FROM pg_publication WHERE puballtables
  OR oid IN (SELECT pnpubid FROM pg_publication_namespace JOIN pg_namespace AS n ON n.oid = pnnspid WHERE nspname = 'public')
UNION ALL SELECT DISTINCT 'not_valid', quote_ident(conname) FROM pg_constraint WHERE NOT convalidated AND conrelid IN (SELECT oid FROM tree)
UNION ALL SELECT 'privilege', string_agg(privilege, ', ') FROM (VALUES
  ('DELETE', has_table_privilege('"public"."events"', 'DELETE')), ('UPDATE', has_table_privilege('"public"."events"', 'UPDATE')),
  ('INSERT (for undo)', has_table_privilege('"public"."events"', 'INSERT')),
  ('INSERT on unreplay_log', has_table_privilege(to_regclass('"public"."unreplay_log"'), 'INSERT')),
  ('CREATE on the schema', has_schema_privilege('public', 'CREATE')),
  ('TEMPORARY on the database', has_database_privilege(current_database(), 'TEMPORARY'))) AS needed (privilege, held)
  WHERE NOT held HAVING COUNT(*) > 0

SHOW server_version_num

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT current_database()

-- As in audit: SELECT cn.nspname, c.relname, pn.nspname, p.relname

-- As in audit: SELECT DISTINCT vn.nspname, v.relname, v.relkind, v.relispopulated, tn.nspname, 

-- ======== apply ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

SELECT pg_catalog.pg_advisory_xact_lock_shared('6743731018427707649'::pg_catalog.int8)

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

-- As in plan: WITH tree AS (

SELECT 1 FROM pg_namespace WHERE nspname !~ '^pg_' AND CAST(nspname AS text) = 'public'

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_q_PLAN_ID'

ROLLBACK

SELECT pg_catalog.pg_advisory_xact_lock('6743731018427707649'::pg_catalog.int8)

SET LOCAL client_connection_check_interval = '1s'; SELECT 1

BEGIN ISOLATION LEVEL REPEATABLE READ;
-- A value's text, and so what is equal, must not depend on who connects.
SET LOCAL search_path = pg_catalog, pg_temp; SET LOCAL TimeZone = 'UTC'; SET LOCAL DateStyle = 'ISO';
SET LOCAL IntervalStyle = 'postgres'; SET LOCAL extra_float_digits = 3; SET LOCAL bytea_output = 'hex';
SET LOCAL lc_monetary = 'C'; SET LOCAL quote_all_identifiers = off;
-- A policy that would hide rows is an error, and a lock that is not soon had ends the run.
SET LOCAL row_security = off; SET LOCAL lock_timeout = '3s';
-- The planner takes a day filter to pass very few rows, and a nested loop over many would never end.
SET LOCAL enable_nestloop = off; SET LOCAL jit = off; SET LOCAL work_mem = '64MB';
SET LOCAL client_connection_check_interval = '1s'

LOCK TABLE "public"."events" IN SHARE UPDATE EXCLUSIVE MODE

SET LOCAL idle_in_transaction_session_timeout = '1min'

SET CONSTRAINTS ALL IMMEDIATE

SELECT set_config('synchronous_commit', 'local', TRUE) WHERE current_setting('synchronous_commit') = 'off'

SELECT CAST(CASE WHEN
current_setting('transaction_isolation') = 'repeatable read' AND EXISTS (
  SELECT 1 FROM pg_locks WHERE pid = pg_backend_pid() AND mode = 'ShareUpdateExclusiveLock'
    AND relation = '"public"."events"'::regclass)
THEN '0' ELSE 'unreplay check table_locked failed: the transaction was not begun, or the table could not be locked: run the whole script again' END AS integer)

SELECT CAST(CASE WHEN
pg_try_advisory_xact_lock('6743731018427707649'::bigint)
THEN '0' ELSE 'unreplay check turn_taken failed: another run is at work on the table: try again when it has finished' END AS integer)

SELECT CAST(CASE WHEN
(SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, format_type(atttypid, atttypmod), attgenerated), ',' ORDER BY attnum))
  FROM pg_attribute WHERE attrelid = '"public"."events"'::regclass AND attnum > 0 AND NOT attisdropped GROUP BY attrelid) = 'SIGNATURE'
AND (WITH tree AS (
  SELECT c.* FROM pg_class AS c
  WHERE c.oid = '"public"."events"'::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
),
written AS (SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid),
inbound AS (SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)),
foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
published AS (
  SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
  FROM tree AS c, pg_publication AS p JOIN pg_publication_tables AS m USING (pubname)
  WHERE c.relkind = 'r' AND format('%I.%I', m.schemaname, m.tablename)::text IN (
    SELECT format('%I.%I', n.nspname, a.relname) FROM pg_class AS a JOIN pg_namespace AS n ON n.oid = a.relnamespace
    WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
)
SELECT md5(COALESCE(string_agg(format('%s %s %s', oid, conrelid::regclass, pg_get_constraintdef(oid)), ',' ORDER BY oid), ''))
FROM foreign_keys) = 'd41d8cd98f00b204e9800998ecf8427e'
AND NOT EXISTS (
WITH tree AS (
  SELECT c.* FROM pg_class AS c
  WHERE c.oid = '"public"."events"'::regclass OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
),
written AS (SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid),
inbound AS (SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)),
foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
published AS (
  SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
  FROM tree AS c, pg_publication AS p JOIN pg_publication_tables AS m USING (pubname)
  WHERE c.relkind = 'r' AND format('%I.%I', m.schemaname, m.tablename)::text IN (
    SELECT format('%I.%I', n.nspname, a.relname) FROM pg_class AS a JOIN pg_namespace AS n ON n.oid = a.relnamespace
    WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid)))
)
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
UNION ALL SELECT 'column', attname::text, '' FROM pg_attribute WHERE attrelid = '"public"."events"'::regclass AND attname IN ('unreplay_home', 'unreplay_id')
UNION ALL SELECT 'rule', quote_ident(rulename), ev_class::regclass::text FROM pg_rewrite WHERE ev_class IN (SELECT oid FROM written)
UNION ALL SELECT 'policy', '', oid::regclass::text FROM tree WHERE oid = '"public"."events"'::regclass AND row_security_active(oid)
UNION ALL SELECT 'publication', quote_ident(pubname), oid::regclass::text FROM published
  WHERE pubdelete AND relreplident <> 'f' AND NOT EXISTS (SELECT 1 FROM pg_index WHERE indrelid = published.oid AND indimmediate
    AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END))
THEN '0' ELSE 'unreplay check table_unchanged failed: the table''s definition has just changed: run dedupe plan again' END AS integer)

CREATE TABLE IF NOT EXISTS "public"."unreplay_log" (
  format_version integer, plan_id text, step integer, action text, done_at timestamptz, actor text,
  table_name text, quarantine_schema text, quarantine_table text, rows_before bigint, rows_after bigint)

CREATE TABLE "public"."unreplay_q_PLAN_ID" AS SELECT t.* FROM "public"."events" AS t WITH NO DATA

ALTER TABLE "public"."unreplay_q_PLAN_ID" REPLICA IDENTITY FULL

SELECT set_config('unreplay.source', '"public"."events"', TRUE), set_config('unreplay.quarantine', '"public"."unreplay_q_PLAN_ID"', TRUE)

DO $$ DECLARE quarantine regclass := current_setting('unreplay.quarantine'); reader text;
BEGIN
  FOR reader IN
    SELECT DISTINCT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
    FROM pg_class AS c, aclexplode(c.relacl) AS a
    WHERE c.oid = quarantine AND a.grantee <> c.relowner
  LOOP EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', quarantine, reader); END LOOP;
  IF (SELECT relrowsecurity FROM pg_class WHERE oid = current_setting('unreplay.source')::regclass)
  THEN EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', quarantine); END IF;
END $$

SELECT CAST(CASE WHEN
(SELECT COUNT(*) + 1 FROM "public"."unreplay_log" WHERE plan_id = 'PLAN_ID') = 1
THEN '0' ELSE 'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands' END AS integer)

CREATE TEMP TABLE unreplay_suspects AS
SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1
  UNION ALL
  SELECT key_hash FROM (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."events" AS t
    WHERE TRUE AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0 ORDER BY 1) AS sorted GROUP BY 1 HAVING COUNT(*) > 1

CREATE TEMP TABLE unreplay_rows_before AS WITH repeated AS (SELECT key_hash FROM unreplay_suspects),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.*,
    t.tableoid AS unreplay_home, t.ctid AS unreplay_id FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)

CREATE TEMP TABLE unreplay_before AS
SELECT w.rows_in_range, m.row_count, m.key_count, m.key_sum, m.payload_count, m.payload_sum,
  m.row_sum + w.place_sum - (SELECT COALESCE(SUM(hashtidextended(unreplay_id, CAST(unreplay_home AS bigint))), 0)
    FROM unreplay_rows_before AS t) AS row_sum FROM (SELECT COALESCE(SUM(1), 0) AS rows_in_range, COALESCE(SUM(hashtidextended(t.ctid, CAST(t.tableoid AS bigint))), 0) AS place_sum
  FROM "public"."events" AS t WHERE TRUE) AS w, (SELECT (SELECT COUNT(*) FROM unreplay_rows_before AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum,
  COUNT(DISTINCT key_hash) AS key_count, COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
  COUNT(DISTINCT payload_hash) AS payload_count, COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
FROM (
  SELECT hashtextextended(key_id, 0) AS key_hash, hashtextextended(key_id || payload_id, 0) AS payload_hash,
    hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
      (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
      (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
    FROM unreplay_rows_before AS t WHERE TRUE OFFSET 0
  ) AS identified OFFSET 0
) AS hashed) AS m

CREATE TEMP TABLE unreplay_removal AS
WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    t.unreplay_home AS row_home,
    t.unreplay_id AS row_id,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM unreplay_rows_before AS t
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
-- A row goes if it is in the planned range and is a copy.
decided AS (SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed FROM ranked AS r)
SELECT row_home, row_id, is_removed
FROM (SELECT row_home, row_id, is_removed, MAX(is_removed) OVER (PARTITION BY key_id) AS is_touched FROM decided) AS marked
WHERE is_touched = 1

SELECT COUNT(*) FROM (
  SELECT 1 FROM "public"."events" AS t WHERE t.ctid = ANY (ARRAY(SELECT row_id FROM unreplay_removal)) FOR UPDATE OF t NOWAIT
) AS locked

WITH moved AS (
  DELETE FROM "public"."events" AS t WHERE t.ctid = ANY (ARRAY(SELECT row_id FROM unreplay_removal WHERE is_removed = 1))
  RETURNING t.*)
INSERT INTO "public"."unreplay_q_PLAN_ID" SELECT * FROM moved

DROP TABLE unreplay_removal

CREATE TEMP TABLE unreplay_rows_after AS WITH repeated AS (SELECT key_hash FROM unreplay_suspects),
  sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
  sieve AS (
    SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
    FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i LEFT JOIN (
      SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
      FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated) AS places GROUP BY 1) AS words USING (i))
  SELECT t.*,
    t.tableoid AS unreplay_home, t.ctid AS unreplay_id FROM "public"."events" AS t
  WHERE EXISTS (SELECT 1 FROM repeated) AND TRUE
    AND CASE WHEN get_bit((SELECT bitmap FROM sieve), CAST((hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) % (SELECT bits FROM sized) AS integer)) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '') END
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT key_hash FROM repeated)

CREATE TEMP TABLE unreplay_after AS
SELECT w.rows_in_range, m.row_count, m.key_count, m.key_sum, m.payload_count, m.payload_sum,
  m.row_sum + w.place_sum - (SELECT COALESCE(SUM(hashtidextended(unreplay_id, CAST(unreplay_home AS bigint))), 0)
    FROM unreplay_rows_after AS t) AS row_sum FROM (SELECT COALESCE(SUM(1), 0) AS rows_in_range, COALESCE(SUM(hashtidextended(t.ctid, CAST(t.tableoid AS bigint))), 0) AS place_sum
  FROM "public"."events" AS t WHERE TRUE) AS w, (SELECT (SELECT COUNT(*) FROM unreplay_rows_after AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum,
  COUNT(DISTINCT key_hash) AS key_count, COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
  COUNT(DISTINCT payload_hash) AS payload_count, COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
FROM (
  SELECT hashtextextended(key_id, 0) AS key_hash, hashtextextended(key_id || payload_id, 0) AS payload_hash,
    hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
      (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
      (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
    FROM unreplay_rows_after AS t WHERE TRUE OFFSET 0
  ) AS identified OFFSET 0
) AS hashed) AS m

CREATE TEMP TABLE unreplay_removed AS
SELECT (SELECT COUNT(*) FROM "public"."unreplay_q_PLAN_ID" AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT hashtextextended(key_id, 0) AS key_hash, hashtextextended(key_id || payload_id, 0) AS payload_hash,
    hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
      (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
      (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
    FROM "public"."unreplay_q_PLAN_ID" AS t WHERE TRUE OFFSET 0
  ) AS identified OFFSET 0
) AS hashed

SELECT CAST(CASE WHEN
(SELECT row_count = 1 AND checksum = CAST('-7854737324554983485' AS numeric) FROM (
  SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint)), 0) AS checksum FROM "public"."unreplay_q_PLAN_ID" AS t
) AS found)
THEN '0' ELSE 'unreplay check planned_rows failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again' END AS integer)

SELECT CAST(CASE WHEN
(SELECT b.rows_in_range - a.rows_in_range = 1 AND q.row_count = 1 FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN '0' ELSE 'unreplay check removed_as_planned failed: could not prove that the rows removed are the rows planned' END AS integer)

SELECT CAST(CASE WHEN
NOT EXISTS (
  SELECT 1
  FROM unreplay_rows_after AS t
  GROUP BY (CAST(ROW(t."event_id") AS text) COLLATE "C"), (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C")
  HAVING SUM(1) > 1)
THEN '0' ELSE 'unreplay check no_copy_left failed: could not prove that no copy is left' END AS integer)

SELECT CAST(CASE WHEN
(SELECT a.key_count = b.key_count AND a.key_sum = b.key_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN '0' ELSE 'unreplay check keys_unchanged failed: could not prove that the set of keys is unchanged' END AS integer)

SELECT CAST(CASE WHEN
(SELECT a.payload_count = b.payload_count AND a.payload_sum = b.payload_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN '0' ELSE 'unreplay check payloads_unchanged failed: could not prove that the set of payloads is unchanged' END AS integer)

SELECT CAST(CASE WHEN
(SELECT a.row_count + q.row_count = b.row_count AND a.row_sum + q.row_sum = b.row_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN '0' ELSE 'unreplay check rows_conserved failed: could not prove that the survivors and the removed rows together are the original rows' END AS integer)

INSERT INTO "public"."unreplay_log" (format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema, quarantine_table, rows_before, rows_after)
SELECT 1, 'PLAN_ID', 1, 'apply', CURRENT_TIMESTAMP, 'ACTOR', 'events', 'public', 'unreplay_q_PLAN_ID',
  b.rows_in_range, a.rows_in_range FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
UNION ALL
-- A second row holds the plan as JSON, so that undo works without the plan file.
SELECT 1, 'record:PLAN_ID', 1, 'record', CURRENT_TIMESTAMP,
  CONCAT('{"plan_version":1,"id":"PLAN_ID","table":"public.events",', '"table_id":"…","quarantine_table":"unreplay_q_PLAN_ID",', '"rule":{"key":["event_id"],"time_column":"event_timestamp",', '"delivery_columns":["loaded_at"],"arrival_column":"loaded_at","tz":"UTC"},', '"conflicts":"keep-all","range":{"from":null,"to":null},"removal":{"rows":1,', '"copies":1,"checksum":"-7854737324554983485","days":[],"undated_rows":0,', '"repeat_days":[{"from":"0001-01-01","to":"9999-12-31"}],"repeats_undated":true},', '"columns":[{"name":"event_id","type":"text"},{"name":"event_timestamp",', '"type":"timestamp with time zone"},{"name":"amount","type":"bigint"},', '{"name":"loaded_at","type":"timestamp with time zone"}],', '"seal":"…"}'),
  'events', 'public', 'unreplay_q_PLAN_ID', 0, 0

DROP TABLE unreplay_suspects, unreplay_rows_before, unreplay_rows_after, unreplay_before, unreplay_after, unreplay_removed

COMMIT

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

WITH RECURSIVE typed AS (
  SELECT attnum, attname, format_type(atttypid, atttypmod) AS declared, attgenerated <> '' AS is_generated, atttypid AS base
  FROM pg_attribute WHERE attrelid = '"public"."unreplay_log"'::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, attname, declared, is_generated, typbasetype FROM typed JOIN pg_type ON oid = base AND typtype = 'd'
)
SELECT attname, declared, base::regtype, typcategory, is_generated FROM typed JOIN pg_type ON oid = base AND typtype <> 'd' ORDER BY attnum

SELECT t.format_version, t.plan_id, t.step, t.action, CAST(EXTRACT(EPOCH FROM CASE WHEN t."done_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."done_at" END) * 1000000 AS bigint), t.actor,
  t.table_name, t.quarantine_schema, t.quarantine_table, t.rows_before, t.rows_after
FROM "public"."unreplay_log" AS t WHERE t.plan_id IN ('PLAN_ID') ORDER BY t.step, t.done_at

-- ======== validate ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

ROLLBACK

SELECT pg_catalog.pg_advisory_xact_lock_shared('6743731018427707649'::pg_catalog.int8)

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT pg_catalog.pg_try_advisory_xact_lock_shared('6743731018427707649'::pg_catalog.int8)

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

-- As in apply: WITH RECURSIVE typed AS (

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, CAST(EXTRACT(EPOCH FROM CA

-- As in audit: SELECT relkind IN ('r', 'm') AND NOT relhassubclass AND has_table_privilege(c.oi

-- As in audit: SELECT CASE WHEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '

-- As in audit: SELECT (CAST(moment AS date) - DATE '1970-01-01'), CAST(date_part('hour', CAST(m

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    1 AS weight,
    CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS arrived,
    COALESCE((CAST(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS date) - DATE '1970-01-01'), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT t.* FROM "public"."events" AS t WHERE t.ctid = ANY (CAST((SELECT CAST('{"(0,3)","(0,4)"}' AS tid[])) AS tid[])) OFFSET 0) AS t
  WHERE TRUE
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
judged AS (
  SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_copy,
    CASE WHEN appearance = 1 THEN 1 ELSE 0 END AS is_payload
  FROM ranked AS r WHERE in_range = 1
),
repeated AS (
  SELECT SUM(in_range) AS row_count, SUM(is_copy) AS copies,
    GREATEST(SUM(is_payload), 1) AS payloads
  FROM judged GROUP BY key_id HAVING SUM(in_range) > 0
)
SELECT 'keys' AS kind, SUM(CASE WHEN copies > 0 OR payloads > 1 THEN 1 ELSE 0 END), SUM(CASE WHEN payloads > 1 THEN 1 ELSE 0 END),
  SUM(row_count - 1), SUM(payloads - 1), ''
FROM repeated
UNION ALL
SELECT 'hot', COUNT(*), MAX(row_count), NULL, NULL, '' FROM repeated WHERE copies + payloads >= 1000
UNION ALL
SELECT 'copies', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM moment) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, CAST(EXTRACT(EPOCH FROM arrived) * 1000000 AS bigint) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_q_PLAN_ID'

WITH RECURSIVE typed AS (
  SELECT attnum, attname, format_type(atttypid, atttypmod) AS declared, attgenerated <> '' AS is_generated, atttypid AS base
  FROM pg_attribute WHERE attrelid = '"public"."unreplay_q_PLAN_ID"'::regclass AND attnum > 0 AND NOT attisdropped
  UNION ALL
  SELECT attnum, attname, declared, is_generated, typbasetype FROM typed JOIN pg_type ON oid = base AND typtype = 'd'
)
SELECT attname, declared, base::regtype, typcategory, is_generated FROM typed JOIN pg_type ON oid = base AND typtype <> 'd' ORDER BY attnum

SELECT held.row_count, held.checksum,
  (SELECT COUNT(*) FROM (SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id FROM "public"."unreplay_q_PLAN_ID" AS t) AS q
  LEFT JOIN (
    SELECT DISTINCT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id FROM "public"."events" AS t
    WHERE TRUE AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) FROM "public"."unreplay_q_PLAN_ID" AS t)
  ) AS present ON present.key_id = q.key_id
  WHERE present.key_id IS NULL) AS orphans,
  (SELECT COUNT(*) FROM (
    SELECT DISTINCT CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint) AS payload_digest FROM "public"."unreplay_q_PLAN_ID" AS t
  ) AS q LEFT JOIN (
    SELECT DISTINCT CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint) AS payload_digest FROM "public"."events" AS t
    WHERE TRUE AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) FROM "public"."unreplay_q_PLAN_ID" AS t)
  ) AS present ON present.payload_digest = q.payload_digest
  WHERE present.payload_digest IS NULL) AS unmatched
FROM (SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint)), 0) AS checksum FROM "public"."unreplay_q_PLAN_ID" AS t) AS held

-- ======== undo ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

SELECT pg_catalog.pg_advisory_xact_lock_shared('6743731018427707649'::pg_catalog.int8)

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

-- As in apply: WITH RECURSIVE typed AS (

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, CAST(EXTRACT(EPOCH FROM CA

-- As in plan: WITH tree AS (

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_q_PLAN_ID'

-- As in validate: WITH RECURSIVE typed AS (

ROLLBACK

SELECT pg_catalog.pg_advisory_xact_lock('6743731018427707649'::pg_catalog.int8)

SET LOCAL client_connection_check_interval = '1s'; SELECT 1

-- As in apply: BEGIN ISOLATION LEVEL REPEATABLE READ;

LOCK TABLE "public"."events" IN SHARE UPDATE EXCLUSIVE MODE

SET LOCAL idle_in_transaction_session_timeout = '1min'

SET CONSTRAINTS ALL IMMEDIATE

SELECT set_config('synchronous_commit', 'local', TRUE) WHERE current_setting('synchronous_commit') = 'off'

-- As in apply: SELECT CAST(CASE WHEN

-- As in apply: SELECT CAST(CASE WHEN

-- As in apply: SELECT CAST(CASE WHEN

SELECT CAST(CASE WHEN
(SELECT COUNT(*) + 1 FROM "public"."unreplay_log" WHERE plan_id = 'PLAN_ID') = 2
THEN '0' ELSE 'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands' END AS integer)

SELECT CAST(CASE WHEN
(SELECT row_count = 1 AND checksum = CAST('-7854737324554983485' AS numeric) FROM (
  SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint)), 0) AS checksum FROM "public"."unreplay_q_PLAN_ID" AS t
) AS found)
THEN '0' ELSE 'unreplay check quarantine_intact failed: could not prove that the quarantine holds exactly the removed rows' END AS integer)

SELECT CAST(CASE WHEN
(SELECT COUNT(*) FROM (SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id FROM "public"."unreplay_q_PLAN_ID" AS t) AS q
  LEFT JOIN (
    SELECT DISTINCT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id FROM "public"."events" AS t
    WHERE TRUE AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) FROM "public"."unreplay_q_PLAN_ID" AS t)
  ) AS present ON present.key_id = q.key_id
  WHERE present.key_id IS NULL) = 0
THEN '0' ELSE 'unreplay check originals_present failed: some quarantined rows have keys that are no longer in the table, and undo would bring back what was deleted on purpose: dedupe purge drops the quarantine' END AS integer)

SELECT CAST(CASE WHEN
(SELECT COUNT(*) FROM (
    SELECT DISTINCT CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint) AS payload_digest FROM "public"."unreplay_q_PLAN_ID" AS t
  ) AS q LEFT JOIN (
    SELECT DISTINCT CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint) AS payload_digest FROM "public"."events" AS t
    WHERE TRUE AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) FROM "public"."unreplay_q_PLAN_ID" AS t)
  ) AS present ON present.payload_digest = q.payload_digest
  WHERE present.payload_digest IS NULL) <= 0
THEN '0' ELSE 'unreplay check originals_unchanged failed: rows that stayed have been changed or deleted since the repair, and undo would bring back their old values: if those were redacted, dedupe purge erases them from the quarantine too, and if not, copy the rows that you want from it by hand' END AS integer)

CREATE TEMP TABLE unreplay_suspects AS
SELECT DISTINCT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash FROM "public"."unreplay_q_PLAN_ID" AS t

-- As in apply: CREATE TEMP TABLE unreplay_rows_before AS WITH repeated AS (SELECT key_hash FROM

CREATE TEMP TABLE unreplay_before AS
SELECT w.rows_in_range, m.row_count,
  m.row_sum + w.place_sum - (SELECT COALESCE(SUM(hashtidextended(unreplay_id, CAST(unreplay_home AS bigint))), 0)
    FROM unreplay_rows_before AS t) AS row_sum FROM (SELECT COALESCE(SUM(1), 0) AS rows_in_range, COALESCE(SUM(hashtidextended(t.ctid, CAST(t.tableoid AS bigint))), 0) AS place_sum
  FROM "public"."events" AS t WHERE TRUE) AS w, (SELECT (SELECT COUNT(*) FROM unreplay_rows_before AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT hashtextextended(key_id, 0) AS key_hash, hashtextextended(key_id || payload_id, 0) AS payload_hash,
    hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
      (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
      (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
    FROM unreplay_rows_before AS t WHERE TRUE OFFSET 0
  ) AS identified OFFSET 0
) AS hashed) AS m

SELECT COUNT(*) FROM (
  SELECT 1 FROM "public"."events" AS t
  WHERE t.ctid = ANY (ARRAY(SELECT row_id FROM (SELECT unreplay_home AS row_home, unreplay_id AS row_id FROM unreplay_rows_before) AS stayed))
  FOR SHARE OF t NOWAIT
) AS locked

SET LOCAL search_path TO DEFAULT

INSERT INTO "public"."events" ("event_id", "event_timestamp", "amount", "loaded_at") OVERRIDING SYSTEM VALUE
SELECT "event_id", "event_timestamp", "amount", "loaded_at" FROM "public"."unreplay_q_PLAN_ID"

SET LOCAL search_path = pg_catalog, pg_temp

-- As in apply: CREATE TEMP TABLE unreplay_rows_after AS WITH repeated AS (SELECT key_hash FROM 

CREATE TEMP TABLE unreplay_after AS
SELECT w.rows_in_range, m.row_count,
  m.row_sum + w.place_sum - (SELECT COALESCE(SUM(hashtidextended(unreplay_id, CAST(unreplay_home AS bigint))), 0)
    FROM unreplay_rows_after AS t) AS row_sum FROM (SELECT COALESCE(SUM(1), 0) AS rows_in_range, COALESCE(SUM(hashtidextended(t.ctid, CAST(t.tableoid AS bigint))), 0) AS place_sum
  FROM "public"."events" AS t WHERE TRUE) AS w, (SELECT (SELECT COUNT(*) FROM unreplay_rows_after AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT hashtextextended(key_id, 0) AS key_hash, hashtextextended(key_id || payload_id, 0) AS payload_hash,
    hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
  FROM (
    SELECT (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
      (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
      (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
    FROM unreplay_rows_after AS t WHERE TRUE OFFSET 0
  ) AS identified OFFSET 0
) AS hashed) AS m

-- As in apply: CREATE TEMP TABLE unreplay_removed AS

SELECT CAST(CASE WHEN
(SELECT a.rows_in_range - b.rows_in_range = 1
  AND a.row_count = b.row_count + q.row_count AND a.row_sum = b.row_sum + q.row_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN '0' ELSE 'unreplay check rows_restored failed: could not prove that the table holds the rows it had and the quarantined rows, and no others' END AS integer)

DELETE FROM "public"."unreplay_q_PLAN_ID" WHERE TRUE

INSERT INTO "public"."unreplay_log" (format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema, quarantine_table, rows_before, rows_after)
SELECT 1, 'PLAN_ID', 2, 'undo', CURRENT_TIMESTAMP, 'ACTOR', 'events', 'public', 'unreplay_q_PLAN_ID',
  b.rows_in_range, a.rows_in_range FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q

DROP TABLE unreplay_suspects, unreplay_rows_before, unreplay_rows_after, unreplay_before, unreplay_after, unreplay_removed

COMMIT

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

-- As in apply: WITH RECURSIVE typed AS (

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, CAST(EXTRACT(EPOCH FROM CA

-- ======== purge ========

SHOW server_version_num

-- As in audit: SELECT n.nspname, c.relname, pg_catalog.pg_table_is_visible(c.oid), c.relkind, c

SELECT pg_catalog.pg_advisory_xact_lock_shared('6743731018427707649'::pg_catalog.int8)

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'events'

-- As in audit: WITH RECURSIVE typed AS (

-- As in audit: WITH RECURSIVE part (column_name, depth, opening, value, closing, type_id) AS (

-- As in audit: SELECT (SELECT attrelid || ' ' || md5(string_agg(format('%I %s %s', attname, for

-- As in audit: WITH tree AS (

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

-- As in apply: WITH RECURSIVE typed AS (

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, CAST(EXTRACT(EPOCH FROM CA

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_q_PLAN_ID'

-- As in validate: WITH RECURSIVE typed AS (

SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(CAST('x' || left(md5((CAST(ROW(t."event_id", t."event_timestamp", t."amount", t."loaded_at") AS text) COLLATE "C")), 16) AS bit(64)) AS bigint)), 0) AS checksum FROM "public"."unreplay_q_PLAN_ID" AS t

ROLLBACK

SELECT pg_catalog.pg_advisory_xact_lock('6743731018427707649'::pg_catalog.int8)

SET LOCAL client_connection_check_interval = '1s'; SELECT 1

-- As in apply: BEGIN ISOLATION LEVEL REPEATABLE READ;

LOCK TABLE "public"."unreplay_q_PLAN_ID"

-- As in apply: SELECT CAST(CASE WHEN

SELECT CAST(CASE WHEN
(SELECT COUNT(*) + 1 FROM "public"."unreplay_log" WHERE plan_id = 'PLAN_ID') = 3
THEN '0' ELSE 'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands' END AS integer)

INSERT INTO "public"."unreplay_log" (format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema, quarantine_table, rows_before, rows_after)
SELECT 1, 'PLAN_ID', 3, 'purge', CURRENT_TIMESTAMP, 'ACTOR', 'events', 'public', 'unreplay_q_PLAN_ID',
  0, 0

DROP TABLE "public"."unreplay_q_PLAN_ID"

COMMIT

-- As in audit: BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY;

SELECT c.oid, relkind FROM pg_class AS c JOIN pg_namespace AS n ON n.oid = relnamespace WHERE nspname = 'public' AND relname = 'unreplay_log'

-- As in apply: WITH RECURSIVE typed AS (

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, CAST(EXTRACT(EPOCH FROM CA

