-- unreplay plan PLAN_ID: remove 1 row from events.parquet.
-- This picks the rows. Apply then writes the others to the cleaned file, reads that back and proves
-- it.
--
-- Where to look first:
--   Step 2 chooses the rows, with ROW_NUMBER.
--
-- The key is event_id. The payload leaves out loaded_at.
-- Days are numbered from 1970-01-01, and undated rows are on day -719163.
-- A check that passes sets a variable unreplay_passed_N, and the commit needs them all.

-- Checksums are taken over times as they are written in UTC.
SET TimeZone = 'UTC';
BEGIN TRANSACTION;

-- Step 1. Measure the rows before.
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
    FROM (
      SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position
      FROM read_parquet(
        ['FOLDER/events.parquet'],
        union_by_name = true,
        hive_partitioning = false
      )
    ) AS t
    WHERE TRUE
  ) AS identified
)
SELECT
  (
    SELECT COUNT(*)
    FROM (
      SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position
      FROM read_parquet(
        ['FOLDER/events.parquet'],
        union_by_name = true,
        hive_partitioning = false
      )
    ) AS t
    WHERE TRUE
  ) AS rows_in_range,
  *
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

-- Step 2. Rank each key's rows and list the ones to remove.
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
      t."unreplay_position" AS file_position,
      t."unreplay_position" AS row_id,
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
    FROM (
      SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position
      FROM read_parquet(
        ['FOLDER/events.parquet'],
        union_by_name = true,
        hive_partitioning = false
      )
    ) AS t
    WHERE TRUE
      AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      AND hash(t."event_id") IN (
        SELECT hash(t."event_id")
        FROM (
          SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position
          FROM read_parquet(
            ['FOLDER/events.parquet'],
            union_by_name = true,
            hive_partitioning = false
          )
        ) AS t
        WHERE TRUE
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
        ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST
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

-- Step 3. Check that the rows to remove are the planned ones, by count and checksum.
SET VARIABLE unreplay_passed_3 = (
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
            FROM (
              SELECT *
              FROM (
                SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position
                FROM read_parquet(
                  ['FOLDER/events.parquet'],
                  union_by_name = true,
                  hive_partitioning = false
                )
              ) AS t
              WHERE t."unreplay_position" IN (SELECT row_id FROM unreplay_removal)
            ) AS t
          ) AS found
        )
        THEN 'ok'
        ELSE error(
          'unreplay check planned_rows failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again'
        )
      END
  ) = 'ok'
);

-- Check that every check above has passed, in this transaction
SELECT
  CASE
    WHEN TRUE AND getvariable('unreplay_passed_3') = txid_current() THEN 'ok'
    ELSE error('unreplay: an earlier statement failed, so nothing is changed')
  END;

COMMIT;
