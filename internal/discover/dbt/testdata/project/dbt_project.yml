name: shop
version: "1.0"
config-version: 2
profile: shop
# The folder "recent" holds what dbt 1.5 cannot parse.
model-paths: [models, "{{ env_var('DBT_MORE_MODELS', 'none') }}"]
