{{ config(materialized='view') }}
SELECT sum(events) AS events FROM {{ ref('daily') }}
