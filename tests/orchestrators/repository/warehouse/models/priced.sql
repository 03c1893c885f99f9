{{ config(materialized='ephemeral') }}
select o.id, o.person_id, o.amount * r.rate as euros
from {{ ref('stg_orders') }} as o
join {{ ref('rates') }} as r on r.code = o.currency
