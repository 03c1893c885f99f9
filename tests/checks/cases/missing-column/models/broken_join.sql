with narrow as (select order_id from {{ ref('stg_orders') }})

select
    narrow.amount,  -- error: amount is not a column of narrow
    country  -- error: has no column country
from narrow cross join {{ ref('stg_customers') }}
