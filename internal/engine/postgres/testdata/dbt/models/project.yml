sources:
  - name: app
    schema: public
    tables:
      - name: events
      - name: Page Counts
      - name: busy_days
      - name: others
models:
  - name: daily
    columns:
      # It fails, and must not keep the models after it from being built.
      - name: events
        data_tests:
          - accepted_values:
              arguments: {values: [-1], quote: false}
exposures:
  - name: board
    type: dashboard
    owner: {name: Finance team}
    depends_on: ["ref('total')"]
