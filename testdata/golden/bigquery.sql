-- ======== audit ========

SELECT partition_id, SUM(total_rows), UNIX_MICROS(MAX(last_modified_time))
FROM `p`.`d`.INFORMATION_SCHEMA.PARTITIONS WHERE table_name = 'events' GROUP BY partition_id

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 0, 'repeat', first_day, last_day, first_partition, last_partition, CASE WHEN MAX(row_count) > 2 THEN 1 ELSE 0 END, SUM(row_count), 0
FROM (
  SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    0 AS first_partition, 0 AS last_partition
  FROM (
    SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 0 AS partition_number
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
) AS repeats
GROUP BY first_day, last_day, first_partition, last_partition
UNION ALL
SELECT 1 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN FALSE THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` IS NULL OR t.`event_timestamp` < TIMESTAMP '0001-01-03 00:00:00+00' OR t.`event_timestamp` > TIMESTAMP '9999-12-30 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN -719163 AND -719163
) AS dated
GROUP BY event_day, event_hour

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1, t.`loaded_at` AS c2)) AS payload_id,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment,
    1 AS weight,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY event_time NULLS LAST) AS appearance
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
  FROM (SELECT event_day, weight, UNIX_MICROS(moment) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-04-19 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-06-14 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20562 AND 20617
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 0, 'repeat', first_day, last_day, first_partition, last_partition, CASE WHEN MAX(row_count) > 2 THEN 1 ELSE 0 END, SUM(row_count), 0
FROM (
  SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    0 AS first_partition, 0 AS last_partition
  FROM (
    SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 0 AS partition_number
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-04-19 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-06-14 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20562 AND 20617 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
) AS repeats
GROUP BY first_day, last_day, first_partition, last_partition
UNION ALL
SELECT 1 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN FALSE THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-03-08 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-04-19 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20520 AND 20561
) AS dated
GROUP BY event_day, event_hour

WITH conflicting AS (
  SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
  GROUP BY 1 HAVING MIN(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1, t.`loaded_at` AS c2))) <> MAX(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1, t.`loaded_at` AS c2)))
),
compared AS (
  SELECT 1 AS one,
    CASE WHEN MIN(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0))) <> MAX(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0))) THEN 1 ELSE 0 END AS differs_0,
    CASE WHEN MIN(TO_JSON_STRING(STRUCT(t.`amount` AS c0))) <> MAX(TO_JSON_STRING(STRUCT(t.`amount` AS c0))) THEN 1 ELSE 0 END AS differs_1,
    CASE WHEN MIN(TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0))) <> MAX(TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0))) THEN 1 ELSE 0 END AS differs_2
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '') AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (SELECT key_hash FROM conflicting)
  GROUP BY TO_JSON_STRING(STRUCT(t.`event_id` AS c0))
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
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id, SAFE_CAST(t.`amount` AS BIGNUMERIC) AS number_0
    FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
  ) AS numbered GROUP BY key_id
) AS ranges

SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (
  SELECT COUNT(*) AS row_count,
    CASE WHEN MIN(content) <> MAX(content) THEN 1 ELSE 0 END AS is_mixed,
    CASE WHEN MIN(load_id) <> MAX(load_id) OR MIN(arrival) <> MAX(arrival) THEN 0 ELSE 1 END AS is_one_load
  FROM (
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id, TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1, t.`loaded_at` AS c2)) AS payload_id, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, CONCAT('', '') AS version, TO_JSON_STRING(STRUCT(t.`amount` AS c0)) AS content, TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS load_id, 0 AS arrival
    FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins

-- ======== ranged audit ========

SELECT COUNT(*), COUNT(reading_0), MIN(CASE WHEN reading_0 IS NULL THEN text_value END), COUNT(reading_1), MIN(CASE WHEN reading_1 IS NULL THEN text_value END)
FROM (
  SELECT CAST(t.`amount` AS STRING) AS text_value, SAFE_CAST(t.`amount` AS BIGNUMERIC) AS reading_0, CASE WHEN TRIM(CAST(t.`amount` AS STRING)) LIKE '%.___' THEN 1 END AS reading_1
  FROM `p`.`d`.`events` AS t WHERE TRUE AND NOT (t.`amount` IS NULL)
) AS probed

-- As in audit: SELECT partition_id, SUM(total_rows), UNIX_MICROS(MAX(last_modified_time))

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 0, 'repeat', first_day, last_day, first_partition, last_partition, CASE WHEN MAX(row_count) > 2 THEN 1 ELSE 0 END, SUM(row_count), 0
FROM (
  SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    0 AS first_partition, 0 AS last_partition
  FROM (
    SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 0 AS partition_number
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
) AS repeats
GROUP BY first_day, last_day, first_partition, last_partition
UNION ALL
SELECT 1 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN FALSE THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` IS NULL OR t.`event_timestamp` < TIMESTAMP '0001-01-03 00:00:00+00' OR t.`event_timestamp` > TIMESTAMP '9999-12-30 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN -719163 AND -719163
) AS dated
GROUP BY event_day, event_hour

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment,
    1 AS weight,
    IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL) AS arrived,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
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
  FROM (SELECT event_day, weight, UNIX_MICROS(moment) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, UNIX_MICROS(arrived) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE ((t.`event_timestamp` >= TIMESTAMP '2026-07-13 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-15 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-07-20 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-22 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-07-27 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-29 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-03 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-05 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-10 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-12 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-17 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-19 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-24 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-26 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-31 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-02 00:00:00+00')) AND (COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20647 AND 20648 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20654 AND 20655 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20661 AND 20662 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20668 AND 20669 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20675 AND 20676 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20682 AND 20683 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20689 AND 20690 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20696 AND 20697)
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 0, 'repeat', first_day, last_day, first_partition, last_partition, CASE WHEN MAX(row_count) > 2 THEN 1 ELSE 0 END, SUM(row_count), 0
FROM (
  SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    0 AS first_partition, 0 AS last_partition
  FROM (
    SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 0 AS partition_number
    FROM `p`.`d`.`events` AS t WHERE ((t.`event_timestamp` >= TIMESTAMP '2026-07-13 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-15 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-07-20 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-22 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-07-27 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-29 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-03 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-05 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-10 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-12 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-17 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-19 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-24 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-26 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-31 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-02 00:00:00+00')) AND (COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20647 AND 20648 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20654 AND 20655 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20661 AND 20662 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20668 AND 20669 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20675 AND 20676 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20682 AND 20683 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20689 AND 20690 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20696 AND 20697) AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
) AS repeats
GROUP BY first_day, last_day, first_partition, last_partition
UNION ALL
SELECT 1 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN FALSE THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE ((t.`event_timestamp` >= TIMESTAMP '2026-06-01 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-13 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-07-15 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-20 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-07-22 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-07-27 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-07-29 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-03 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-05 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-10 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-12 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-17 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-19 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-24 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-26 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-08-31 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-09-02 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-07 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-09-09 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00')) AND (COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20605 AND 20646 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20649 AND 20653 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20656 AND 20660 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20663 AND 20667 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20670 AND 20674 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20677 AND 20681 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20684 AND 20688 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20691 AND 20695 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20698 AND 20702 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20705 AND 20708)
) AS dated
GROUP BY event_day, event_hour

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-09 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-10 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20705 AND 20705
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 0, 'repeat', first_day, last_day, first_partition, last_partition, CASE WHEN MAX(row_count) > 2 THEN 1 ELSE 0 END, SUM(row_count), 0
FROM (
  SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    0 AS first_partition, 0 AS last_partition
  FROM (
    SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 0 AS partition_number
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-09 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-10 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20705 AND 20705 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
) AS repeats
GROUP BY first_day, last_day, first_partition, last_partition

WITH conflicting AS (
  SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
  GROUP BY 1 HAVING MIN(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1))) <> MAX(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)))
),
compared AS (
  SELECT 1 AS one,
    CASE WHEN MIN(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0))) <> MAX(TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0))) THEN 1 ELSE 0 END AS differs_0,
    CASE WHEN MIN(TO_JSON_STRING(STRUCT(t.`amount` AS c0))) <> MAX(TO_JSON_STRING(STRUCT(t.`amount` AS c0))) THEN 1 ELSE 0 END AS differs_1
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '') AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (SELECT key_hash FROM conflicting)
  GROUP BY TO_JSON_STRING(STRUCT(t.`event_id` AS c0))
)
SELECT SUM(one), SUM(differs_0), SUM(differs_1) FROM compared

