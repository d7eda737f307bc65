-- unreplay plan PLAN_ID: remove 1 row from events.
-- It is one transaction. If any check fails, nothing changes.
--
-- Where to look first:
--   Step 10 chooses the rows, with ROW_NUMBER.
--   Step 12 has the DELETE.
--
-- The key is event_id. The payload leaves out loaded_at.
-- Days are numbered from 1970-01-01, and undated rows are on day -719163.
-- Run it with psql -X -v ON_ERROR_STOP=1, so that a failure shows in the exit code.

BEGIN ISOLATION LEVEL REPEATABLE READ;
SET LOCAL client_encoding = 'UTF8';
SET LOCAL lock_timeout = '3s';

-- Step 1. Hold off changes to the table's definition.
-- Other sessions can still read and write the table.
LOCK TABLE "public"."events" IN SHARE UPDATE EXCLUSIVE MODE;

DO $unreplay$ BEGIN
-- A value's text, and so what is equal, must not depend on who connects.
SET LOCAL search_path = pg_catalog, pg_temp;
SET LOCAL TimeZone = 'UTC';
SET LOCAL DateStyle = 'ISO';
SET LOCAL IntervalStyle = 'postgres';
SET LOCAL extra_float_digits = 3;
SET LOCAL bytea_output = 'hex';
SET LOCAL lc_monetary = 'C';
SET LOCAL quote_all_identifiers = off;
-- A policy that would hide rows is an error, and a lock that is not soon had ends the run.
SET LOCAL row_security = off;
SET LOCAL lock_timeout = '3s';
-- The planner takes a day filter to pass very few rows, and a nested loop over many would never
-- end.
SET LOCAL enable_nestloop = off;
SET LOCAL jit = off;
SET LOCAL work_mem = '64MB';
SET LOCAL idle_in_transaction_session_timeout = '1min';
SET CONSTRAINTS ALL IMMEDIATE;
PERFORM set_config('synchronous_commit', 'local', TRUE)
WHERE current_setting('synchronous_commit') = 'off';

-- Step 2. Check that this is a REPEATABLE READ transaction that has locked the table.
PERFORM CAST(
  CASE
    WHEN current_setting('transaction_isolation') = 'repeatable read'
      AND EXISTS (
        SELECT 1
        FROM pg_locks
        WHERE pid = pg_backend_pid()
          AND mode = 'ShareUpdateExclusiveLock'
          AND relation = '"public"."events"'::regclass
      )
    THEN '0'
    ELSE
      'unreplay check table_locked failed: the transaction was not begun, or the table could not be locked: run the whole script again'
  END AS integer
);

-- Step 3. Check that no other run is at work on the table.
PERFORM CAST(
  CASE
    WHEN pg_try_advisory_xact_lock('6743731018427707649'::bigint) THEN '0'
    ELSE
      'unreplay check turn_taken failed: another run is at work on the table: try again when it has finished'
  END AS integer
);

