-- unreplay plan PLAN_ID: remove 1 row from events.
-- It is one transaction. If any check fails, nothing changes.
--
-- Where to look first:
--   Step 5 chooses the rows, with ROW_NUMBER.
--   Step 9 has the DELETE.
--
-- The key is event_id. The payload leaves out loaded_at.
-- It ranks only the rows of 2026-09-07 to 2026-09-08 (days 20703 to 20704).
-- Days are numbered from 1970-01-01, and undated rows are on day -719163.

-- Step 1. Check that the table is still the one that was inspected, and has nothing that a repair
-- must refuse.
ASSERT (
  NOT EXISTS (
    SELECT 1
    FROM `p`.`d`.INFORMATION_SCHEMA.COLUMNS
    WHERE table_name = 'events'
      AND is_system_defined = 'NO'
      AND column_name NOT IN ('event_id', 'event_timestamp', 'amount', 'loaded_at')
  )
) AS
  'unreplay check table_unchanged failed: the table\'s definition has just changed: run dedupe plan again';

-- Step 2. Create the log of repairs, unless it is there.
-- It has a row for each apply, undo and purge in this dataset.
CREATE TABLE IF NOT EXISTS `p`.`d`.`unreplay_log` (
  format_version INT64, plan_id STRING, step INT64, action STRING, done_at TIMESTAMP, actor STRING,
  table_name STRING, quarantine_schema STRING, quarantine_table STRING, rows_before INT64,
  rows_after INT64
);

-- Step 3. Create the quarantine, unless an earlier try did.
-- An empty table with the same columns, labelled with the id of this plan.
CREATE TABLE IF NOT EXISTS `p`.`d`.`unreplay_q_PLAN_ID` (
  `event_id` STRING, `event_timestamp` TIMESTAMP, `amount` INT64, `loaded_at` TIMESTAMP
)
OPTIONS(
  description = 'Rows that unreplay removed, kept so that it can undo the repair.',
  labels = [('unreplay_plan', 'PLAN_ID')]
);

BEGIN TRANSACTION;

-- Step 4. Check that nothing else has applied, undone or purged this plan meanwhile.
ASSERT ((SELECT COUNT(*) + 1 FROM `p`.`d`.`unreplay_log` WHERE plan_id = 'PLAN_ID') = 1) AS
  'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands';

-- Step 5. Measure the rows before, rank each key's rows, and set aside those that the DELETE will
-- take.
-- This only fills temporary tables. It is one statement so that the table is billed once.
CREATE TEMP TABLE unreplay_ranked AS
SELECT
  IF(is_removed = 1, MD5(likeness), NULL) AS likeness_hash,
  IF(is_removed = 1, whole_row, NULL) AS removed,
  IF(is_removed = 0, whole_row, NULL) AS kept,
  NULL AS measures
