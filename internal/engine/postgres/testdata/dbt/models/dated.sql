{{ config(materialized='ephemeral') }}
SELECT *, CAST(event_timestamp AT TIME ZONE 'UTC' AS date) AS day FROM {{ ref('staged') }}
