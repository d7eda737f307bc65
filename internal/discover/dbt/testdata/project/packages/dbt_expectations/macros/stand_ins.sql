{% test expect_compound_columns_to_be_unique(model, column_list, quote_columns=false, row_condition=none) %}
select 1 from {{ model }} where {{ row_condition or 'true' }} group by {{ column_list | join(', ') }} having count(*) > 1
{% endtest %}

{% test expect_column_values_to_be_unique(model, column_name, row_condition=none) %}
select 1 from {{ model }} where {{ row_condition or 'true' }} group by {{ column_name }} having count(*) > 1
{% endtest %}
