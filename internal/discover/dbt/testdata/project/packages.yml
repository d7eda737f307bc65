packages:
  - local: packages/dbt_utils
  - local: packages/dbt_expectations
