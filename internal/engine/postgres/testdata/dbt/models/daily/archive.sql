{{ config(materialized='incremental') }}
-- It does not read the events. To dbt, the name daily also means this folder.
SELECT * FROM {{ source('app', 'others') }}