FROM (
  WITH
  -- The rows to compare. key_id stands for the key, and payload_id for the payload.
  candidates AS (
    SELECT
      TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
      t.`loaded_at` AS arrival,
      IF(
        t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
          AND TIMESTAMP '9999-12-30 00:00:00+00',
        t.`event_timestamp`,
        NULL
      ) AS event_time,
      t.`loaded_at` AS delivery_0,
      TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
      TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`loaded_at` AS c1, t.`event_timestamp` AS c2))
        AS likeness,
      STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3)
        AS whole_row,
      COALESCE(
        UNIX_DATE(DATE(
          IF(
            t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
              AND TIMESTAMP '9999-12-30 00:00:00+00',
            t.`event_timestamp`,
            NULL
          ),
          'UTC'
        )),
        -719163
      ) AS event_day,
      1 AS in_range
    FROM `p`.`d`.`events` AS t
    WHERE (
        t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00'
        AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00'
      )
      AND COALESCE(
        UNIX_DATE(DATE(
          IF(
            t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
              AND TIMESTAMP '9999-12-30 00:00:00+00',
            t.`event_timestamp`,
            NULL
          ),
          'UTC'
        )),
        -719163
      ) BETWEEN 20703 AND 20704
      AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
        SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0)))
        FROM `p`.`d`.`events` AS t
        WHERE (
            t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00'
            AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00'
          )
          AND COALESCE(
            UNIX_DATE(DATE(
              IF(
                t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                  AND TIMESTAMP '9999-12-30 00:00:00+00',
                t.`event_timestamp`,
                NULL
              ),
              'UTC'
            )),
            -719163
          ) BETWEEN 20703 AND 20704
          AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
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
  SELECT likeness, whole_row, is_removed, MAX(is_removed) OVER (PARTITION BY likeness) AS is_taken
  FROM decided
) AS marked
WHERE is_taken = 1
UNION ALL
SELECT NULL, NULL, NULL, found
FROM (
  SELECT
    m.*,
    NOT EXISTS (
      SELECT 1
      FROM (
        SELECT
          MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
          0 AS first_partition, 0 AS last_partition
        FROM (
          SELECT
            FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash,
            COALESCE(
              UNIX_DATE(DATE(
                IF(
                  t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                    AND TIMESTAMP '9999-12-30 00:00:00+00',
                  t.`event_timestamp`,
                  NULL
                ),
                'UTC'
              )),
              -719163
            ) AS event_day,
            0 AS partition_number
          FROM `p`.`d`.`events` AS t
          WHERE (
              t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00'
              AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00'
            )
            AND COALESCE(
              UNIX_DATE(DATE(
                IF(
                  t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                    AND TIMESTAMP '9999-12-30 00:00:00+00',
                  t.`event_timestamp`,
                  NULL
                ),
                'UTC'
              )),
              -719163
            ) BETWEEN 20618 AND 20708
            AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
        ) AS keyed
        GROUP BY key_hash
        HAVING COUNT(*) > 1
      ) AS repeats
      WHERE NOT (
        (
          (row_count = 2 AND first_day BETWEEN 20703 AND 20704 AND last_day BETWEEN 20703 AND 20704)
          OR first_day >= 20703 AND last_day <= 20704
        )
      )
    ) AS repeats_within_days
  FROM (
    SELECT
      (
        SELECT COUNT(*)
        FROM `p`.`d`.`events` AS t
        WHERE (
            t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00'
            AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00'
          )
          AND COALESCE(
            UNIX_DATE(DATE(
              IF(
                t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                  AND TIMESTAMP '9999-12-30 00:00:00+00',
                t.`event_timestamp`,
                NULL
              ),
              'UTC'
            )),
            -719163
          ) BETWEEN 20618 AND 20708
      ) AS rows_in_range,
      COUNT(*) AS row_count,
      COALESCE(SUM(row_hash), 0) AS row_sum,
      COUNT(DISTINCT key_hash) AS key_count,
      COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
      COUNT(DISTINCT payload_hash) AS payload_count,
      COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
    FROM (
      SELECT
        CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash,
        CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
        CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
      FROM (
        SELECT
          TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
          TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
          TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
        FROM `p`.`d`.`events` AS t
        WHERE (
            t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00'
            AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00'
          )
          AND COALESCE(
            UNIX_DATE(DATE(
              IF(
                t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                  AND TIMESTAMP '9999-12-30 00:00:00+00',
                t.`event_timestamp`,
                NULL
              ),
              'UTC'
            )),
            -719163
          ) BETWEEN 20703 AND 20704
      ) AS identified
    ) AS hashed
  ) AS m
) AS found;
CREATE TEMP TABLE unreplay_before AS
SELECT measures.*
FROM unreplay_ranked
WHERE measures IS NOT NULL;

-- Step 6. Check that keys repeat only on the days that are ranked.
ASSERT ((SELECT repeats_within_days FROM unreplay_before)) AS
  'unreplay check repeats_within_days failed: keys have begun to repeat on other days: run dedupe plan again';

-- Step 7. Copy the rows to remove to the quarantine.
-- Whole rows, with every column, which undo puts back.
INSERT INTO `p`.`d`.`unreplay_q_PLAN_ID` (`event_id`, `event_timestamp`, `amount`, `loaded_at`)
SELECT removed.*
FROM unreplay_ranked
WHERE removed IS NOT NULL;

-- Step 8. Check that there are as many rows to remove as were planned.
ASSERT (@@row_count = 1) AS
  'unreplay check planned_count failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again';