-- As in audit: SELECT 0 AS none_yet,

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    1 AS direction,
    SAFE_CAST(t.`amount` AS BIGNUMERIC) AS measure_0,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
)
SELECT 'stored' AS kind, event_day, CAST(SUM(measure_0) AS STRING), CAST(SUM(CASE WHEN direction = 1 THEN measure_0 ELSE -measure_0 END) AS STRING)
FROM (SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 1 AS direction, SAFE_CAST(t.`amount` AS BIGNUMERIC) AS measure_0 FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704) AS valued
GROUP BY event_day
UNION ALL
SELECT 'excess', event_day, CAST(SUM(measure_0) AS STRING), CAST(SUM(CASE WHEN direction = 1 THEN measure_0 ELSE -measure_0 END) AS STRING) FROM ranked
WHERE in_range = 1 AND (appearance > 1)
GROUP BY event_day

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    CAST(FLOOR((UNIX_MICROS(IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL)) - UNIX_MICROS(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL))) / 1e6) AS BIGINT) AS seconds,
    UNIX_DATE(DATE(IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL), 'UTC')) AS arrival_day,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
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
    SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, CAST(FLOOR((UNIX_MICROS(IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL)) - UNIX_MICROS(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL))) / 1e6) AS BIGINT) AS seconds, UNIX_DATE(DATE(IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL), 'UTC')) AS arrival_day, 1 AS one FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704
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
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id, TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, CONCAT('', '') AS version, TO_JSON_STRING(STRUCT(t.`amount` AS c0)) AS content, CONCAT('', '') AS load_id, t.`loaded_at` AS arrival
    FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
  ) AS compared
  GROUP BY key_id, moment, version HAVING MIN(payload_id) <> MAX(payload_id)
) AS twins

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    NULLIF(CONCAT('', ''), '') AS topic,
    NULLIF(CONCAT('', ''), '') AS topic_partition,
    NULLIF(CONCAT('', ''), '') AS offset_text,
    CAST(NULL AS BIGINT) AS number,
    NULLIF(CONCAT('', ''), '') AS batch,
    UNIX_MICROS(IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL)) AS landed,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-08 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20703 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-08 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20703 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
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

