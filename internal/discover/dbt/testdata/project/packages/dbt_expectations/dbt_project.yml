name: dbt_expectations
version: "1.0"
config-version: 2
