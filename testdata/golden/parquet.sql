-- ======== audit ========

-- The survey takes the quick path.

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN octet_length(encode(CAST(t."event_id" AS VARCHAR))) > 16384 THEN unhex('FF' || sha256(encode(CAST(t."event_id" AS VARCHAR)))) ELSE encode(CAST(t."event_id" AS VARCHAR)) END AS key_id,
    row(t."event_timestamp", t."amount", t."loaded_at") AS payload_id,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    1 AS weight,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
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
  FROM (SELECT event_day, weight, epoch_us(moment) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

WITH conflicting AS (
  SELECT hash(t."event_id") AS key_hash
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
  GROUP BY 1 HAVING MIN(create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST', t."loaded_at", 'ASC NULLS LAST')) <> MAX(create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST', t."loaded_at", 'ASC NULLS LAST'))
),
compared AS (
  SELECT 1 AS one,
    CASE WHEN MIN(create_sort_key(t."event_timestamp", 'ASC NULLS LAST')) <> MAX(create_sort_key(t."event_timestamp", 'ASC NULLS LAST')) THEN 1 ELSE 0 END AS differs_0,
    CASE WHEN MIN(create_sort_key(t."amount", 'ASC NULLS LAST')) <> MAX(create_sort_key(t."amount", 'ASC NULLS LAST')) THEN 1 ELSE 0 END AS differs_1,
    CASE WHEN MIN(create_sort_key(t."loaded_at", 'ASC NULLS LAST')) <> MAX(create_sort_key(t."loaded_at", 'ASC NULLS LAST')) THEN 1 ELSE 0 END AS differs_2
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE) AND hash(t."event_id") IN (SELECT key_hash FROM conflicting)
  GROUP BY CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END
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
    SELECT CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id, TRY_CAST(t."amount" AS DECIMAL(38, 9)) AS number_0
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
  ) AS numbered GROUP BY key_id
) AS ranges

SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (
  SELECT COUNT(*) AS row_count,
    CASE WHEN MIN(content) <> MAX(content) THEN 1 ELSE 0 END AS is_mixed,
    CASE WHEN MIN(load_id) <> MAX(load_id) OR MIN(arrival) <> MAX(arrival) THEN 0 ELSE 1 END AS is_one_load
  FROM (
    SELECT CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id, create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST', t."loaded_at", 'ASC NULLS LAST') AS payload_id, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, CONCAT('', '') AS version, create_sort_key(t."amount", 'ASC NULLS LAST') AS content, create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS load_id, 0 AS arrival
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins

-- ======== ranged audit ========

SELECT COUNT(*), COUNT(reading_0), MIN(CASE WHEN reading_0 IS NULL THEN text_value END), COUNT(reading_1), MIN(CASE WHEN reading_1 IS NULL THEN text_value END)
FROM (
  SELECT (CAST(t."amount" AS VARCHAR) COLLATE "binary") AS text_value, TRY_CAST(t."amount" AS DECIMAL(38, 9)) AS reading_0, CASE WHEN TRIM((CAST(t."amount" AS VARCHAR) COLLATE "binary")) LIKE '%.___' THEN 1 END AS reading_1
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE AND NOT (t."amount" IS NULL)
) AS probed

-- The survey takes the quick path.

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment,
    1 AS weight,
    CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END AS arrived,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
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
  FROM (SELECT event_day, weight, epoch_us(moment) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, epoch_us(arrived) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

-- The survey takes the quick path.

WITH conflicting AS (
  SELECT hash(t."event_id") AS key_hash
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
  GROUP BY 1 HAVING MIN(create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST')) <> MAX(create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST'))
),
compared AS (
  SELECT 1 AS one,
    CASE WHEN MIN(create_sort_key(t."event_timestamp", 'ASC NULLS LAST')) <> MAX(create_sort_key(t."event_timestamp", 'ASC NULLS LAST')) THEN 1 ELSE 0 END AS differs_0,
    CASE WHEN MIN(create_sort_key(t."amount", 'ASC NULLS LAST')) <> MAX(create_sort_key(t."amount", 'ASC NULLS LAST')) THEN 1 ELSE 0 END AS differs_1
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE) AND hash(t."event_id") IN (SELECT key_hash FROM conflicting)
  GROUP BY CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END
)
SELECT SUM(one), SUM(differs_0), SUM(differs_1) FROM compared

-- As in audit: SELECT 0 AS none_yet,

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    1 AS direction,
    TRY_CAST(t."amount" AS DECIMAL(38, 9)) AS measure_0,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
  FROM candidates AS c
)
SELECT 'stored' AS kind, event_day, (CAST(SUM(measure_0) AS VARCHAR) COLLATE "binary"), (CAST(SUM(CASE WHEN direction = 1 THEN measure_0 ELSE -measure_0 END) AS VARCHAR) COLLATE "binary")
FROM (SELECT COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day, 1 AS direction, TRY_CAST(t."amount" AS DECIMAL(38, 9)) AS measure_0 FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704) AS valued
GROUP BY event_day
UNION ALL
SELECT 'excess', event_day, (CAST(SUM(measure_0) AS VARCHAR) COLLATE "binary"), (CAST(SUM(CASE WHEN direction = 1 THEN measure_0 ELSE -measure_0 END) AS VARCHAR) COLLATE "binary") FROM ranked
WHERE in_range = 1 AND (appearance > 1)
GROUP BY event_day

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    CAST(FLOOR((epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) - epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) / 1e6) AS BIGINT) AS seconds,
    CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END)) AS DATE) - DATE '1970-01-01' AS INTEGER) AS arrival_day,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
  FROM candidates AS c
),
delays AS (
  SELECT CASE WHEN arrival_day > event_day AND seconds > 3600 THEN event_day END AS changed_day, seconds, SUM(one) AS row_count
  FROM (
    SELECT COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day, CAST(FLOOR((epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) - epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) / 1e6) AS BIGINT) AS seconds, CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END)) AS DATE) - DATE '1970-01-01' AS INTEGER) AS arrival_day, 1 AS one FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704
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
    SELECT CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id, create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment, CONCAT('', '') AS version, create_sort_key(t."amount", 'ASC NULLS LAST') AS content, CONCAT('', '') AS load_id, t."loaded_at" AS arrival
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    NULLIF(CONCAT('', ''), '') AS topic,
    NULLIF(CONCAT('', ''), '') AS topic_partition,
    NULLIF(CONCAT('', ''), '') AS offset_text,
    CAST(NULL AS BIGINT) AS number,
    NULLIF(CONCAT('', ''), '') AS batch,
    epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) AS landed,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-08') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20703 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-08') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20703 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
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

-- ======== holes ========

SELECT 1 FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE LIMIT 0

SELECT 1 FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE AND (event_id<>'b'
) LIMIT 0

SELECT 'day' AS kind, event_day, COUNT(*), COUNT(*) - COUNT(counted), 0 AS unused_1, 0 AS unused_2, 0 AS unused_3,
  MAX(CASE WHEN counted IS NULL AND counter_id IS NOT NULL THEN number_text END)