-- ======== missing ========

SELECT 'day' AS kind, event_day, row_state, COUNT(*) AS row_count,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' AND t.`amount` IS NULL THEN 2 WHEN (t.`event_timestamp` >= TIMESTAMP '2026-09-10 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) >= 20706 AND UNIX_MICROS(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL)) > 1789191900000000 THEN 1 ELSE 0 END AS row_state
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-08 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20703
) AS dated
GROUP BY event_day, row_state
UNION ALL
SELECT 'undated', 0, 0, COUNT(*), 0, 0 FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` IS NULL OR t.`event_timestamp` < TIMESTAMP '0001-01-03 00:00:00+00' OR t.`event_timestamp` > TIMESTAMP '9999-12-30 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN -719163 AND -719163
UNION ALL
SELECT 'bucket' AS kind, bucket, 0 AS row_state, COUNT(*) AS key_count, SUM(CAST(key_hash AS BIGNUMERIC)) AS hash_sum, 0 AS unused
FROM (
  SELECT key_hash, MOD(key_hash, 4096) AS bucket FROM (
    SELECT DISTINCT key_hash FROM (SELECT CAST(CONCAT('0x', SUBSTR(TO_HEX(MD5((COALESCE(REPLACE(COLLATE(t.`event_id`, ''), '|', '|+'), '') || '|,' || COALESCE(REPLACE(CAST(t.`amount` AS STRING), '|', '|+'), '')))), 1, 15)) AS INT64) AS key_hash FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-08 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20703 AND CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' AND t.`amount` IS NULL THEN 2 WHEN (t.`event_timestamp` >= TIMESTAMP '2026-09-10 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) >= 20706 AND UNIX_MICROS(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL)) > 1789191900000000 THEN 1 ELSE 0 END = 0 AND TRUE) AS hashed
  ) AS each_once
) AS placed
GROUP BY bucket

SELECT key_id, NULLIF(MIN(stored), key_id) AS stored_as, MAX(is_due) AS any_due,
  MIN(CASE WHEN is_due = 1 THEN NULLIF(event_day, -719163) END) AS first_day,
  UNIX_MICROS(MIN(CASE WHEN is_due = 1 THEN moment END)) AS first_time
FROM (
  SELECT (COALESCE(REPLACE(COLLATE(t.`event_id`, ''), '|', '|+'), '') || '|,' || COALESCE(REPLACE(CAST(t.`amount` AS STRING), '|', '|+'), '')) AS key_id, (COALESCE(REPLACE(COLLATE(t.`event_id`, ''), '|', '|+'), '') || '|,' || COALESCE(REPLACE(CAST(t.`amount` AS STRING), '|', '|+'), '')) AS stored, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment,
    CASE WHEN CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' AND t.`amount` IS NULL THEN 2 WHEN NOT (COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20703) THEN 3 WHEN (t.`event_timestamp` >= TIMESTAMP '2026-09-10 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) >= 20706 AND UNIX_MICROS(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL)) > 1789191900000000 THEN 1 ELSE 0 END = 0 THEN 1 ELSE 0 END AS is_due
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-06 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20702 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '' AND t.`amount` IS NULL) AND MOD(CAST(CONCAT('0x', SUBSTR(TO_HEX(MD5((COALESCE(REPLACE(COLLATE(t.`event_id`, ''), '|', '|+'), '') || '|,' || COALESCE(REPLACE(CAST(t.`amount` AS STRING), '|', '|+'), '')))), 1, 15)) AS INT64), 4096) IN (SELECT CAST(listed AS INT64) FROM UNNEST(SPLIT('1146,3831', ',')) AS listed)
) AS keyed
GROUP BY key_id

SELECT DISTINCT (COALESCE(REPLACE(COLLATE(t.`event_id`, ''), '|', '|+'), '') || '|,' || COALESCE(REPLACE(CAST(t.`amount` AS STRING), '|', '|+'), '')) AS key_id FROM `p`.`d`.`events` AS t WHERE ((t.`event_timestamp` IS NULL OR t.`event_timestamp` < TIMESTAMP '0001-01-03 00:00:00+00' OR t.`event_timestamp` > TIMESTAMP '9999-12-30 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-08-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-06 00:00:00+00') OR (t.`event_timestamp` >= TIMESTAMP '2026-09-09 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-10-09 00:00:00+00')) AND (COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN -719163 AND -719163 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20672 AND 20701 OR COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20705 AND 20734) AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '' AND t.`amount` IS NULL) AND MOD(CAST(CONCAT('0x', SUBSTR(TO_HEX(MD5((COALESCE(REPLACE(COLLATE(t.`event_id`, ''), '|', '|+'), '') || '|,' || COALESCE(REPLACE(CAST(t.`amount` AS STRING), '|', '|+'), '')))), 1, 15)) AS INT64), 67108864) IN (SELECT CAST(listed AS INT64) FROM UNNEST(SPLIT('37129975', ',')) AS listed)

-- ======== holes ========

SELECT 'day' AS kind, event_day, COUNT(*), COUNT(*) - COUNT(counted), 0 AS unused_1, 0 AS unused_2, 0 AS unused_3,
  MAX(CASE WHEN counted IS NULL AND counter_id IS NOT NULL THEN number_text END)
FROM (
  SELECT counter, counter_id, event_day, moment, number_text,
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -4000000000000000000 AND 4000000000000000000 THEN CAST(stored_number AS BIGINT) END AS counted
  FROM (
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t.`amount` AS stored_number, CAST(t.`amount` AS STRING) AS number_text,
      COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-06 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20702 AND 2932896 AND TRUE AND (event_id<>'b'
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
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t.`amount` AS stored_number, CAST(t.`amount` AS STRING) AS number_text,
      COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-06 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20702 AND 2932896 AND TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL GROUP BY counter_id
) AS counters

SELECT 'day' AS kind, event_day, COUNT(*), COUNT(*) - COUNT(counted), 0 AS unused_1, 0 AS unused_2, 0 AS unused_3,
  MAX(CASE WHEN counted IS NULL AND counter_id IS NOT NULL THEN number_text END)
FROM (
  SELECT counter, counter_id, event_day, moment, number_text,
    CASE WHEN counter_id IS NOT NULL AND stored_number BETWEEN -4000000000000000000 AND 4000000000000000000 THEN CAST(stored_number AS BIGINT) END AS counted
  FROM (
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t.`amount` AS stored_number, CAST(t.`amount` AS STRING) AS number_text,
      COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment
    FROM `p`.`d`.`events` AS t WHERE TRUE AND (event_id<>'b'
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
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t.`amount` AS stored_number, CAST(t.`amount` AS STRING) AS number_text,
      COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment
    FROM `p`.`d`.`events` AS t WHERE TRUE AND (event_id<>'b'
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
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t.`amount` AS stored_number, CAST(t.`amount` AS STRING) AS number_text,
      COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment
    FROM `p`.`d`.`events` AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL
),
skips AS (
  SELECT counter, counted_before + 1 AS first_number, counted - 1 AS last_number,
    UNIX_MICROS(moment_before) AS time_before, UNIX_MICROS(moment) AS time_after,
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
    SELECT CONCAT('', '') AS counter, CONCAT('', '') AS counter_id, t.`amount` AS stored_number, CAST(t.`amount` AS STRING) AS number_text,
      COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment
    FROM `p`.`d`.`events` AS t WHERE TRUE AND (event_id<>'b'
)
  ) AS stored_rows
  ) AS numbered WHERE counted IS NOT NULL
),
skips AS (
  SELECT counter, counted_before + 1 AS first_number, counted - 1 AS last_number,
    UNIX_MICROS(moment_before) AS time_before, UNIX_MICROS(moment) AS time_after,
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

-- As in audit: SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyles

SELECT 0 AS query_number, first_query.*, NULL, NULL, NULL, NULL, NULL, NULL FROM (
WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment,
    1 AS weight,
    IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL) AS arrived,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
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
  FROM (SELECT event_day, weight, UNIX_MICROS(moment) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, UNIX_MICROS(arrived) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
) AS first_query
UNION ALL
SELECT 1, NULL, NULL, NULL, NULL, NULL, NULL, second_query.* FROM (
WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3)))) AS BIGNUMERIC) AS digest,
    0 AS unread,
    TIMESTAMP_TRUNC(t.`event_timestamp`, DAY, 'UTC') AS partition_id,
    CASE WHEN t.`loaded_at` IS NULL THEN 0 ELSE 1 END AS filled_0,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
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
SELECT 'partitions', COUNT(DISTINCT partition_id), COUNT(*) - COUNT(partition_id), NULL, NULL, NULL FROM decided WHERE is_removed = 1
UNION ALL
SELECT 'blank', place, COUNT(*), NULL, NULL, NULL
FROM paired CROSS JOIN (SELECT 0 AS place) AS places
WHERE is_removed = 1 AND CASE place WHEN 0 THEN filled_0 - survivor_filled_0 END = 1
GROUP BY place
) AS second_query

-- As in ranged audit: WITH conflicting AS (

-- As in audit: SELECT 0 AS none_yet,

-- As in ranged audit: SELECT COUNT(*), SUM(is_mixed), SUM(is_one_load), SUM(row_count - 1) FROM (

-- As in ranged audit: WITH -- The rows to compare. key_id stands for the key, and payload_id for the p

-- ======== apply ========

-- Days are numbered from 1970-01-01, and undated rows are on day -719163.

-- Check that the table is still the one that was inspected, and has nothing that a repair must refuse
ASSERT (
NOT EXISTS (
  SELECT 1 FROM `p`.`d`.INFORMATION_SCHEMA.COLUMNS
  WHERE table_name = 'events' AND is_system_defined = 'NO' AND column_name NOT IN ('event_id', 'event_timestamp', 'amount', 'loaded_at'))
) AS 'unreplay check table_unchanged failed: the table\'s definition has just changed: run dedupe plan again';

-- Create the log of repairs, unless it is there
CREATE TABLE IF NOT EXISTS `p`.`d`.`unreplay_log` (
  format_version INT64, plan_id STRING, step INT64, action STRING, done_at TIMESTAMP, actor STRING,
  table_name STRING, quarantine_schema STRING, quarantine_table STRING, rows_before INT64, rows_after INT64);

-- Create the quarantine, unless an earlier try did
CREATE TABLE IF NOT EXISTS `p`.`d`.`unreplay_q_PLAN_ID` (
  `event_id` STRING,
  `event_timestamp` TIMESTAMP,
  `amount` INT64,
  `loaded_at` TIMESTAMP)
OPTIONS(description = 'Rows that unreplay removed, kept so that it can undo the repair.', labels = [('unreplay_plan', 'PLAN_ID')]);

BEGIN TRANSACTION;

-- Check that nothing else has applied, undone or purged this plan meanwhile
ASSERT (
(SELECT COUNT(*) + 1 FROM `p`.`d`.`unreplay_log` WHERE plan_id = 'PLAN_ID') = 1
) AS 'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands';

-- Measure the rows before, rank each key's rows, and set aside those that the DELETE will take
CREATE TEMP TABLE unreplay_ranked AS
SELECT IF(is_removed = 1, MD5(likeness), NULL) AS likeness_hash,
  IF(is_removed = 1, whole_row, NULL) AS removed, IF(is_removed = 0, whole_row, NULL) AS kept, NULL AS measures
FROM (
WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`loaded_at` AS c1, t.`event_timestamp` AS c2)) AS likeness,
    STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3) AS whole_row,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
),
ranked AS (
  SELECT c.*,
    -- The earliest row of a key and payload is number 1. Any later one is a copy.
    ROW_NUMBER() OVER (PARTITION BY key_id, payload_id ORDER BY arrival NULLS LAST, event_time NULLS LAST, delivery_0 NULLS LAST, delivery_1 NULLS LAST) AS appearance
  FROM candidates AS c
),
-- A row goes if it is in the planned range and is a copy.
decided AS (SELECT r.*, CASE WHEN in_range = 1 AND appearance > 1 THEN 1 ELSE 0 END AS is_removed FROM ranked AS r)
SELECT likeness, whole_row, is_removed, MAX(is_removed) OVER (PARTITION BY likeness) AS is_taken FROM decided
) AS marked
WHERE is_taken = 1
UNION ALL
SELECT NULL, NULL, NULL, found FROM (
SELECT m.*,
NOT EXISTS (
  SELECT 1 FROM (
  SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    0 AS first_partition, 0 AS last_partition
  FROM (
    SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 0 AS partition_number
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
  ) AS repeats
  WHERE NOT (((row_count = 2 AND first_day BETWEEN 20703 AND 20704 AND last_day BETWEEN 20703 AND 20704) OR first_day >= 20703 AND last_day <= 20704))) AS repeats_within_days
FROM (
SELECT (SELECT COUNT(*) FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum,
  COUNT(DISTINCT key_hash) AS key_count, COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
  COUNT(DISTINCT payload_hash) AS payload_count, COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
FROM (
  SELECT CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash, CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
    CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
  FROM (
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
      TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704
  ) AS identified
) AS hashed
) AS m
) AS found;
CREATE TEMP TABLE unreplay_before AS SELECT measures.* FROM unreplay_ranked WHERE measures IS NOT NULL;

-- Check that keys repeat only on the days that are ranked
ASSERT (
(SELECT repeats_within_days FROM unreplay_before)
) AS 'unreplay check repeats_within_days failed: keys have begun to repeat on other days: run dedupe plan again';

-- Copy the rows to remove to the quarantine
INSERT INTO `p`.`d`.`unreplay_q_PLAN_ID` (`event_id`, `event_timestamp`, `amount`, `loaded_at`)
SELECT removed.* FROM unreplay_ranked WHERE removed IS NOT NULL;

-- Check that there are as many rows to remove as were planned
ASSERT (
@@row_count = 1
) AS 'unreplay check planned_count failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again';

-- Delete them, and the rows that it cannot tell from them, from the table
DELETE FROM `p`.`d`.`events` AS t
WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704
  AND MD5(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`loaded_at` AS c1, t.`event_timestamp` AS c2))) IN (SELECT likeness_hash FROM unreplay_ranked WHERE likeness_hash IS NOT NULL);

-- Check that the rows deleted are the rows that were ranked
ASSERT (
@@row_count = (SELECT COUNT(*) - 1 FROM unreplay_ranked)
) AS 'unreplay check deleted_as_staged failed: rows were written or settled while the repair ran: run it again';

-- Write back those that stay
INSERT INTO `p`.`d`.`events` (`event_id`, `event_timestamp`, `amount`, `loaded_at`)
SELECT kept.* FROM unreplay_ranked WHERE kept IS NOT NULL;
DROP TABLE unreplay_ranked;

-- Measure the rows after
CREATE TEMP TABLE unreplay_after AS
SELECT m.*, quarantined,
(SELECT row_count = 1 AND checksum = CAST('-5158874458663943960' AS BIGNUMERIC) FROM (
  SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3)))) AS BIGNUMERIC)), 0) AS checksum FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t
) AS found) AS planned_rows,
NOT EXISTS (
  SELECT 1
  FROM `p`.`d`.`events` AS t
  WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
    AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (
      SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`events` AS t
      WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
      GROUP BY 1 HAVING COUNT(*) > 1)
  GROUP BY TO_JSON_STRING(STRUCT(t.`event_id` AS c0)), TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1))
  HAVING SUM(1) > 1) AS no_copy_left
FROM (
SELECT (SELECT COUNT(*) FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum,
  COUNT(DISTINCT key_hash) AS key_count, COALESCE(SUM(DISTINCT key_hash), 0) AS key_sum,
  COUNT(DISTINCT payload_hash) AS payload_count, COALESCE(SUM(DISTINCT payload_hash), 0) AS payload_sum
FROM (
  SELECT CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash, CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
    CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
  FROM (
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
      TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704
  ) AS identified
) AS hashed
) AS m CROSS JOIN (
SELECT (SELECT COUNT(*) FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash, CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
    CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
  FROM (
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
      TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
    FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t WHERE TRUE
  ) AS identified
) AS hashed
) AS quarantined;
CREATE TEMP TABLE unreplay_removed AS SELECT quarantined.* FROM unreplay_after;

-- Check that the rows to remove are the planned ones, by count and checksum
ASSERT (
(SELECT planned_rows FROM unreplay_after)
) AS 'unreplay check planned_rows failed: the rows to remove are no longer the planned ones, as the data has changed since the plan was made: run dedupe plan again';

-- Prove that the rows removed are the rows planned
ASSERT (
(SELECT b.rows_in_range - a.rows_in_range = 1 AND q.row_count = 1 FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
) AS 'unreplay check removed_as_planned failed: could not prove that the rows removed are the rows planned';

-- Prove that no copy is left
ASSERT (
(SELECT no_copy_left FROM unreplay_after)
) AS 'unreplay check no_copy_left failed: could not prove that no copy is left';

-- Prove that the set of keys is unchanged
ASSERT (
(SELECT a.key_count = b.key_count AND a.key_sum = b.key_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
) AS 'unreplay check keys_unchanged failed: could not prove that the set of keys is unchanged';

-- Prove that the set of payloads is unchanged
ASSERT (
(SELECT a.payload_count = b.payload_count AND a.payload_sum = b.payload_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
) AS 'unreplay check payloads_unchanged failed: could not prove that the set of payloads is unchanged';

-- Prove that the survivors and the removed rows together are the original rows
ASSERT (
(SELECT a.row_count + q.row_count = b.row_count AND a.row_sum + q.row_sum = b.row_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
) AS 'unreplay check rows_conserved failed: could not prove that the survivors and the removed rows together are the original rows';

-- Record it
INSERT INTO `p`.`d`.`unreplay_log` (format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema, quarantine_table, rows_before, rows_after)
SELECT 1, 'PLAN_ID', 1, 'apply', CURRENT_TIMESTAMP, 'ACTOR', 'events', 'd', 'unreplay_q_PLAN_ID',
  b.rows_in_range, a.rows_in_range FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q
UNION ALL
-- A second row holds the plan as JSON, so that undo works without the plan file.
SELECT 1, 'record:PLAN_ID', 1, 'record', CURRENT_TIMESTAMP,
  CONCAT('{"plan_version":1,"id":"PLAN_ID","table":"d.events",', '"quarantine_table":"unreplay_q_PLAN_ID","rule":{"key":["event_id"],', '"time_column":"event_timestamp","delivery_columns":["loaded_at"],', '"arrival_column":"loaded_at","tz":"UTC"},"conflicts":"keep-all",', '"range":{"from":"2026-06-14","to":"2026-09-12"},"removal":{"rows":1,"copies":1,', '"checksum":"-5158874458663943960","days":[],"undated_rows":0,', '"repeat_days":[{"from":"2026-09-07","to":"2026-09-08"}],', '"repeats_undated":false},"columns":[{"name":"event_id","type":"STRING"},', '{"name":"event_timestamp","type":"TIMESTAMP"},{"name":"amount","type":"INT64"},', '{"name":"loaded_at","type":"TIMESTAMP"}],', '"seal":"…"}'),
  'events', 'd', 'unreplay_q_PLAN_ID', 0, 0;

-- Tidy up
DROP TABLE unreplay_before;
DROP TABLE unreplay_after;
DROP TABLE unreplay_removed;

COMMIT TRANSACTION;

SELECT t.format_version, t.plan_id, t.step, t.action, UNIX_MICROS(IF(t.`done_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`done_at`, NULL)), t.actor,
  t.table_name, t.quarantine_schema, t.quarantine_table, t.rows_before, t.rows_after
