-- depends_on: {{ ref('stg_orders') }}
select id from analytics.stg_orders
