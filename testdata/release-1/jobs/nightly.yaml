version: 1

defaults:
  fail_on: warning
  tz: ${RELEASE_ZONE:-Europe/Berlin}
  quiet: true
  format: json
  save: nightly.json
  timeout: 10m
  memory_limit: 512MiB
  max_bytes_billed: 1GiB
  delivery_columns: [delivery]
  arrival_column: loaded_at
  accept:
    - {code: keyless_rows, max: 2, reason: the old app sends no id}

tables:
  - name: table
    source: ../${RELEASE_DATABASE}.duckdb
    table: main.events
    key: [event_id]
    time_column: event_timestamp
    measure:
      - price
    by: state
    samples: 2
    allowed_lateness: 2h
    retention: 7d
    history: ../history.csv
    quarantine_table: set_aside
    plan_file: table.plan.json
    accept:
      - code: copies
        from: 2026-09-07
        to: 2026-09-09
        max: 4
        reason: the repair is planned
        expires: 2026-10-01
  - &text
    name: text
    source: ../events.csv
    key: event_id
    delimiter: ","
    encoding: utf-8
    time_format: iso
    from: 2026-09-07
    to: 2026-09-09
    max_copy_rate: 50%
    cleaned_file: cleaned.csv
  - <<: *text
    name: strict
    max_copy_rate: 0.001
  - name: recent
    source: ../*.parquet
    last: 3d
    expected_daily_rows: 4
    fail_on: never
  - name: changed
    source: ../events.jsonl
    changed_since: 2026-09-09T00:00:00Z
    conflicts: keep-last
