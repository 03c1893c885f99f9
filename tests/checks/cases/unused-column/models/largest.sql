select amount from {{ ref('stg_orders') }} order by sorted_by limit 10
