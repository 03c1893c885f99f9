{% macro from_cents(column) -%}
{{ column }} / 100
{%- endmacro %}