FROM `p`.`d`.`unreplay_log` AS t WHERE t.plan_id IN ('PLAN_ID') ORDER BY t.step, t.done_at

-- ======== validate ========

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, UNIX_MICROS(IF(t.`done_at`

SELECT 0 AS part, 'day' AS kind, event_day, SUM(weight) AS row_count, SUM(keyless * weight) AS keyless_rows, SUM(1 - keyless) AS keyed,
  UNIX_MICROS(MIN(moment)) AS first_time, UNIX_MICROS(MAX(moment)) AS last_time, COALESCE(EXTRACT(HOUR FROM moment AT TIME ZONE 'UTC'), 0) AS event_hour
FROM (
  SELECT COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment, 1 AS weight,
    CASE WHEN COALESCE(COLLATE(t.`event_id`, ''), '') = '' THEN 1 ELSE 0 END AS keyless
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708
) AS dated
GROUP BY event_day, event_hour
UNION ALL
SELECT 0, 'repeat', first_day, last_day, first_partition, last_partition, CASE WHEN MAX(row_count) > 2 THEN 1 ELSE 0 END, SUM(row_count), 0
FROM (
  SELECT MIN(event_day) AS first_day, MAX(event_day) AS last_day, COUNT(*) AS row_count,
    0 AS first_partition, 0 AS last_partition
  FROM (
    SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) AS key_hash, COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day, 0 AS partition_number
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
  ) AS keyed
  GROUP BY key_hash HAVING COUNT(*) > 1
) AS repeats
GROUP BY first_day, last_day, first_partition, last_partition

WITH -- The rows to compare. key_id stands for the key, and payload_id for the payload.
candidates AS (
  SELECT
    TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
    TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
    t.`loaded_at` AS arrival,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS event_time,
    t.`loaded_at` AS delivery_0,
    TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_1,
    IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL) AS moment,
    1 AS weight,
    IF(t.`loaded_at` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`loaded_at`, NULL) AS arrived,
    COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) AS event_day,
    1 AS in_range
  FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-08 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20704 AND 20704 AND NOT (COALESCE(COLLATE(t.`event_id`, ''), '') = '')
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
  FROM (SELECT event_day, weight, UNIX_MICROS(moment) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst
UNION ALL
SELECT 'arrivals', event_day, SUM(weight), MIN(micros), MAX(micros), ''
FROM (
  SELECT event_day, weight, micros, FLOOR(micros / 300000000) AS burst
  FROM (SELECT event_day, weight, UNIX_MICROS(arrived) AS micros FROM judged WHERE is_copy = 1) AS copies
) AS timed
GROUP BY event_day, burst

SELECT held.row_count, held.checksum,
  (SELECT COUNT(*) FROM (SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t) AS q
  LEFT JOIN (
    SELECT DISTINCT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id FROM `p`.`d`.`events` AS t
    WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t)
  ) AS present ON present.key_id = q.key_id
  WHERE present.key_id IS NULL) AS orphans,
  (SELECT COUNT(*) FROM (
    SELECT DISTINCT CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2)))) AS BIGNUMERIC) AS payload_digest FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t
  ) AS q LEFT JOIN (
    SELECT DISTINCT CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2)))) AS BIGNUMERIC) AS payload_digest FROM `p`.`d`.`events` AS t
    WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t)
  ) AS present ON present.payload_digest = q.payload_digest
  WHERE present.payload_digest IS NULL) AS unmatched