-- Step 4. Check that the table is still the one that was inspected, and has nothing that a repair
-- must refuse.
PERFORM CAST(
  CASE
    WHEN (
        SELECT attrelid || ' ' || md5(string_agg(
          format('%I %s %s', attname, format_type(atttypid, atttypmod), attgenerated), ','
          ORDER BY attnum
        ))
        FROM pg_attribute
        WHERE attrelid = '"public"."events"'::regclass AND attnum > 0 AND NOT attisdropped
        GROUP BY attrelid
      ) = 'SIGNATURE'
      AND (
        WITH tree AS (
          SELECT c.*
          FROM pg_class AS c
          WHERE c.oid = '"public"."events"'::regclass
            OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
        ),
        written AS (
          SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid
        ),
        inbound AS (
          SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)
        ),
        foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
        published AS (
          SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
          FROM tree AS c, pg_publication AS p
          JOIN pg_publication_tables AS m USING (pubname)
          WHERE c.relkind = 'r'
            AND format('%I.%I', m.schemaname, m.tablename)::text IN (
              SELECT format('%I.%I', n.nspname, a.relname)
              FROM pg_class AS a
              JOIN pg_namespace AS n ON n.oid = a.relnamespace
              WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid))
            )
        )
        SELECT md5(COALESCE(
          string_agg(
            format('%s %s %s', oid, conrelid::regclass, pg_get_constraintdef(oid)), ',' ORDER BY oid
          ),
          ''
        ))
        FROM foreign_keys
      ) = 'd41d8cd98f00b204e9800998ecf8427e'
      AND NOT EXISTS (
        WITH tree AS (
          SELECT c.*
          FROM pg_class AS c
          WHERE c.oid = '"public"."events"'::regclass
            OR c.oid IN (SELECT relid FROM pg_partition_tree('"public"."events"'::regclass))
        ),
        written AS (
          SELECT oid FROM tree UNION ALL SELECT to_regclass('"public"."unreplay_log"')::oid
        ),
        inbound AS (
          SELECT * FROM pg_constraint WHERE contype = 'f' AND confrelid IN (SELECT oid FROM tree)
        ),
        foreign_keys AS (SELECT * FROM inbound WHERE conparentid NOT IN (SELECT oid FROM inbound)),
        published AS (
          SELECT c.oid, c.relreplident, p.pubname, p.pubdelete
          FROM tree AS c, pg_publication AS p
          JOIN pg_publication_tables AS m USING (pubname)
          WHERE c.relkind = 'r'
            AND format('%I.%I', m.schemaname, m.tablename)::text IN (
              SELECT format('%I.%I', n.nspname, a.relname)
              FROM pg_class AS a
              JOIN pg_namespace AS n ON n.oid = a.relnamespace
              WHERE a.oid = c.oid OR a.oid IN (SELECT relid FROM pg_partition_ancestors(c.oid))
            )
        )
        SELECT 'replica', '', ''
        WHERE pg_is_in_recovery()
        UNION ALL
        SELECT 'kind_' || relkind::text, '', oid::regclass::text
        FROM tree
        WHERE relkind NOT IN ('r', 'p')
        UNION ALL
        SELECT 'child', inhrelid::regclass::text, inhparent::regclass::text
        FROM pg_inherits
        WHERE inhparent IN (SELECT oid FROM tree WHERE relkind = 'r')
        UNION ALL
        SELECT 'hidden_reference', conrelid::regclass::text, confrelid::regclass::text
        FROM foreign_keys
        WHERE row_security_active(conrelid)
          OR NOT has_schema_privilege(connamespace, 'USAGE')
          OR EXISTS (
            SELECT 1
            FROM unnest(conkey) AS number
            WHERE NOT has_column_privilege(conrelid, number, 'SELECT')
          )
        UNION ALL
        SELECT 'idle_reference', conrelid::regclass::text, confrelid::regclass::text
        FROM inbound
        WHERE current_setting('session_replication_role') = 'replica'
          OR EXISTS (
            SELECT 1 FROM pg_trigger WHERE tgconstraint = inbound.oid AND tgenabled IN ('D', 'R')
          )
        UNION ALL
        SELECT 'active_reference', conrelid::regclass::text, confrelid::regclass::text
        FROM foreign_keys
        WHERE confdeltype NOT IN ('a', 'r')
          AND (
            EXISTS (SELECT 1 FROM pg_rewrite WHERE ev_class = conrelid)
            OR EXISTS (
              SELECT 1
              FROM pg_trigger
              WHERE tgrelid = conrelid AND tgenabled <> 'D' AND tgtype & 1 = 0 AND tgtype & 24 <> 0
            )
          )
        UNION ALL
        SELECT 'trigger', quote_ident(tgname), tgrelid::regclass::text
        FROM pg_trigger
        WHERE tgenabled <> 'D'
          AND tgtype & 12 <> 0
          AND tgrelid IN (SELECT oid FROM written)
          AND NOT (tgisinternal AND tgfoid::regproc::text ~ '^("RI_FKey_\w+"|unique_key_recheck)$')
        UNION ALL
        SELECT 'old_server', '', oid::regclass::text
        FROM tree
        WHERE relkind = 'p' AND current_setting('server_version_num')::integer < 140000
        UNION ALL
        SELECT 'column', attname::text, ''
        FROM pg_attribute
        WHERE attrelid = '"public"."events"'::regclass
          AND attname IN ('unreplay_home', 'unreplay_id')
        UNION ALL
        SELECT 'rule', quote_ident(rulename), ev_class::regclass::text
        FROM pg_rewrite
        WHERE ev_class IN (SELECT oid FROM written)
        UNION ALL
        SELECT 'policy', '', oid::regclass::text
        FROM tree
        WHERE oid = '"public"."events"'::regclass AND row_security_active(oid)
        UNION ALL
        SELECT 'publication', quote_ident(pubname), oid::regclass::text
        FROM published
        WHERE pubdelete
          AND relreplident <> 'f'
          AND NOT EXISTS (
            SELECT 1
            FROM pg_index
            WHERE indrelid = published.oid
              AND indimmediate
              AND CASE relreplident WHEN 'd' THEN indisprimary WHEN 'i' THEN indisreplident END
          )
      )
    THEN '0'
    ELSE
      'unreplay check table_unchanged failed: the table''s definition has just changed: run dedupe plan again'
  END AS integer
);

