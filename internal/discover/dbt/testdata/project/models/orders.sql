{{ config(materialized='incremental', unique_key='order_id', alias='fct_orders') }}
select 1 as id
