{% macro all_but(relation, unwanted) -%}
  {{ adapter.get_columns_in_relation(relation) | map(attribute='name') | reject('in', unwanted) | join(', ') or '*' }}
{%- endmacro %}
