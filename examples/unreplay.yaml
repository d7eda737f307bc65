# The tables that a plain `unreplay audit` checks. Any flag can be a key, spelled with underscores.
version: 1

defaults:
  # Only the days that have received rows, however old they are, as a replay lands on old days.
  changed_since: 36h
  # It keeps findings until they are resolved, and makes up for a night that was missed. Keep it between runs.
  ledger: unreplay-ledger.json
  # A chat's webhook, which is a secret. It is told only what is new.
  notify: ${UNREPLAY_WEBHOOK:-}
  owner: Data platform

tables:
  - name: user_interactions
    source: bq://${GCP_PROJECT}.events.user_interactions
    # The history of these two says why copies came.
    subscription: user-events-sub
    job: user-interactions-streaming
    region: us-central1

  - name: orders
    source: bq://${GCP_PROJECT}.sales.orders
    key: order_id
    time_column: created_at
    arrival_column: loaded_at
    # An error, and not just a warning, if its newest row is older than this.
    max_age: 6h
