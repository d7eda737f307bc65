version: 2

sources:
  - name: web
    schema: raw
    tables:
      - name: clicks
        config:
          loaded_at_field: received_at
          meta: {owner: Web}
        data_tests:
          - dbt_utils.unique_combination_of_columns:
              arguments: {combination_of_columns: [session_id, click_no]}

snapshots:
  - name: stock_history
    relation: ref('daily_stock')
    config:
      unique_key: [shop, sku]
      strategy: check
      check_cols: all
      snapshot_meta_column_names: {dbt_valid_from: since}
