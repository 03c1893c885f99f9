create or replace table country_revenue as
select
    country,
    count(*) as customers,
    sum(lifetime_value) as revenue
from customers
where orders > 0
group by country;
