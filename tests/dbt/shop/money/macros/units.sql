{% macro in_units(column) %}{{ return(adapter.dispatch('in_units', 'money')(column)) }}{% endmacro %}
{% macro default__in_units(column) %}{{ column }} / 100{% endmacro %}
