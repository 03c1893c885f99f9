{{ config(alias='sales') }}

select
    id as order_id,
    customer_id,
    channel,
    currency,
    {{ money.in_units(var('amount_column')) }} as amount,
    placed_at,
    updated_at
from {{ ref('orders') }}
