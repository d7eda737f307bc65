-- unreplay plan PLAN_ID: remove 1 row from events.
-- It is one transaction. If any check fails, nothing changes.
--
-- Where to look first:
--   Step 7 chooses the rows, with ROW_NUMBER.
--   Step 9 has the DELETE.
--
-- The key is event_id. The payload leaves out loaded_at.
-- It ranks only the rows of 2026-09-07 to 2026-09-08 (days 20703 to 20704).
-- Days are numbered from 1970-01-01, and undated rows are on day -719163.
-- A check that passes sets a variable unreplay_passed_N, and the commit needs them all.

-- Checksums are taken over times as they are written in UTC.
SET TimeZone = 'UTC';
BEGIN TRANSACTION;

-- Step 1. Check that the table is still the one that was inspected, and has nothing that a repair
-- must refuse.
SET VARIABLE unreplay_passed_0 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (SELECT list([column_name, column_type]) FROM (DESCRIBE SELECT * FROM "main"."events"))
            = [
              ['event_id', 'VARCHAR'], ['event_timestamp', 'TIMESTAMP WITH TIME ZONE'],
              ['amount', 'BIGINT'], ['loaded_at', 'TIMESTAMP WITH TIME ZONE']
            ]
          AND NOT EXISTS (
            SELECT view_name
            FROM duckdb_views()
            WHERE database_name = current_database()
              AND translate(schema_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('main', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
              AND translate(view_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('events', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
          )
          AND NOT EXISTS (
            SELECT column_name
            FROM duckdb_columns()
            WHERE lower(column_name) = 'rowid'
              AND database_name = current_database()
              AND translate(schema_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('main', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
              AND translate(table_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('events', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
          )
          AND NOT EXISTS (
            SELECT trigger_name
            FROM duckdb_triggers()
            WHERE event_manipulation <> 'UPDATE'
              AND database_name = current_database()
              AND translate(schema_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('main', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
              AND translate(table_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('events', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
          )
          AND NOT EXISTS (
            SELECT column_name
            FROM duckdb_columns()
            WHERE regexp_matches(
                generation_expression,
                '(?i)\b(now|today|random|\w*uuid\w*|nextval)"?\(|\bcurrent_(date|time)'
              )
              AND database_name = current_database()
              AND translate(schema_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('main', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
              AND translate(table_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('events', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
          )
          AND NOT EXISTS (
            SELECT table_name
            FROM duckdb_constraints()
            WHERE constraint_type = 'FOREIGN KEY'
              AND database_name = current_database()
              AND translate(schema_name, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
                = translate('main', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
              AND translate(
                referenced_table, 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz'
              ) = translate('events', 'ABCDEFGHIJKLMNOPQRSTUVWXYZ', 'abcdefghijklmnopqrstuvwxyz')
          )
        THEN 'ok'
        ELSE error(
          'unreplay check table_unchanged failed: the table''s definition has just changed: run dedupe plan again'
        )
      END
  ) = 'ok'
);

-- Step 2. Create the log of repairs, unless it is there.
-- It has a row for each apply, undo and purge in this schema.
CREATE TABLE IF NOT EXISTS "main"."unreplay_log" (
  format_version integer, plan_id text, step integer, action text, done_at timestamptz, actor text,
  table_name text, quarantine_schema text, quarantine_table text, rows_before bigint,
  rows_after bigint
);

-- Step 3. Check that no table has the name of the quarantine.
SET VARIABLE unreplay_passed_2 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN NOT EXISTS (
          SELECT 1
          FROM information_schema.tables
          WHERE table_catalog = current_database()
            AND lower(table_schema) = lower('main')
            AND lower(table_name) = lower('unreplay_q_PLAN_ID')
        )
        THEN 'ok'
        ELSE error(
   'unreplay check quarantine_free failed: the name of the quarantine is taken: choose another with --quarantine-table'
        )
      END
  ) = 'ok'
);

-- Step 4. Check that nothing else has applied, undone or purged this plan meanwhile.
SET VARIABLE unreplay_passed_3 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (SELECT COUNT(*) + 1 FROM "main"."unreplay_log" WHERE plan_id = 'PLAN_ID') = 1
        THEN 'ok'
        ELSE error(
          'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands'
        )
      END
  ) = 'ok'
);

-- Step 5. Measure the rows before.
-- Count the rows and add up their hashes, for the proofs to compare. This changes nothing.
CREATE TEMP TABLE unreplay_before AS
WITH hashed AS MATERIALIZED (
  SELECT
    hash(key_id) AS key_hash,
    hash(key_id, payload_id) AS payload_hash,
    hash(key_id, payload_id, delivery_id) AS row_hash
  FROM (
    SELECT
      CASE
        WHEN octet_length(encode(CAST(t."event_id" AS VARCHAR))) > 16384
        THEN unhex('FF' || sha256(encode(CAST(t."event_id" AS VARCHAR))))
        ELSE encode(CAST(t."event_id" AS VARCHAR))
      END AS key_id,
      row(t."event_timestamp", t."amount") AS payload_id,
      create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS delivery_id
    FROM "main"."events" AS t
    WHERE (
        t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
        AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
      )
      AND COALESCE(
        CAST(
          CAST(
            make_timestamp(epoch_us(
              CASE
                WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                THEN t."event_timestamp"
              END
            )) AS DATE
          ) - DATE '1970-01-01' AS INTEGER
        ),
        -719163
      ) BETWEEN 20703 AND 20704
  ) AS identified
)
SELECT (SELECT COUNT(*) FROM "main"."events" AS t WHERE TRUE) AS rows_in_range, *
FROM
  (SELECT COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum FROM hashed),
  (
    SELECT COUNT(*) AS key_count, COALESCE(SUM(key_hash), 0) AS key_sum
    FROM (SELECT DISTINCT key_hash FROM hashed)
  ),
  (
    SELECT COUNT(*) AS payload_count, COALESCE(SUM(payload_hash), 0) AS payload_sum
    FROM (SELECT DISTINCT payload_hash FROM hashed)
  );

-- Step 6. Check that keys repeat only on the days that are ranked.
SET VARIABLE unreplay_passed_5 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN NOT EXISTS (
          SELECT 1
          FROM (
            SELECT
              MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
              0 AS first_partition, 0 AS last_partition
            FROM (
              SELECT
                hash(t."event_id") AS key_hash,
                COALESCE(
                  CAST(
                    CAST(
                      make_timestamp(epoch_us(
                        CASE
                          WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                          THEN t."event_timestamp"
                        END
                      )) AS DATE
                    ) - DATE '1970-01-01' AS INTEGER
                  ),
                  -719163
                ) AS event_day,
                0 AS partition_number
              FROM "main"."events" AS t
              WHERE TRUE
                AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
            ) AS keyed
            GROUP BY key_hash
            HAVING COUNT(*) > 1
          ) AS repeats
          WHERE NOT (
            (
              (
                row_count = 2
                AND first_day BETWEEN 20703 AND 20704
                AND last_day BETWEEN 20703 AND 20704
              )
              OR first_day >= 20703 AND last_day <= 20704
            )
          )
        )
        THEN 'ok'
        ELSE error(
          'unreplay check repeats_within_days failed: keys have begun to repeat on other days: run dedupe plan again'
        )
      END
  ) = 'ok'
);

-- Step 7. Rank each key's rows and list the ones to remove.
-- This only makes a list of row ids, and fails if no transaction is open.
SET VARIABLE unreplay_transaction = txid_current();
CREATE TEMP TABLE unreplay_removal AS
SELECT row_id
FROM (
  WITH
  -- The rows to compare. key_id stands for the key, and payload_id for the payload.
  candidates AS (
    SELECT
      CASE
        WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384
        THEN create_sort_key(
          sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST'
        )
        ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST')
      END AS key_id,
      create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST')
        AS payload_id,
      t."loaded_at" AS arrival,
      CASE
        WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp"
      END AS event_time,
      create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS delivery_0,
      t.rowid AS row_id,
      COALESCE(
        CAST(
          CAST(
            make_timestamp(epoch_us(
              CASE
                WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                THEN t."event_timestamp"
              END
            )) AS DATE
          ) - DATE '1970-01-01' AS INTEGER
        ),
        -719163
      ) AS event_day,
      1 AS in_range
    FROM "main"."events" AS t
    WHERE (
        t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
        AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
      )
      AND COALESCE(
        CAST(
          CAST(
            make_timestamp(epoch_us(
              CASE
                WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                THEN t."event_timestamp"
              END
            )) AS DATE
          ) - DATE '1970-01-01' AS INTEGER
        ),
        -719163
      ) BETWEEN 20703 AND 20704
      AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      AND hash(t."event_id") IN (
        SELECT hash(t."event_id")
        FROM "main"."events" AS t
        WHERE (
            t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
            AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
          )
          AND COALESCE(
            CAST(
              CAST(
                make_timestamp(epoch_us(
                  CASE
                    WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                    THEN t."event_timestamp"
                  END
                )) AS DATE
              ) - DATE '1970-01-01' AS INTEGER
            ),
            -719163
          ) BETWEEN 20703 AND 20704
          AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
        GROUP BY 1
        HAVING COUNT(*) > 1
      )
  ),
  ranked AS (
    SELECT
      c.*,
      -- The earliest row of a key and payload is number 1. Any later one is a copy.
      ROW_NUMBER() OVER (
        PARTITION BY key_id, payload_id
        ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST
      ) AS appearance
    FROM candidates AS c
  ),
  -- A row goes if it is in the planned range and is a copy.
  decided AS (
    SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed
    FROM ranked AS r
  )
  SELECT row_id
  FROM decided
  WHERE is_removed = 1
)
WHERE
  CASE
    WHEN getvariable('unreplay_transaction') = txid_current() THEN TRUE
    ELSE error('unreplay: no transaction is open')
  END;

-- Step 8. Copy them to the quarantine.
-- Whole rows, with every column, which undo puts back.
CREATE TABLE "main"."unreplay_q_PLAN_ID" AS
SELECT t.*
FROM "main"."events" AS t
WHERE (
    t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
    AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
  )
  AND COALESCE(
    CAST(
      CAST(
        make_timestamp(epoch_us(
          CASE
            WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp"
          END
        )) AS DATE
      ) - DATE '1970-01-01' AS INTEGER
    ),
    -719163
  ) BETWEEN 20703 AND 20704
  AND t.rowid IN (SELECT row_id FROM unreplay_removal);

-- Step 9. Delete them from the table.
-- This is the only change to the table. It takes the listed rows and no others.
DELETE FROM "main"."events" AS t
WHERE (
    t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
    AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
  )
  AND COALESCE(
    CAST(
      CAST(
        make_timestamp(epoch_us(
          CASE
            WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp"
          END
        )) AS DATE
      ) - DATE '1970-01-01' AS INTEGER
    ),
    -719163
  ) BETWEEN 20703 AND 20704
  AND t.rowid IN (SELECT row_id FROM unreplay_removal);
DROP TABLE unreplay_removal;

-- Step 10. Measure the rows after.
-- The same counts and sums, over the rows as they now stand.
CREATE TEMP TABLE unreplay_after AS
WITH hashed AS MATERIALIZED (
  SELECT
    hash(key_id) AS key_hash,
    hash(key_id, payload_id) AS payload_hash,
    hash(key_id, payload_id, delivery_id) AS row_hash
  FROM (
    SELECT
      CASE
        WHEN octet_length(encode(CAST(t."event_id" AS VARCHAR))) > 16384
        THEN unhex('FF' || sha256(encode(CAST(t."event_id" AS VARCHAR))))
        ELSE encode(CAST(t."event_id" AS VARCHAR))
      END AS key_id,
      row(t."event_timestamp", t."amount") AS payload_id,
      create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS delivery_id
    FROM "main"."events" AS t
    WHERE (
        t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
        AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
      )
      AND COALESCE(
        CAST(
          CAST(
            make_timestamp(epoch_us(
              CASE
                WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                THEN t."event_timestamp"
              END
            )) AS DATE
          ) - DATE '1970-01-01' AS INTEGER
        ),
        -719163
      ) BETWEEN 20703 AND 20704
  ) AS identified
)
SELECT (SELECT COUNT(*) FROM "main"."events" AS t WHERE TRUE) AS rows_in_range, *
FROM
  (SELECT COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum FROM hashed),
  (
    SELECT COUNT(*) AS key_count, COALESCE(SUM(key_hash), 0) AS key_sum
    FROM (SELECT DISTINCT key_hash FROM hashed)
  ),
  (
    SELECT COUNT(*) AS payload_count, COALESCE(SUM(payload_hash), 0) AS payload_sum
    FROM (SELECT DISTINCT payload_hash FROM hashed)
  );

-- Step 11. Measure the removed rows.
-- Their count and sum must make up the difference between before and after.
CREATE TEMP TABLE unreplay_removed AS
SELECT
  (SELECT COUNT(*) FROM "main"."unreplay_q_PLAN_ID" AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count,
  COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT
    hash(key_id) AS key_hash,
    hash(key_id, payload_id) AS payload_hash,
    hash(key_id, payload_id, delivery_id) AS row_hash
  FROM (
    SELECT
      CASE
        WHEN octet_length(encode(CAST(t."event_id" AS VARCHAR))) > 16384
        THEN unhex('FF' || sha256(encode(CAST(t."event_id" AS VARCHAR))))
        ELSE encode(CAST(t."event_id" AS VARCHAR))
      END AS key_id,
      row(t."event_timestamp", t."amount") AS payload_id,
      create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS delivery_id
    FROM "main"."unreplay_q_PLAN_ID" AS t
    WHERE TRUE
  ) AS identified
) AS hashed;

-- Step 12. Check that the rows to remove are the planned ones, by count and checksum.
SET VARIABLE unreplay_passed_13 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (
          SELECT row_count = 1 AND checksum = CAST('18341163450643023297' AS HUGEINT)
          FROM (
            SELECT
              COUNT(*) AS row_count,
              COALESCE(
                SUM(CAST(
                  md5_number(concat(
                    strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")),
                    ':',
                    (CAST(t."event_id" AS VARCHAR) COLLATE "binary"),
                    strlen((CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary")),
                    ':',
                    (CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary"),
                    strlen((CAST(t."amount" AS VARCHAR) COLLATE "binary")),
                    ':',
                    (CAST(t."amount" AS VARCHAR) COLLATE "binary"),
                    strlen((CAST(t."loaded_at" AS VARCHAR) COLLATE "binary")),
                    ':',
                    (CAST(t."loaded_at" AS VARCHAR) COLLATE "binary")
                  )) >> 64 AS UBIGINT
                )),
                0
              ) AS checksum
            FROM "main"."unreplay_q_PLAN_ID" AS t
          ) AS found
        )
        THEN 'ok'
        ELSE error(
          'unreplay check planned_rows failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again'
        )
      END
  ) = 'ok'
);

-- Step 13. Prove that the rows removed are the rows planned.
SET VARIABLE unreplay_passed_14 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (
          SELECT b.rows_in_range - a.rows_in_range = 1 AND q.row_count = 1
          FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
        )
        THEN 'ok'
        ELSE error(
          'unreplay check removed_as_planned failed: could not prove that the rows removed are the rows planned'
        )
      END
  ) = 'ok'
);

-- Step 14. Prove that no copy is left.
SET VARIABLE unreplay_passed_15 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN NOT EXISTS (
          SELECT 1
          FROM "main"."events" AS t
          WHERE (
              t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
              AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
            )
            AND COALESCE(
              CAST(
                CAST(
                  make_timestamp(epoch_us(
                    CASE
                      WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                      THEN t."event_timestamp"
                    END
                  )) AS DATE
                ) - DATE '1970-01-01' AS INTEGER
              ),
              -719163
            ) BETWEEN 20703 AND 20704
            AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
            AND hash(t."event_id") IN (
              SELECT hash(t."event_id")
              FROM "main"."events" AS t
              WHERE (
                  t."event_timestamp" >= TIMESTAMPTZ '2026-09-07'
                  AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09'
                )
                AND COALESCE(
                  CAST(
                    CAST(
                      make_timestamp(epoch_us(
                        CASE
                          WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30'
                          THEN t."event_timestamp"
                        END
                      )) AS DATE
                    ) - DATE '1970-01-01' AS INTEGER
                  ),
                  -719163
                ) BETWEEN 20703 AND 20704
                AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
              GROUP BY 1
              HAVING COUNT(*) > 1
            )
          GROUP BY
            CASE
              WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384
              THEN create_sort_key(
                sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE,
                'ASC NULLS LAST'
              )
              ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST')
            END,
            create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST')
          HAVING SUM(1) > 1
        )
        THEN 'ok'
        ELSE error('unreplay check no_copy_left failed: could not prove that no copy is left')
      END
  ) = 'ok'
);

-- Step 15. Prove that the set of keys is unchanged.
SET VARIABLE unreplay_passed_16 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (
          SELECT a.key_count = b.key_count AND a.key_sum = b.key_sum
          FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
        )
        THEN 'ok'
        ELSE error(
          'unreplay check keys_unchanged failed: could not prove that the set of keys is unchanged'
        )
      END
  ) = 'ok'
);

-- Step 16. Prove that the set of payloads is unchanged.
SET VARIABLE unreplay_passed_17 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (
          SELECT a.payload_count = b.payload_count AND a.payload_sum = b.payload_sum
          FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
        )
        THEN 'ok'
        ELSE error(
          'unreplay check payloads_unchanged failed: could not prove that the set of payloads is unchanged'
        )
      END
  ) = 'ok'
);

-- Step 17. Prove that the survivors and the removed rows together are the original rows.
SET VARIABLE unreplay_passed_18 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (
          SELECT a.row_count + q.row_count = b.row_count AND a.row_sum + q.row_sum = b.row_sum
          FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
        )
        THEN 'ok'
        ELSE error(
          'unreplay check rows_conserved failed: could not prove that the survivors and the removed rows together are the original rows'
        )
      END
  ) = 'ok'
);

-- Step 18. Record it.
-- In the same transaction, so that the log says what happened and nothing else.
INSERT INTO "main"."unreplay_log" (
  format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema,
  quarantine_table, rows_before, rows_after
)
SELECT
  1, 'PLAN_ID', 1, 'apply', CURRENT_TIMESTAMP, 'the plan''s SQL, run by hand', 'events',
  'main', 'unreplay_q_PLAN_ID', b.rows_in_range, a.rows_in_range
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
    '{"plan_version":1,"id":"PLAN_ID","table":"main.events",',
    '"quarantine_table":"unreplay_q_PLAN_ID","rule":{"key":["event_id"],',
    '"time_column":"event_timestamp","delivery_columns":["loaded_at"],',
    '"arrival_column":"loaded_at","tz":"UTC"},"conflicts":"keep-all",',
    '"range":{"from":null,"to":null},"removal":{"rows":1,"copies":1,',
    '"checksum":"18341163450643023297","days":[],"undated_rows":0,',
    '"repeat_days":[{"from":"2026-09-07","to":"2026-09-08"}],',
    '"repeats_undated":false},"columns":[{"name":"event_id","type":"VARCHAR"},',
    '{"name":"event_timestamp","type":"TIMESTAMP WITH TIME ZONE"},{"name":"amount",',
    '"type":"BIGINT"},{"name":"loaded_at","type":"TIMESTAMP WITH TIME ZONE"}],',
    '"seal":"…"}'
  ),
  'events',
  'main',
  'unreplay_q_PLAN_ID',
  0,
  0;

