{{ config(materialized='incremental') }}
SELECT day, count(*) AS events FROM {{ ref('dated') }}
{% if is_incremental() %} WHERE day > (SELECT max(day) FROM {{ this }}) {% endif %}
GROUP BY day
