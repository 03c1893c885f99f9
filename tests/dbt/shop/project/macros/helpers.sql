{% macro mart_config() %}{{ config(schema='marts', tags=['mart']) }}{% endmacro %}

{% macro channel_names() %}
  {% set names = [] %}
  {% for name in var('channels') %}{% do names.append(name | lower) %}{% endfor %}
  {{ return(names) }}
{% endmacro %}
