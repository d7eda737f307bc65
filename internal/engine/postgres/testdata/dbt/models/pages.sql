{{ config(materialized='table') }}
SELECT * FROM {{ source('app', 'Page Counts') }}
