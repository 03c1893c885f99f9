with spending as (
    select
        customer_id,
        count(*) as orders,
        sum(revenue) as lifetime_value
    from {{ ref('orders') }}
    group by customer_id
)

select
    customer.customer_id,
    customer.email,
    customer.country,
    referrer.name as referrer,
    coalesce(spending.orders, 0) as orders,
    coalesce(spending.lifetime_value, 0) as lifetime_value
from {{ ref('stg_customers') }} as customer
left join {{ ref('stg_customers') }} as referrer on referrer.customer_id = customer.referred_by
left join spending on spending.customer_id = customer.customer_id