-- Step 9. Delete them, and the rows that it cannot tell from them, from the table.
-- A row has no id, so a copy cannot be deleted without an original that looks like it.
DELETE FROM `p`.`d`.`events` AS t
WHERE (
    t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00'
    AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00'
  )
  AND COALESCE(
    UNIX_DATE(DATE(
      IF(
        t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
          AND TIMESTAMP '9999-12-30 00:00:00+00',
        t.`event_timestamp`,
        NULL
      ),
      'UTC'
    )),
    -719163
  ) BETWEEN 20703 AND 20704
  AND MD5(
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`loaded_at` AS c1, t.`event_timestamp` AS c2))
  ) IN (SELECT likeness_hash FROM unreplay_ranked WHERE likeness_hash IS NOT NULL);

-- Step 10. Check that the rows deleted are the rows that were ranked.
ASSERT (@@row_count = (SELECT COUNT(*) - 1 FROM unreplay_ranked)) AS
  'unreplay check deleted_as_staged failed: rows were written or settled while the repair ran: run it again';

-- Step 11. Write back those that stay.
-- These are the originals that the DELETE took, with their values unchanged.
INSERT INTO `p`.`d`.`events` (`event_id`, `event_timestamp`, `amount`, `loaded_at`)
SELECT kept.*
FROM unreplay_ranked
WHERE kept IS NOT NULL;
DROP TABLE unreplay_ranked;

-- Step 12. Measure the rows after.
-- The same counts and sums again, for the table and the quarantine, which the proofs compare.
CREATE TEMP TABLE unreplay_after AS
SELECT
  m.*,
  quarantined,
  (
    SELECT row_count = 1 AND checksum = CAST('-5158874458663943960' AS BIGNUMERIC)
    FROM (
      SELECT
        COUNT(*) AS row_count,
        COALESCE(
          SUM(CAST(
            FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(
              t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3
            )))) AS BIGNUMERIC
          )),
          0
        ) AS checksum
      FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t
    ) AS found
  ) AS planned_rows,
  NOT EXISTS (
    SELECT 1
    FROM `p`.`d`.`events` AS t
    WHERE (
        t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00'
        AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00'
      )
      AND COALESCE(
        UNIX_DATE(DATE(
          IF(
            t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
              AND TIMESTAMP '9999-12-30 00:00:00+00',
            t.`event_timestamp`,
            NULL
          ),
          'UTC'
        )),
        -719163
      ) BETWEEN 20703 AND 20704
      AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
        SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0)))
        FROM `p`.`d`.`events` AS t
        WHERE (
            t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00'
            AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00'
          )
          AND COALESCE(
            UNIX_DATE(DATE(
              IF(
                t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                  AND TIMESTAMP '9999-12-30 00:00:00+00',
                t.`event_timestamp`,
                NULL
              ),
              'UTC'
            )),
            -719163
          ) BETWEEN 20703 AND 20704
          AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
        GROUP BY 1
        HAVING COUNT(*) > 1
      )
    GROUP BY
      TO_JSON_STRING(STRUCT(t.`event_id` AS c0)),
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1))
    HAVING SUM(1) > 1
  ) AS no_copy_left
FROM (
  SELECT
    (
      SELECT COUNT(*)
      FROM `p`.`d`.`events` AS t
      WHERE (
          t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00'
          AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00'
        )
        AND COALESCE(
          UNIX_DATE(DATE(
            IF(
              t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                AND TIMESTAMP '9999-12-30 00:00:00+00',
              t.`event_timestamp`,
              NULL
            ),
            'UTC'
          )),
          -719163
        ) BETWEEN 20618 AND 20708
    ) AS rows_in_range,
    COUNT(*) AS row_count,
    COALESCE(SUM(row_hash), 0) AS row_sum,
    COUNT(DISTINCT key_hash) AS key_count,
    COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
    COUNT(DISTINCT payload_hash) AS payload_count,
    COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
  FROM (
    SELECT
      CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash,
      CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
      CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
    FROM (
      SELECT
        TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
        TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
        TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
      FROM `p`.`d`.`events` AS t
      WHERE (
          t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00'
          AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00'
        )
        AND COALESCE(
          UNIX_DATE(DATE(
            IF(
              t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00'
                AND TIMESTAMP '9999-12-30 00:00:00+00',
              t.`event_timestamp`,
              NULL
            ),
            'UTC'
          )),
          -719163
        ) BETWEEN 20703 AND 20704
    ) AS identified
  ) AS hashed
) AS m
CROSS JOIN (
  SELECT
    (SELECT COUNT(*) FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t WHERE TRUE) AS rows_in_range,
    COUNT(*) AS row_count,
    COALESCE(SUM(row_hash), 0) AS row_sum
  FROM (
    SELECT
      CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash,
      CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
      CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
    FROM (
      SELECT
        TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
        TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
        TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
      FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t
      WHERE TRUE
    ) AS identified
  ) AS hashed
) AS quarantined;
CREATE TEMP TABLE unreplay_removed AS SELECT quarantined.* FROM unreplay_after;

