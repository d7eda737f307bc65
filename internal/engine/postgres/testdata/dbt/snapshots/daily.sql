{% snapshot daily_history %}
{{ config(unique_key='day', strategy='check', check_cols='all') }}
SELECT * FROM {{ ref('daily') }}
{% endsnapshot %}
