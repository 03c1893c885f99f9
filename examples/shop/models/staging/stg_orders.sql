select
    id as order_id,
    customer_id,
    placed_on,
    status
from {{ ref('raw_orders') }}