-- Step 5. Create the log of repairs, unless it is there.
-- It has a row for each apply, undo and purge in this schema.
CREATE TABLE IF NOT EXISTS "public"."unreplay_log" (
  format_version integer, plan_id text, step integer, action text, done_at timestamptz, actor text,
  table_name text, quarantine_schema text, quarantine_table text, rows_before bigint,
  rows_after bigint
);

-- Step 6. Create the quarantine, for its owner's eyes only.
-- An empty table with the same columns, on which no other role keeps a privilege.
CREATE TABLE "public"."unreplay_q_PLAN_ID" AS
SELECT t.*
FROM "public"."events" AS t WITH NO DATA;
ALTER TABLE "public"."unreplay_q_PLAN_ID" REPLICA IDENTITY FULL;
PERFORM
  set_config('unreplay.source', '"public"."events"', TRUE),
  set_config('unreplay.quarantine', '"public"."unreplay_q_PLAN_ID"', TRUE);
DO $$ DECLARE quarantine regclass := current_setting('unreplay.quarantine'); reader text;
BEGIN
  FOR reader IN
    SELECT DISTINCT CASE WHEN a.grantee = 0 THEN 'PUBLIC' ELSE a.grantee::regrole::text END
    FROM pg_class AS c, aclexplode(c.relacl) AS a
    WHERE c.oid = quarantine AND a.grantee <> c.relowner
  LOOP EXECUTE format('REVOKE ALL ON %s FROM %s CASCADE', quarantine, reader); END LOOP;
  IF (SELECT relrowsecurity FROM pg_class WHERE oid = current_setting('unreplay.source')::regclass)
  THEN EXECUTE format('ALTER TABLE %s ENABLE ROW LEVEL SECURITY', quarantine); END IF;
END $$;

-- Step 7. Check that nothing else has applied, undone or purged this plan meanwhile.
PERFORM CAST(
  CASE
    WHEN (SELECT COUNT(*) + 1 FROM "public"."unreplay_log" WHERE plan_id = 'PLAN_ID') = 1
    THEN '0'
    ELSE
      'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands'
  END AS integer
);

-- Step 8. List the keys that may repeat.
-- By their hashes, which only narrow the search. Values are compared later.
CREATE TEMP TABLE unreplay_suspects AS
SELECT key_hash
FROM (
  SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash
  FROM "public"."events" AS t
  WHERE TRUE
    AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '')
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) < 0
  ORDER BY 1
) AS sorted
GROUP BY 1
HAVING COUNT(*) > 1
UNION ALL
SELECT key_hash
FROM (
  SELECT hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) AS key_hash
  FROM "public"."events" AS t
  WHERE TRUE
    AND NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '')
    AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) >= 0
  ORDER BY 1
) AS sorted
GROUP BY 1
HAVING COUNT(*) > 1;

-- Step 9. Measure the rows before.
-- Copy the rows of those keys to a temporary table. Then count and add up hashes, for the proofs.
CREATE TEMP TABLE unreplay_rows_before AS
WITH repeated AS (SELECT key_hash FROM unreplay_suspects),
sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
sieve AS (
  SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
  FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i
  LEFT JOIN (
    SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
    FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated)
      AS places
    GROUP BY 1
  ) AS words USING (i)
)
SELECT t.*, t.tableoid AS unreplay_home, t.ctid AS unreplay_id
FROM "public"."events" AS t
WHERE EXISTS (SELECT 1 FROM repeated)
  AND TRUE
  AND
    CASE
      WHEN get_bit(
        (SELECT bitmap FROM sieve),
        CAST(
          (hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) %
            (SELECT bits FROM sized) AS integer
        )
      ) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '')
    END
  AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (
    SELECT key_hash FROM repeated
  );
