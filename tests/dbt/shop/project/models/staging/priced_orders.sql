{{ config(materialized='ephemeral') }}

with rates as (select * from {{ ref('money', 'exchange') }})

select o.order_id, o.customer_id, o.channel, o.amount * rates.rate as dollars
from {{ ref('recent_orders') }} as o
join rates using (currency)
