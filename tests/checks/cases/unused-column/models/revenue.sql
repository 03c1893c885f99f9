with orders as (select * from {{ ref('stg_orders') }})

select sum(amount) as revenue, 1 as read_from_outside
from orders
join {{ ref('increments') }} as customers on customers.name = orders.customer_id
where status = 'paid' and id > 0
{% if var('strict', false) %} and under_a_var {% endif %}
group by region
