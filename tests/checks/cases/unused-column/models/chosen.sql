select
    e.id
    {% if var('extra', none) %}, e.{{ var('extra') }}{% endif %}
    {% if var('named', true) %}
    , 'coupon' as kind
    {% endif %}
from {{ ref('extras') }} as e
join {{ ref('stg_orders') }} as o on o.id = e.id