FROM (SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3)))) AS BIGNUMERIC)), 0) AS checksum FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t) AS held

-- ======== undo ========

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, UNIX_MICROS(IF(t.`done_at`

-- Days are numbered from 1970-01-01, and undated rows are on day -719163.

-- Check that the table is still the one that was inspected, and has nothing that a repair must refuse
ASSERT (
NOT EXISTS (
  SELECT 1 FROM `p`.`d`.INFORMATION_SCHEMA.COLUMNS
  WHERE table_name = 'events' AND is_system_defined = 'NO' AND column_name NOT IN ('event_id', 'event_timestamp', 'amount', 'loaded_at'))
) AS 'unreplay check table_unchanged failed: the table\'s definition has just changed: run dedupe plan again';

BEGIN TRANSACTION;

-- Check that nothing else has applied, undone or purged this plan meanwhile
ASSERT (
(SELECT COUNT(*) + 1 FROM `p`.`d`.`unreplay_log` WHERE plan_id = 'PLAN_ID') = 2
) AS 'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands';

-- Prove that the quarantine holds exactly the removed rows
ASSERT (
(SELECT row_count = 1 AND checksum = CAST('-5158874458663943960' AS BIGNUMERIC) FROM (
  SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3)))) AS BIGNUMERIC)), 0) AS checksum FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t
) AS found)
) AS 'unreplay check quarantine_intact failed: could not prove that the quarantine holds exactly the removed rows';

