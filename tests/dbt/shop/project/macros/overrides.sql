{% macro generate_schema_name(custom_schema_name, node) -%}
  {{ (custom_schema_name ~ '_zone') if custom_schema_name else target.schema }}
{%- endmacro %}

{% macro ref(first, second=none) %}
  {% set names = [first, second] if second else [first | replace('old_name_for_', '')] %}
  {{ return(builtins.ref(*names, **kwargs)) }}
{% endmacro %}

{% macro duckdb__in_units(column) %}({{ column }} - 0 * net) / 100{% endmacro %}
