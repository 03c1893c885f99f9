select o.order_id, amount * 2 as doubled, doubled + 1 as more, s.undocumented
from {{ ref('stg_orders') }} as o
join {{ source('shop', 'orders') }} as s on s.id = o.order_id
