create or replace table customer_tiers as
select
    customer_id,
    case when lifetime_value >= {{ params.gold_from }} then 'gold' else 'standard' end as tier
from customers
where orders > 0;
