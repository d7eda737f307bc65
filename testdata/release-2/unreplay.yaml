# "unreplay audit" checks every table here, and "unreplay audit @NAME" one. A
# key is any flag, spelled with underscores. ${VAR} is read from the
# environment, and paths are from this file's folder.
# The key identifies an event, and the loader writes the delivery columns: a
# repair takes rows that differ only in those for one event, so check both.
version: 1

defaults:
  fail_on: error # or warning, or never

tables:
  - name: events
    source: lake/events
    # event_id is named as an id. Rows with one key differ in delivery, and are
    # otherwise equal. event_timestamp is the likeliest time of the event. By
    # their names, a loader writes loaded_at. With these, 12 rows have 5 keys, 4
    # copies and 1 conflict.
    key: [event_id]
    time_column: event_timestamp
    delivery_columns: [loaded_at, delivery]
    arrival_column: loaded_at

    # Audit only the latest days. A replay onto older ones is then missed.
    # last: 7d
    # Or audit the days that have received rows, however old. It needs BigQuery,
    # or an arrival column of times.
    # changed_since: 36h
    # To learn the cause, name the pipeline: also job, region and project.
    # subscription: my-subscription
    # Let a trickle of copies pass.
    # max_copy_rate: 0.1%
    # A known finding stays visible, and fails again if it grows or expires.
    # accept:
    #   - code: copies
    #     from: 2026-01-05
    #     to: 2026-01-06
    #     max: 1200
    #     reason: the repair is planned
    #     expires: 2026-02-01
