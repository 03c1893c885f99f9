create view by_product as
select sum(o.amount) as amount  -- error: SUM(amount) for amount in by_product is inflated: the join with items will repeat rows of orders
from orders o join items i on i.order_id = o.id;

create view from_the_many_side as
select sum(o.amount) as amount  -- error: the join with items
from items i join orders o on i.order_id = o.id;

create view several as
select
    o.customer_id,
    count(o.id) as orders,  -- error: COUNT(id) for orders
    avg(o.amount) as mean,  -- error: AVG(amount) for mean
    sum(case when o.status = 'paid' then 1 else 0 end) as paid,  -- error: for paid
    sum(i.quantity) as units,
    count(distinct o.id) as distinct_orders,
    max(o.amount) as largest
from orders o left join items i on i.order_id = o.id
group by o.customer_id;

create view order_lines as
select o.id as order_id, o.customer_id, o.amount, i.line, i.quantity
from orders o join items i on i.order_id = o.id;

create view renamed_lines as
with lines as (select * from order_lines)
select customer_id, amount * 1 as gross, quantity from lines;

create view two_models_later as
select
    customer_id,
    sum(gross) as amount,  -- error: SUM(gross) for amount in two_models_later
    sum(quantity) as units
from renamed_lines group by customer_id;

create view two_children as
select
    sum(p.paid) as paid,  -- error: SUM(paid)
    sum(i.quantity) as units,  -- error: SUM(quantity)
    count(*) as pairs  -- error: COUNT(*)
from orders o join items i on i.order_id = o.id join payments p on p.order_id = o.id;

create view grouped_too_finely as
with per_product as (select order_id, product, sum(quantity) as units from items group by 1, 2)
select sum(o.amount) as amount  -- error: the join with per_product
from orders o join per_product p on p.order_id = o.id;

create view ranked_but_not_filtered as
with ranked as (select order_id, row_number() over (partition by order_id order by body) as n from notes)
select sum(o.amount) as amount  -- error: the join with ranked
from orders o join ranked r on r.order_id = o.id;

create view over_a_window as
select o.id, sum(o.amount) over (partition by o.customer_id) as running  -- error: for running
from orders o join items i on i.order_id = o.id;

create view in_having as
select o.customer_id
from orders o join items i on i.order_id = o.id
group by 1
having sum(o.amount) > 10;  -- error: SUM(amount) for HAVING

create view unknown_key as
select sum(o.amount) as amount  -- warning: is not proved safe: no key keeps the join with notes
    , avg(o.amount) as mean
from orders o join notes n on n.order_id = o.id;

create view chosen_by_the_many_side as
select sum(case when i.quantity > 0 then o.amount end) as amount  -- warning: is not proved safe
from orders o join items i on i.order_id = o.id;

create view carried_running_window as
with firsts as (select order_id, max(body) over (partition by order_id order by body) as first_note from notes),
per_order as (select order_id, first_note, count(*) as n from firsts group by 1, 2)
select sum(o.amount) as total  -- warning: is not proved safe
from orders o join per_order p on p.order_id = o.id;

create view part_of_a_hashed_key as
with sales as (select md5(concat(order_id, product)) as sale_key, order_id, product from items),
latest as (select * from sales qualify row_number() over (partition by sale_key) = 1)
select sum(o.amount) as amount  -- warning: the join with latest
from orders o join latest l on l.order_id = o.id;

create view long_grouping as
with described as (select distinct order_id, product, quantity, price from items)
select sum(o.amount) as amount  -- warning: the join with described
from orders o join described d on d.order_id = o.id;

create view unnested as
select sum(o.amount) as amount  -- error: will repeat rows of orders
from orders o, unnest(string_split(o.status, 'a')) as parts(part);

create view grouped_with_a_lookup_of_no_known_key as
with noted as (select o.id, n.body from orders o join notes n on n.order_id = o.id group by 1, 2)
select sum(o.amount) as amount  -- warning: is not proved safe
from orders o join noted on noted.id = o.id;

create view grouped_with_a_lookup_of_many as
with bought as (select o.id, i.product from orders o join items i on i.order_id = o.id group by 1, 2)
select sum(o.amount) as amount  -- error: will repeat rows
from orders o join bought on bought.id = o.id;

create view grouped_with_a_lookup_for_some_rows as
with named as (
    select o.customer_id, c.name from orders o left join customers c on c.id = o.customer_id and o.amount > 10 group by 1, 2
)
select sum(o.amount) as amount  -- error: will repeat rows
from orders o join named on named.customer_id = o.customer_id;

create view last_value_so_far as
with summary as (select distinct order_id, last_value(body) over (partition by order_id order by body) as last from notes)
select sum(o.amount) as amount  -- warning: is not proved safe
from orders o join summary s on s.order_id = o.id;

create view finer_partitions as
with summary as (select distinct order_id, min(body) over (partition by order_id, body) as least from notes)
select sum(o.amount) as amount  -- warning: is not proved safe
from orders o join summary s on s.order_id = o.id;