-- Check that every quarantined row's key is still in the table
ASSERT (
(SELECT COUNT(*) FROM (SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t) AS q
  LEFT JOIN (
    SELECT DISTINCT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id FROM `p`.`d`.`events` AS t
    WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t)
  ) AS present ON present.key_id = q.key_id
  WHERE present.key_id IS NULL) = 0
) AS 'unreplay check originals_present failed: some quarantined rows have keys that are no longer in the table, and undo would bring back what was deleted on purpose: dedupe purge drops the quarantine';

-- Check that every quarantined copy still has an equal row in the table
ASSERT (
(SELECT COUNT(*) FROM (
    SELECT DISTINCT CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2)))) AS BIGNUMERIC) AS payload_digest FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t
  ) AS q LEFT JOIN (
    SELECT DISTINCT CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2)))) AS BIGNUMERIC) AS payload_digest FROM `p`.`d`.`events` AS t
    WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704 AND FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) IN (SELECT FARM_FINGERPRINT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0))) FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t)
  ) AS present ON present.payload_digest = q.payload_digest
  WHERE present.payload_digest IS NULL) <= 0
) AS 'unreplay check originals_unchanged failed: rows that stayed have been changed or deleted since the repair, and undo would bring back their old values: if those were redacted, dedupe purge erases them from the quarantine too, and if not, copy the rows that you want from it by hand';

