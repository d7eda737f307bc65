version: 2

groups:
  - name: finance
    owner: {name: Finance team, email: finance@example.com}

models:
  - name: orders
    meta: {owner: "@ana"}
    columns:
      - name: invoice_no
        tests: [unique]
      - name: order_id
        tests: [unique]
      - name: customer_id
        tests:
          - not_null
          - unique: {config: {enabled: false}}
          - relationships: {to: "ref('customers')", field: customer_id}
  - name: order_lines
    config:
      meta: {owner: [ana, ben]}
    tests:
      - dbt_utils.unique_combination_of_columns: {combination_of_columns: [order_id, line_no]}
  - name: daily_stock
    config: {group: finance}
  - name: customers
    columns:
      - name: phone
        tests:
          - unique: {config: {where: "deleted_at is null"}}
      - name: email
        tests: [unique]
      - name: Customer No
        quote: true
        tests: [unique, not_null]
  - name: visits
    tests:
      - unique: {column_name: "site || '-' || visit_no"}
      - unique: {column_name: "concat(device, started_at)"}
      - unique: {column_name: "{{ dbt_utils.generate_surrogate_key(['cookie', 'page']) }}"}
      - unique: {column_name: "lower(url)"}
  - name: payments
    config:
      contract: {enforced: true}
    constraints:
      - {type: primary_key, columns: [provider, payment_no]}
    columns:
      - {name: provider, data_type: text, constraints: [{type: not_null}]}
      - {name: payment_no, data_type: int}
      - {name: receipt, data_type: text, constraints: [{type: unique}]}
  - name: steps
    columns:
      - {name: id, tests: [unique]}
  - name: retired
    columns:
      - {name: id, tests: [unique]}
  - name: prices
    latest_version: 2
    versions:
      - v: 1
        columns: [{name: sku, tests: [unique]}]
      - v: 2
        columns: [{name: price_id, tests: [unique]}]

seeds:
  - name: countries
    columns:
      - {name: code, tests: [unique]}

snapshots:
  - name: customers_history
    columns:
      - {name: dbt_scd_id, tests: [unique, not_null]}
      - name: customer_id
        tests:
          - unique: {where: "dbt_valid_to is null"}
