{% snapshot customers_history %}
{{ config(target_schema='history', unique_key='customer_id', strategy='timestamp', updated_at='updated_at') }}
select * from {{ ref('customers') }}
{% endsnapshot %}
