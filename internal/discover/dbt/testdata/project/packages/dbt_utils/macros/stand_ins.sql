{% test unique_combination_of_columns(model, combination_of_columns, quote_columns=false) %}
select 1 from {{ model }} group by {{ combination_of_columns | join(', ') }} having count(*) > 1
{% endtest %}

{% macro generate_surrogate_key(columns) %}md5({{ columns | join(" || '-' || ") }}){% endmacro %}
