select
    customer_id,
    {{ from_cents('sum(refund_cents)') }} as refunded
from {{ source('helpdesk', 'tickets') }}
group by customer_id