FROM (
  SELECT counter, counter_id, event_day, moment, number_text,
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -4000000000000000000 AND 4000000000000000000 THEN CAST(stored_number AS BIGINT) END AS counted
  FROM (
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS VARCHAR) COLLATE "binary") AS number_text,
      COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE AND (event_id<>'b'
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
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS VARCHAR) COLLATE "binary") AS number_text,
      COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE AND (event_id<>'b'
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
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS VARCHAR) COLLATE "binary") AS number_text,
      COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL
),
skips AS (
  SELECT counter, counted_before + 1 AS first_number, counted - 1 AS last_number,
    epoch_us(moment_before) AS time_before, epoch_us(moment) AS time_after,
    CASE WHEN day_after BETWEEN 20703 AND 2932896 THEN day_after WHEN day_before BETWEEN 20703 AND 2932896 THEN day_before
      WHEN 20703 BETWEEN day_before AND day_after THEN 20703 END AS event_day
  FROM steps WHERE counted - counted_before > 1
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
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t."amount" AS stored_number, (CAST(t."amount" AS VARCHAR) COLLATE "binary") AS number_text,
      COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day, CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS moment
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL
),
skips AS (
  SELECT counter, counted_before + 1 AS first_number, counted - 1 AS last_number,
    epoch_us(moment_before) AS time_before, epoch_us(moment) AS time_after,
    CASE WHEN day_after BETWEEN 20703 AND 2932896 THEN day_after WHEN day_before BETWEEN 20703 AND 2932896 THEN day_before
      WHEN 20703 BETWEEN day_before AND day_after THEN 20703 END AS event_day
  FROM steps WHERE counted - counted_before > 1
),
holes AS (
  SELECT counter, first_number, last_number, time_before, time_after, event_day,
    CASE WHEN time_before BETWEEN 1789191900000001 AND 1789279200000000 OR time_after BETWEEN 1789191900000001 AND 1789279200000000
      OR (time_before >= 1789191900000001 AND time_after >= 1789191900000001) THEN 1 ELSE 0 END AS is_recent
  FROM skips WHERE event_day IS NOT NULL
)
SELECT counter, first_number, last_number, time_before, time_after, event_day, is_recent
FROM holes ORDER BY counter, first_number

-- ======== plan ========

-- The survey takes the quick path.

-- As in ranged audit: WITH -- The rows to compare. key_id stands for the key, and payload_id for the p

-- As in ranged audit: WITH conflicting AS (

-- As in audit: SELECT 0 AS none_yet,

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    CAST(FLOOR((epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) - epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) / 1e6) AS BIGINT) AS seconds,
    CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END)) AS DATE) - DATE '1970-01-01' AS INTEGER) AS arrival_day,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
  FROM candidates AS c
),
delays AS (
  SELECT CASE WHEN arrival_day > event_day AND seconds > 3600 THEN event_day END AS changed_day, seconds, SUM(one) AS row_count
  FROM (
    SELECT COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day, CAST(FLOOR((epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END) - epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) / 1e6) AS BIGINT) AS seconds, CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."loaded_at" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."loaded_at" END)) AS DATE) - DATE '1970-01-01' AS INTEGER) AS arrival_day, 1 AS one FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE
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

-- As in ranged audit: SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (

-- As in ranged audit: WITH -- The rows to compare. key_id stands for the key, and payload_id for the p

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    CAST(md5_number(concat(strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."event_id" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."amount" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."amount" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."loaded_at" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."loaded_at" AS VARCHAR) COLLATE "binary"))) >> 64 AS UBIGINT) AS digest,
    0 AS unread,
    0 AS partition_id,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
  FROM candidates AS c
),
-- A row goes if it is in the planned range and is a copy.
decided AS (SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed FROM ranked AS r)
SELECT 'day' AS kind, event_day, COUNT(*), SUM(CASE WHEN appearance > 1 THEN 1 ELSE 0 END), SUM(digest), COUNT(DISTINCT partition_id)
FROM decided WHERE is_removed = 1 GROUP BY event_day

SELECT COUNT(*) FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    CAST(md5_number(concat(strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."event_id" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."amount" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."amount" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."loaded_at" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."loaded_at" AS VARCHAR) COLLATE "binary"))) >> 64 AS UBIGINT) AS digest,
    0 AS unread,
    0 AS partition_id,
    CASE WHEN t."loaded_at" IS NULL THEN 0 ELSE 1 END AS filled_0,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE (t."event_timestamp" >= TIMESTAMPTZ '2026-09-07' AND t."event_timestamp" < TIMESTAMPTZ '2026-09-09') AND COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) BETWEEN 20703 AND 20704 AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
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

-- ======== apply ========