-- Step 19. Prove that the repair is in the log.
SET VARIABLE unreplay_passed_20 = (
  SELECT txid_current()
  WHERE (
    SELECT
      CASE
        WHEN (SELECT COUNT(*) FROM "main"."unreplay_log" WHERE plan_id = 'PLAN_ID') = 1
        THEN 'ok'
        ELSE error(
          'unreplay check repair_recorded failed: could not prove that the repair is in the log'
        )
      END
  ) = 'ok'
);

-- Step 20. Tidy up.
-- These are temporary tables that this script made.
DROP TABLE unreplay_before;
DROP TABLE unreplay_after;
DROP TABLE unreplay_removed;

-- Check that every check above has passed, in this transaction
SELECT
  CASE
    WHEN TRUE
      AND getvariable('unreplay_passed_0') = txid_current()
      AND getvariable('unreplay_passed_2') = txid_current()
      AND getvariable('unreplay_passed_3') = txid_current()
      AND getvariable('unreplay_passed_5') = txid_current()
      AND getvariable('unreplay_passed_13') = txid_current()
      AND getvariable('unreplay_passed_14') = txid_current()
      AND getvariable('unreplay_passed_15') = txid_current()
      AND getvariable('unreplay_passed_16') = txid_current()
      AND getvariable('unreplay_passed_17') = txid_current()
      AND getvariable('unreplay_passed_18') = txid_current()
      AND getvariable('unreplay_passed_20') = txid_current()
    THEN 'ok'
    ELSE error('unreplay: an earlier statement failed, so nothing is changed')
  END;

COMMIT;
