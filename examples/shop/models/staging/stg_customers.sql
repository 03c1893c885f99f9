select
    id as customer_id,
    name,
    lower(email) as email,
    country,
    referred_by
from {{ ref('raw_customers') }}