CREATE TEMP TABLE unreplay_before AS
SELECT
  w.rows_in_range,
  m.row_count,
  m.key_count,
  m.key_sum,
  m.payload_count,
  m.payload_sum,
  m.row_sum + w.place_sum - (
    SELECT COALESCE(SUM(hashtidextended(unreplay_id, CAST(unreplay_home AS bigint))), 0)
    FROM unreplay_rows_before AS t
  ) AS row_sum
FROM
  (
    SELECT
      COALESCE(SUM(1), 0) AS rows_in_range,
      COALESCE(SUM(hashtidextended(t.ctid, CAST(t.tableoid AS bigint))), 0) AS place_sum
    FROM "public"."events" AS t
    WHERE TRUE
  ) AS w,
  (
    SELECT
      (SELECT COUNT(*) FROM unreplay_rows_before AS t WHERE TRUE) AS rows_in_range,
      COUNT(*) AS row_count,
      COALESCE(SUM(row_hash), 0) AS row_sum,
      COUNT(DISTINCT key_hash) AS key_count,
      COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
      COUNT(DISTINCT payload_hash) AS payload_count,
      COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
    FROM (
      SELECT
        hashtextextended(key_id, 0) AS key_hash,
        hashtextextended(key_id || payload_id, 0) AS payload_hash,
        hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
      FROM (
        SELECT
          (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
          (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
          (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
        FROM unreplay_rows_before AS t
        WHERE TRUE OFFSET 0
      ) AS identified OFFSET 0
    ) AS hashed
  ) AS m;

-- Step 10. Rank each key's rows and list the ones to remove.
-- This only lists where the rows lie, for each key that loses one.
CREATE TEMP TABLE unreplay_removal AS
WITH
-- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
    (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END
      AS event_time,
    t."loaded_at" AS delivery_0,
    (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_1,
    t.unreplay_home AS row_home,
    t.unreplay_id AS row_id,
    COALESCE(
      (
        CAST(
          CASE
            WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp"
          END AS date
        ) - DATE '1970-01-01'
      ),
      -719163
    ) AS event_day,
    1 AS in_range
  FROM unreplay_rows_before AS t
),
ranked AS (
  SELECT
    c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (
      PARTITION BY key_id, payload_id
      ORDER BY
        arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST
    ) AS appearance
  FROM candidates AS c
),
-- A row goes if it is in the planned range and is a copy.
decided AS (
  SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed
  FROM ranked AS r
)
SELECT row_home, row_id, is_removed
FROM (
  SELECT row_home, row_id, is_removed, MAX(is_removed) OVER (PARTITION BY key_id) AS is_touched
  FROM decided
) AS marked
WHERE is_touched = 1;

-- Step 11. Lock them, and the rows that stay in their place.
-- If another session is changing one of them, this fails at once and nothing changes.
PERFORM COUNT(*)
FROM (
  SELECT 1
  FROM "public"."events" AS t
  WHERE t.ctid = ANY (ARRAY(SELECT row_id FROM unreplay_removal))
  FOR UPDATE OF t NOWAIT
) AS locked;

-- Step 12. Move them to the quarantine.
-- This is the only change to the table. Each row that it deletes goes whole into the quarantine.
WITH moved AS (
  DELETE FROM "public"."events" AS t
  WHERE t.ctid = ANY (ARRAY(SELECT row_id FROM unreplay_removal WHERE is_removed = 1))
  RETURNING t.*
)
INSERT INTO "public"."unreplay_q_PLAN_ID"
SELECT *
FROM moved;
DROP TABLE unreplay_removal;

-- Step 13. Measure the rows after.
-- The same counts and sums, over the rows as they now stand.
CREATE TEMP TABLE unreplay_rows_after AS
WITH repeated AS (SELECT key_hash FROM unreplay_suspects),
sized AS (SELECT (LEAST(COUNT(*) / 2, 2000000) + 1) * 64 AS bits FROM repeated),
sieve AS (
  SELECT string_agg(int8send(COALESCE(word, 0)), '' ORDER BY i) AS bitmap
  FROM generate_series(0, (SELECT bits / 64 - 1 FROM sized)) AS i
  LEFT JOIN (
    SELECT place / 64 AS i, bit_or(CAST(1 AS bigint) << CAST((place % 64) # 56 AS integer)) AS word
    FROM (SELECT (key_hash & 2147483647) % (SELECT bits FROM sized) AS place FROM repeated)
      AS places
    GROUP BY 1
  ) AS words USING (i)
)
SELECT t.*, t.tableoid AS unreplay_home, t.ctid AS unreplay_id
FROM "public"."events" AS t
WHERE EXISTS (SELECT 1 FROM repeated)
  AND TRUE
  AND
    CASE
      WHEN get_bit(
        (SELECT bitmap FROM sieve),
        CAST(
          (hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) & 2147483647) %
            (SELECT bits FROM sized) AS integer
        )
      ) = 1
      THEN NOT (COALESCE((CAST(t."event_id" AS text) COLLATE "C"), '') = '')
    END
  AND hashtextextended((CAST(t."event_id" AS text) COLLATE "C"), 0) IN (
    SELECT key_hash FROM repeated
  );
CREATE TEMP TABLE unreplay_after AS
SELECT
  w.rows_in_range,
  m.row_count,
  m.key_count,
  m.key_sum,
  m.payload_count,
  m.payload_sum,
  m.row_sum + w.place_sum - (
    SELECT COALESCE(SUM(hashtidextended(unreplay_id, CAST(unreplay_home AS bigint))), 0)
    FROM unreplay_rows_after AS t
  ) AS row_sum
FROM
  (
    SELECT
      COALESCE(SUM(1), 0) AS rows_in_range,
      COALESCE(SUM(hashtidextended(t.ctid, CAST(t.tableoid AS bigint))), 0) AS place_sum
    FROM "public"."events" AS t
    WHERE TRUE
  ) AS w,
  (
    SELECT
      (SELECT COUNT(*) FROM unreplay_rows_after AS t WHERE TRUE) AS rows_in_range,
      COUNT(*) AS row_count,
      COALESCE(SUM(row_hash), 0) AS row_sum,
      COUNT(DISTINCT key_hash) AS key_count,
      COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
      COUNT(DISTINCT payload_hash) AS payload_count,
      COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
    FROM (
      SELECT
        hashtextextended(key_id, 0) AS key_hash,
        hashtextextended(key_id || payload_id, 0) AS payload_hash,
        hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
      FROM (
        SELECT
          (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
          (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
          (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
        FROM unreplay_rows_after AS t
        WHERE TRUE OFFSET 0
      ) AS identified OFFSET 0
    ) AS hashed
  ) AS m;

-- Step 14. Measure the removed rows.
-- Their count and sum must make up the difference between before and after.
CREATE TEMP TABLE unreplay_removed AS
SELECT
  (SELECT COUNT(*) FROM "public"."unreplay_q_PLAN_ID" AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count,
  COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT
    hashtextextended(key_id, 0) AS key_hash,
    hashtextextended(key_id || payload_id, 0) AS payload_hash,
    hashtextextended(key_id || payload_id || delivery_id, 0) AS row_hash
  FROM (
    SELECT
      (CAST(ROW(t."event_id") AS text) COLLATE "C") AS key_id,
      (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C") AS payload_id,
      (CAST(ROW(t."loaded_at") AS text) COLLATE "C") AS delivery_id
    FROM "public"."unreplay_q_PLAN_ID" AS t
    WHERE TRUE OFFSET 0
  ) AS identified OFFSET 0
) AS hashed;

-- Step 15. Check that the rows to remove are the planned ones, by count and checksum.
PERFORM CAST(
  CASE
    WHEN (
      SELECT row_count = 1 AND checksum = CAST('-7854737324554983485' AS numeric)
      FROM (
        SELECT
          COUNT(*) AS row_count,
          COALESCE(
            SUM(CAST(
              CAST(
                'x' || left(
                  md5(
                    (
                      CAST(
                        ROW(t."event_id", t."event_timestamp", t."amount", t."loaded_at") AS text
                      ) COLLATE "C"
                    )
                  ),
                  16
                ) AS bit(64)
              ) AS bigint
            )),
            0
          ) AS checksum
        FROM "public"."unreplay_q_PLAN_ID" AS t
      ) AS found
    )
    THEN '0'
    ELSE
      'unreplay check planned_rows failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again'
  END AS integer
);

-- Step 16. Prove that the rows removed are the rows planned.
PERFORM CAST(
  CASE
    WHEN (
      SELECT b.rows_in_range - a.rows_in_range = 1 AND q.row_count = 1
      FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
    )
    THEN '0'
    ELSE
      'unreplay check removed_as_planned failed: could not prove that the rows removed are the rows planned'
  END AS integer
);

-- Step 17. Prove that no copy is left.
PERFORM CAST(
  CASE
    WHEN NOT EXISTS (
      SELECT 1
      FROM unreplay_rows_after AS t
      GROUP BY
        (CAST(ROW(t."event_id") AS text) COLLATE "C"),
        (CAST(ROW(t."event_timestamp", t."amount") AS text) COLLATE "C")
      HAVING SUM(1) > 1
    )
    THEN '0'
    ELSE 'unreplay check no_copy_left failed: could not prove that no copy is left'
  END AS integer
);

-- Step 18. Prove that the set of keys is unchanged.
PERFORM CAST(
  CASE
    WHEN (
      SELECT a.key_count = b.key_count AND a.key_sum = b.key_sum
      FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
    )
    THEN '0'
    ELSE 'unreplay check keys_unchanged failed: could not prove that the set of keys is unchanged'
  END AS integer
);

-- Step 19. Prove that the set of payloads is unchanged.
PERFORM CAST(
  CASE
    WHEN (
      SELECT a.payload_count = b.payload_count AND a.payload_sum = b.payload_sum
      FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
    )
    THEN '0'
    ELSE
      'unreplay check payloads_unchanged failed: could not prove that the set of payloads is unchanged'
  END AS integer
);

-- Step 20. Prove that the survivors and the removed rows together are the original rows.
PERFORM CAST(
  CASE
    WHEN (
      SELECT a.row_count + q.row_count = b.row_count AND a.row_sum + q.row_sum = b.row_sum
      FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
    )
    THEN '0'
    ELSE
      'unreplay check rows_conserved failed: could not prove that the survivors and the removed rows together are the original rows'
  END AS integer
);

-- Step 21. Record it.
-- In the same transaction, so that the log says what happened and nothing else.
INSERT INTO "public"."unreplay_log" (
  format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema,
  quarantine_table, rows_before, rows_after
)
SELECT
  1, 'PLAN_ID', 1, 'apply', CURRENT_TIMESTAMP, 'the plan''s SQL, run by hand', 'events',
  'public', 'unreplay_q_PLAN_ID', b.rows_in_range, a.rows_in_range
FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
UNION ALL
-- A second row holds the plan as JSON, so that undo works without the plan file.
SELECT
  1,
  'record:PLAN_ID',
  1,
  'record',
  CURRENT_TIMESTAMP,
  CONCAT(
    '{"plan_version":1,"id":"PLAN_ID","table":"public.events",',
    '"table_id":"…","quarantine_table":"unreplay_q_PLAN_ID",',
    '"rule":{"key":["event_id"],"time_column":"event_timestamp",',
    '"delivery_columns":["loaded_at"],"arrival_column":"loaded_at","tz":"UTC"},',
    '"conflicts":"keep-all","range":{"from":null,"to":null},"removal":{"rows":1,',
    '"copies":1,"checksum":"-7854737324554983485","days":[],"undated_rows":0,',
    '"repeat_days":[{"from":"0001-01-01","to":"9999-12-31"}],"repeats_undated":true},',
    '"columns":[{"name":"event_id","type":"text"},{"name":"event_timestamp",',
    '"type":"timestamp with time zone"},{"name":"amount","type":"bigint"},',
    '{"name":"loaded_at","type":"timestamp with time zone"}],',
    '"seal":"…"}'
  ),
  'events',
  'public',
  'unreplay_q_PLAN_ID',
  0,
  0;

-- Step 22. Tidy up.
-- These are temporary tables that this script made.
DROP TABLE unreplay_suspects, unreplay_rows_before, unreplay_rows_after, unreplay_before,
unreplay_after, unreplay_removed;

END $unreplay$;

COMMIT;
