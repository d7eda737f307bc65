CREATE TABLE `shop`.`sales`.`events` (
  delivery INT64, event_id STRING, event_timestamp TIMESTAMP, state STRING, loaded_at TIMESTAMP, ratio FLOAT64, price NUMERIC,
  doc JSON, flag BOOL, raw BYTES, tags ARRAY<STRING>, place STRUCT<city STRING, lat FLOAT64>
) PARTITION BY DATE(event_timestamp)
