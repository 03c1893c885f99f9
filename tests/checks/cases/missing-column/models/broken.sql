with orders as (select * from {{ ref('stg_orders') }})

select
    order_id,
    discount,  -- error: stg_orders has no column discount
    o.id  -- error: stg_orders has no column id
from orders as o
where status = 'paid'  -- error: stg_orders has no column status
