{% snapshot order_history %}
{{ config(schema='history', strategy='timestamp', unique_key='order_id', updated_at='updated_at') }}
select order_id, amount, updated_at from {{ ref('stg_orders') }}
{% endsnapshot %}