-- Measure the rows before
CREATE TEMP TABLE unreplay_before AS
SELECT (SELECT COUNT(*) FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash, CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
    CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
  FROM (
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
      TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704
  ) AS identified
) AS hashed;

-- Put the quarantined rows back
INSERT INTO `p`.`d`.`events` (`event_id`, `event_timestamp`, `amount`, `loaded_at`)
SELECT `event_id`, `event_timestamp`, `amount`, `loaded_at` FROM `p`.`d`.`unreplay_q_PLAN_ID`;

-- Measure the rows after
CREATE TEMP TABLE unreplay_after AS
SELECT (SELECT COUNT(*) FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-06-14 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-13 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20618 AND 20708) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash, CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
    CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
  FROM (
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
      TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
    FROM `p`.`d`.`events` AS t WHERE (t.`event_timestamp` >= TIMESTAMP '2026-09-07 00:00:00+00' AND t.`event_timestamp` < TIMESTAMP '2026-09-09 00:00:00+00') AND COALESCE(UNIX_DATE(DATE(IF(t.`event_timestamp` BETWEEN TIMESTAMP '0001-01-03 00:00:00+00' AND TIMESTAMP '9999-12-30 00:00:00+00', t.`event_timestamp`, NULL), 'UTC')), -719163) BETWEEN 20703 AND 20704
  ) AS identified
) AS hashed;

