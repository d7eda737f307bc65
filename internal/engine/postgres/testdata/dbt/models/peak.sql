{{ config(materialized='materialized_view') }}
SELECT max(events) AS events FROM {{ ref('daily') }}
