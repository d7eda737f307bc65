{{ config(materialized='incremental', unique_key=['line_no', 'order_id']) }}
select 1 as id
