{{ config(materialized='table') }}
SELECT count(*) AS days FROM {{ source('app', 'busy_days') }}
