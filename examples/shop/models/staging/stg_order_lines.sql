select
    id as line_id,
    order_id,
    product,
    quantity,
    {{ from_cents('unit_price_cents') }} as unit_price,
    {{ from_cents('coalesce(discount_cents, 0)') }} as discount
from {{ ref('raw_order_lines') }}
