with totals as (
    select
        order_id,
        sum(quantity) as items,
        sum(quantity * unit_price - discount) as revenue
    from {{ ref('stg_order_lines') }}
    group by order_id
)

select
    orders.order_id,
    orders.customer_id,
    orders.placed_on,
    totals.items,
    totals.revenue
from {{ ref('stg_orders') }} as orders
left join totals on totals.order_id = orders.order_id
where orders.status <> 'cancelled'
