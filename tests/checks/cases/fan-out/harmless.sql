create view to_one as
select c.country, sum(o.amount) as amount, count(*) as orders
from orders o join customers c on c.id = o.customer_id group by 1;

create view parent_first as
select c.country, sum(o.amount) as amount, count(o.id) as orders
from customers c left join orders o on c.id = o.customer_id group by 1;

create view summed_first as
with units as (select order_id, sum(quantity) as units from items group by 1)
select sum(o.amount) as amount, sum(u.units) as units
from orders o left join units u on u.order_id = o.id;

create view whole_key as
select sum(o.amount) as amount from orders o join items i on i.order_id = o.id and i.line = 1;

create view latest_only as
with ranked as (select order_id, row_number() over (partition by order_id order by body) as n from notes)
select sum(o.amount) as amount from orders o join ranked r on r.order_id = o.id and r.n = 1;

create view semi_join as
select sum(amount) as amount from orders o where exists (select 1 from items i where i.order_id = o.id);

create view made_distinct as
with lines as (select distinct o.id, o.amount from orders o join items i on i.order_id = o.id)
select sum(amount) as amount from lines;

create view of_both_sides as
select sum(o.amount * i.quantity) as weighted, count(*) as lines
from orders o join items i on i.order_id = o.id;

create view each_repeat_in_its_own_group as
select i.line, sum(o.amount) as with_that_line
from orders o join items i on i.order_id = o.id group by i.line;

create view grouped_with_a_name as
with spend as (
    select c.id, c.name, count(*) as n from customers c join orders o on o.customer_id = c.id group by c.id, c.name
)
select sum(o.amount) as amount from orders o join spend s on s.id = o.customer_id;

create view counted_by_a_lookup as
select sum(case when c.country = 'NO' then 1 else 0 end) as norwegian
from orders o join customers c on c.id = o.customer_id;

create view chosen_by_the_one_side as
select sum(case when o.status = 'paid' then i.quantity end) as units
from orders o join items i on i.order_id = o.id;

create view hashed_key as
with sales as (select md5(concat(order_id, product)) as sale_key, order_id, product from items),
latest as (select * from sales qualify row_number() over (partition by sale_key) = 1)
select sum(o.amount) as amount
from orders o join latest l on l.order_id = o.id and l.product = concat(left(o.status, 0), 'tea');

create view grouped_with_a_name_that_is_looked_up as
with spend as (
    select o.customer_id, c.name, count(*) as n from orders o left join customers c on c.id = o.customer_id group by 1, 2
)
select sum(o.amount) as amount from orders o join spend s on s.customer_id = o.customer_id;

create view one_value_for_each_partition as
with summary as (
    select distinct
        order_id,
        count(*) over (partition by order_id) as notes,
        first_value(body) over (partition by order_id order by body desc rows unbounded preceding) as latest,
        last_value(body) over (partition by order_id order by body rows between unbounded preceding and unbounded following) as last
    from notes
)
select sum(o.amount) as amount from orders o join summary s on s.order_id = o.id;

create view distinct_with_a_constant as
with limits as (
    select distinct order_id, 173 as ceiling, 'kg'::text as unit, current_date as seen from notes
)
select sum(o.amount) as amount from orders o join limits l on l.order_id = o.id;