CREATE TEMP TABLE unreplay_before AS
WITH hashed AS MATERIALIZED (
  SELECT hash(key_id) AS key_hash, hash(key_id, payload_id) AS payload_hash,
    hash(key_id, payload_id, delivery_id) AS row_hash
  FROM (
    SELECT CASE WHEN octet_length(encode(CAST(t."event_id" AS VARCHAR))) > 16384 THEN unhex('FF' || sha256(encode(CAST(t."event_id" AS VARCHAR)))) ELSE encode(CAST(t."event_id" AS VARCHAR)) END AS key_id,
      row(t."event_timestamp", t."amount") AS payload_id,
      create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS delivery_id
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE
  ) AS identified)
SELECT (SELECT COUNT(*) FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE) AS rows_in_range, * FROM
  (SELECT COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum FROM hashed),
  (SELECT COUNT(*) AS key_count, COALESCE(SUM(key_hash), 0) AS key_sum FROM (SELECT DISTINCT key_hash FROM hashed)),
  (SELECT COUNT(*) AS payload_count, COALESCE(SUM(payload_hash), 0) AS payload_sum FROM (SELECT DISTINCT payload_hash FROM hashed))

SET VARIABLE unreplay_transaction = txid_current()

CREATE TEMP TABLE unreplay_removal AS SELECT row_id FROM (
WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END AS key_id,
    create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST') AS payload_id,
    t."loaded_at" AS arrival,
    CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END AS event_time,
    t."unreplay_position" AS file_position,
    t."unreplay_position" AS row_id,
    COALESCE(CAST(CAST(make_timestamp(epoch_us(CASE WHEN t."event_timestamp" BETWEEN '0001-01-03' AND '9999-12-30' THEN t."event_timestamp" END)) AS DATE) - DATE '1970-01-01' AS INTEGER), -719163) AS event_day,
    1 AS in_range
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE TRUE AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE TRUE AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, file_position NULLS LAST) AS appearance
  FROM candidates AS c
),
-- A row goes if it is in the planned range and is a copy.
decided AS (SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed FROM ranked AS r)
SELECT row_id FROM decided WHERE is_removed = 1)
WHERE CASE WHEN getvariable('unreplay_transaction') = txid_current() THEN TRUE ELSE error('unreplay: no transaction is open') END

SELECT CASE WHEN
(SELECT row_count = 1 AND checksum = CAST('18341163450643023297' AS HUGEINT) FROM (
  SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(md5_number(concat(strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."event_id" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."event_timestamp" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."amount" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."amount" AS VARCHAR) COLLATE "binary"), strlen((CAST(t."loaded_at" AS VARCHAR) COLLATE "binary")), ':', (CAST(t."loaded_at" AS VARCHAR) COLLATE "binary"))) >> 64 AS UBIGINT)), 0) AS checksum FROM (SELECT * FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE t."unreplay_position" IN (SELECT row_id FROM unreplay_removal)) AS t
) AS found)
THEN 'ok' ELSE error('unreplay check planned_rows failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again') END

CREATE TEMP TABLE unreplay_after AS
WITH hashed AS MATERIALIZED (
  SELECT hash(key_id) AS key_hash, hash(key_id, payload_id) AS payload_hash,
    hash(key_id, payload_id, delivery_id) AS row_hash
  FROM (
    SELECT CASE WHEN octet_length(encode(CAST(t."event_id" AS VARCHAR))) > 16384 THEN unhex('FF' || sha256(encode(CAST(t."event_id" AS VARCHAR)))) ELSE encode(CAST(t."event_id" AS VARCHAR)) END AS key_id,
      row(t."event_timestamp", t."amount") AS payload_id,
      create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS delivery_id
    FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/STAGING/cleaned.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE
  ) AS identified)
