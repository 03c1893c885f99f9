-- depends_on: {{ ref('stg_customers') }} {{ ref('stg_orders') }}
select
{% if execute %}
  {% for node in graph.nodes.values() | sort(attribute='name') if node.name.startswith('stg_') %}
    (select max({{ 'id' if 'customers' in node.name else 'order_id' }}) from {{ ref(node.name) }}) as {{ node.alias }},
  {% endfor %}
{% endif %}
    '{{ model.name }} {{ config.get("materialized") }} {{ this.schema }}' as about
