version: 2

sources:
  - name: app
    schema: raw
    loaded_at_field: _loaded_at
    meta: {owner: Platform}
    tables:
      - name: events
        identifier: App_Events
        columns:
          - {name: event_id, tests: [unique]}
      - name: customers
        loaded_at_field: "cast(synced_at as timestamp)"
        meta: {owner: {email: crm@example.com}}
        tests:
          - dbt_utils.unique_combination_of_columns: {combination_of_columns: [Tenant Id, id], quote_columns: true}
      - name: readings
        loaded_at_field: "coalesce(updated_at, created_at)"
        tests:
          - dbt_expectations.expect_compound_columns_to_be_unique:
              column_list: [sensor, read_at]
              row_condition: "kind = 'a' or kind = 'b'"
              config: {where: "sensor > 0"}
        columns:
          - {name: reading_id, tests: [dbt_expectations.expect_column_values_to_be_unique]}
  # The table of a seed, declared again.
  - name: reference
    schema: analytics
    tables:
      - name: countries
        loaded_at_field: "seeded_at::timestamp"
        columns:
          - {name: name, tests: [unique]}
  # One schema and name in two databases.
  - {name: eu, database: eu, schema: billing, tables: [{name: invoices}]}
  - {name: us, database: us, schema: billing, tables: [{name: invoices}]}
