version: 1

defaults:
  ledger: ledger.json
  notify: ${RELEASE_WEBHOOK:-}
  notify_format: json
  owner: data platform
  delivery_columns: [delivery]
  arrival_column: loaded_at

tables:
  - name: lake
    source: lake/events
    max_age: 2d
    history: history.csv
    in_place: true
    quarantine_dir: kept
    plan_file: nightly.plan.json
  - name: compared
    source: lake/events/part-1.csv
    against: events.csv
    against_key: [event_id]
    against_time_column: event_timestamp
    grace: 1h
    missing_file: missing.csv
  - name: numbered
    source: events.csv
    where: event_id <> 'c'
    confidence: low
    sequence_column: delivery
    sequence_by: [state]
    owner: shop
  - name: headless
    source: headless.csv
    no_header: true
    quote: "'"
    escape: \
    null: [n/a]
    key: [c2]
    time_column: c3
    delivery_columns: [c1]
    arrival_column: c3
  - name: wrapped
    source: wrapped.json
    records: rows
