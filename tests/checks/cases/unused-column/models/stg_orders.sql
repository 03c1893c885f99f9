select
    id,
    customer_id,
    status,
    region,
    amount,
    coupon,  -- warning: stg_orders.coupon is never used
    dropped_later,  -- warning: stg_orders.dropped_later is never used: a reader selects it, and then drops it
    tested,
    under_a_var,
    in_a_disabled_model,
    sorted_by
from raw_orders
