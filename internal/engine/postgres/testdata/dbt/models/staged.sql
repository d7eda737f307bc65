{{ config(materialized='view') }}
SELECT * FROM {{ source('app', 'events') }}
