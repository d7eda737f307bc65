{{ config(materialized='incremental', unique_key='day, sku', schema='marts') }}
select 1 as id
