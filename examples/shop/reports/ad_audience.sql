create or replace view ad_audience as
select md5(email) as email_hash, country
from customers
where lifetime_value > 20;
