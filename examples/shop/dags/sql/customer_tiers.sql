create or replace table customer_tiers as
select
    customers.customer_id,
    case when lifetime_value >= {{ params.gold_from }} then 'gold' else 'standard' end as tier,
    coalesce(refunds.refunded, 0) as refunded
from customers
left join refunds on refunds.customer_id = customers.customer_id
where orders > 0;