SELECT (SELECT COUNT(*) FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/STAGING/cleaned.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE) AS rows_in_range, * FROM
  (SELECT COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum FROM hashed),
  (SELECT COUNT(*) AS key_count, COALESCE(SUM(key_hash), 0) AS key_sum FROM (SELECT DISTINCT key_hash FROM hashed)),
  (SELECT COUNT(*) AS payload_count, COALESCE(SUM(payload_hash), 0) AS payload_sum FROM (SELECT DISTINCT payload_hash FROM hashed))

CREATE TEMP TABLE unreplay_removed AS
SELECT (SELECT COUNT(*) FROM (SELECT * FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE t."unreplay_position" IN (SELECT row_id FROM unreplay_removal)) AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT hash(key_id) AS key_hash, hash(key_id, payload_id) AS payload_hash,
    hash(key_id, payload_id, delivery_id) AS row_hash
  FROM (
    SELECT CASE WHEN octet_length(encode(CAST(t."event_id" AS VARCHAR))) > 16384 THEN unhex('FF' || sha256(encode(CAST(t."event_id" AS VARCHAR)))) ELSE encode(CAST(t."event_id" AS VARCHAR)) END AS key_id,
      row(t."event_timestamp", t."amount") AS payload_id,
      create_sort_key(t."loaded_at", 'ASC NULLS LAST') AS delivery_id
    FROM (SELECT * FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE t."unreplay_position" IN (SELECT row_id FROM unreplay_removal)) AS t WHERE TRUE
  ) AS identified
) AS hashed

SELECT CASE WHEN
(SELECT b.rows_in_range - a.rows_in_range = 1 AND q.row_count = 1 FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN 'ok' ELSE error('unreplay check removed_as_planned failed: could not prove that the rows removed are the rows planned') END

SELECT CASE WHEN
NOT EXISTS (
  SELECT 1
  FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/STAGING/cleaned.parquet'], union_by_name = true, hive_partitioning = false)) AS t
  WHERE TRUE AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
    AND hash(t."event_id") IN (
      SELECT hash(t."event_id") FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/STAGING/cleaned.parquet'], union_by_name = true, hive_partitioning = false)) AS t
      WHERE TRUE AND NOT ((strlen((CAST(t."event_id" AS VARCHAR) COLLATE "binary")) > 0) IS NOT TRUE)
      GROUP BY 1 HAVING COUNT(*) > 1)
  GROUP BY CASE WHEN greatest(octet_length(encode(CAST(t."event_id" AS VARCHAR)))) > 16384 THEN create_sort_key(sha256(encode(CAST(t."event_id" AS VARCHAR))), 'ASC NULLS LAST', TRUE, 'ASC NULLS LAST') ELSE create_sort_key(encode(CAST(t."event_id" AS VARCHAR)), 'ASC NULLS LAST') END, create_sort_key(t."event_timestamp", 'ASC NULLS LAST', t."amount", 'ASC NULLS LAST')
  HAVING SUM(1) > 1)
THEN 'ok' ELSE error('unreplay check no_copy_left failed: could not prove that no copy is left') END

SELECT CASE WHEN
(SELECT a.key_count = b.key_count AND a.key_sum = b.key_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN 'ok' ELSE error('unreplay check keys_unchanged failed: could not prove that the set of keys is unchanged') END

SELECT CASE WHEN
(SELECT a.payload_count = b.payload_count AND a.payload_sum = b.payload_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN 'ok' ELSE error('unreplay check payloads_unchanged failed: could not prove that the set of payloads is unchanged') END

SELECT CASE WHEN
(SELECT a.row_count + q.row_count = b.row_count AND a.row_sum + q.row_sum = b.row_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
THEN 'ok' ELSE error('unreplay check rows_conserved failed: could not prove that the survivors and the removed rows together are the original rows') END

SELECT COUNT(*) FROM (SELECT *, (CAST(file_index AS BIGINT) << 40) + file_row_number AS unreplay_position FROM read_parquet(['FOLDER/events.parquet'], union_by_name = true, hive_partitioning = false)) AS t WHERE TRUE

-- ======== validate ========

-- ======== undo ========

-- ======== purge ========

