name: dbt_utils
version: "1.0"
config-version: 2