-- Step 13. Check that the rows to remove are the planned ones, by count and checksum.
ASSERT ((SELECT planned_rows FROM unreplay_after)) AS
  'unreplay check planned_rows failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again';

-- Step 14. Prove that the rows removed are the rows planned.
ASSERT (
  (
    SELECT b.rows_in_range - a.rows_in_range = 1 AND q.row_count = 1
    FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
  )
) AS
  'unreplay check removed_as_planned failed: could not prove that the rows removed are the rows planned';

-- Step 15. Prove that no copy is left.
ASSERT ((SELECT no_copy_left FROM unreplay_after)) AS
  'unreplay check no_copy_left failed: could not prove that no copy is left';

-- Step 16. Prove that the set of keys is unchanged.
ASSERT (
  (
    SELECT a.key_count = b.key_count AND a.key_sum = b.key_sum
    FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
  )
) AS 'unreplay check keys_unchanged failed: could not prove that the set of keys is unchanged';

-- Step 17. Prove that the set of payloads is unchanged.
ASSERT (
  (
    SELECT a.payload_count = b.payload_count AND a.payload_sum = b.payload_sum
    FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
  )
) AS
  'unreplay check payloads_unchanged failed: could not prove that the set of payloads is unchanged';

-- Step 18. Prove that the survivors and the removed rows together are the original rows.
ASSERT (
  (
    SELECT a.row_count + q.row_count = b.row_count AND a.row_sum + q.row_sum = b.row_sum
    FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
  )
) AS
  'unreplay check rows_conserved failed: could not prove that the survivors and the removed rows together are the original rows';

-- Step 19. Record it.
-- In the same transaction, so that the log says what happened and nothing else.
INSERT INTO `p`.`d`.`unreplay_log` (
  format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema,
  quarantine_table, rows_before, rows_after
)
SELECT
  1, 'PLAN_ID', 1, 'apply', CURRENT_TIMESTAMP, 'the plan\'s SQL, run by hand', 'events', 'd',
  'unreplay_q_PLAN_ID', b.rows_in_range, a.rows_in_range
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
    '{"plan_version":1,"id":"PLAN_ID","table":"d.events",',
    '"quarantine_table":"unreplay_q_PLAN_ID","rule":{"key":["event_id"],',
    '"time_column":"event_timestamp","delivery_columns":["loaded_at"],',
    '"arrival_column":"loaded_at","tz":"UTC"},"conflicts":"keep-all",',
    '"range":{"from":"2026-06-14","to":"2026-09-12"},"removal":{"rows":1,"copies":1,',
    '"checksum":"-5158874458663943960","days":[],"undated_rows":0,',
    '"repeat_days":[{"from":"2026-09-07","to":"2026-09-08"}],',
    '"repeats_undated":false},"columns":[{"name":"event_id","type":"STRING"},',
    '{"name":"event_timestamp","type":"TIMESTAMP"},{"name":"amount","type":"INT64"},',
    '{"name":"loaded_at","type":"TIMESTAMP"}],',
    '"seal":"…"}'
  ),
  'events',
  'd',
  'unreplay_q_PLAN_ID',
  0,
  0;

-- Step 20. Tidy up.
-- These are temporary tables that this script made.
DROP TABLE unreplay_before;
DROP TABLE unreplay_after;
DROP TABLE unreplay_removed;

COMMIT TRANSACTION;
