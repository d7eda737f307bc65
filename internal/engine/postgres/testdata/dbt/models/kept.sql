{{ config(materialized='incremental', full_refresh=false) }}
SELECT * FROM {{ source('app', 'events') }} {% if is_incremental() %} WHERE false {% endif %}