-- Measure the removed rows
CREATE TEMP TABLE unreplay_removed AS
SELECT (SELECT COUNT(*) FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t WHERE TRUE) AS rows_in_range,
  COUNT(*) AS row_count, COALESCE(SUM(row_hash), 0) AS row_sum
FROM (
  SELECT CAST(FARM_FINGERPRINT(CONCAT(key_id)) AS BIGNUMERIC) AS key_hash, CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id)) AS BIGNUMERIC) AS payload_hash,
    CAST(FARM_FINGERPRINT(CONCAT(key_id, payload_id, delivery_id)) AS BIGNUMERIC) AS row_hash
  FROM (
    SELECT TO_JSON_STRING(STRUCT(t.`event_id` AS c0)) AS key_id,
      TO_JSON_STRING(STRUCT(t.`event_timestamp` AS c0, t.`amount` AS c1)) AS payload_id,
      TO_JSON_STRING(STRUCT(t.`loaded_at` AS c0)) AS delivery_id
    FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t WHERE TRUE
  ) AS identified
) AS hashed;

-- Prove that the table holds the rows it had and the quarantined rows, and no others
ASSERT (
(SELECT a.rows_in_range - b.rows_in_range = 1
  AND a.row_count = b.row_count + q.row_count AND a.row_sum = b.row_sum + q.row_sum FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q)
) AS 'unreplay check rows_restored failed: could not prove that the table holds the rows it had and the quarantined rows, and no others';

-- Empty the quarantine
DELETE FROM `p`.`d`.`unreplay_q_PLAN_ID` WHERE TRUE;

-- Record it
INSERT INTO `p`.`d`.`unreplay_log` (format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema, quarantine_table, rows_before, rows_after)
SELECT 1, 'PLAN_ID', 2, 'undo', CURRENT_TIMESTAMP, 'ACTOR', 'events', 'd', 'unreplay_q_PLAN_ID',
  b.rows_in_range, a.rows_in_range FROM unreplay_before AS b, unreplay_after AS a, unreplay_removed AS q;

-- Tidy up
DROP TABLE unreplay_before;
DROP TABLE unreplay_after;
DROP TABLE unreplay_removed;

COMMIT TRANSACTION;

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, UNIX_MICROS(IF(t.`done_at`

-- ======== purge ========

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, UNIX_MICROS(IF(t.`done_at`

SELECT COUNT(*) AS row_count, COALESCE(SUM(CAST(FARM_FINGERPRINT(CONCAT(TO_JSON_STRING(STRUCT(t.`event_id` AS c0, t.`event_timestamp` AS c1, t.`amount` AS c2, t.`loaded_at` AS c3)))) AS BIGNUMERIC)), 0) AS checksum FROM `p`.`d`.`unreplay_q_PLAN_ID` AS t

-- Days are numbered from 1970-01-01, and undated rows are on day -719163.

BEGIN TRANSACTION;

-- Check that nothing else has applied, undone or purged this plan meanwhile
ASSERT (
(SELECT COUNT(*) + 1 FROM `p`.`d`.`unreplay_log` WHERE plan_id = 'PLAN_ID') = 3
) AS 'unreplay check state_unchanged failed: another run has applied, undone or purged this plan: dedupe validate shows where it stands';

-- Record it
INSERT INTO `p`.`d`.`unreplay_log` (format_version, plan_id, step, action, done_at, actor, table_name, quarantine_schema, quarantine_table, rows_before, rows_after)
SELECT 1, 'PLAN_ID', 3, 'purge', CURRENT_TIMESTAMP, 'ACTOR', 'events', 'd', 'unreplay_q_PLAN_ID',
  0, 0;

-- Empty the quarantine
DELETE FROM `p`.`d`.`unreplay_q_PLAN_ID` WHERE TRUE;

COMMIT TRANSACTION;

-- Drop it
ASSERT (NOT EXISTS (SELECT 1 FROM `p`.`d`.`unreplay_q_PLAN_ID`)) AS 'the quarantine was filled again meanwhile';
DROP TABLE `p`.`d`.`unreplay_q_PLAN_ID`;

-- As in apply: SELECT t.format_version, t.plan_id, t.step, t.action, UNIX_MICROS(IF(t.`done_at`

