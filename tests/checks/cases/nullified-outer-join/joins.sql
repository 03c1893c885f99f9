create view filtered as
select c.id from customers c
left join orders o on o.customer_id = c.id
where o.status = 'paid';  -- error: the WHERE that tests status drops every row that the LEFT JOIN keeps without a match in orders

create view not_equal as
select c.id from customers c left join orders o on o.customer_id = c.id
where c.id > 0 and lower(o.status) <> 'void' and o.amount > 0;  -- error: in not_equal

create view mirrored as
select c.id from orders o right join customers c on o.customer_id = c.id
where o.status in ('paid', 'sent');  -- error: RIGHT JOIN

create view inner_after as
select c.id from customers c
left join orders o on o.customer_id = c.id
join shops s on s.id = o.shop_id;  -- error: the JOIN ON that tests shop_id

create view in_the_next_step as
with joined as (select c.id, o.status from customers c left join orders o on o.customer_id = c.id)
select id from joined where status = 'paid';  -- warning: a later WHERE

-- Near misses.
create view in_the_on as
select c.id from customers c left join orders o on o.customer_id = c.id and o.status = 'paid';

create view anti_join as
select c.id from customers c left join orders o on o.customer_id = c.id where o.id is null;

create view or_null as
select c.id from customers c left join orders o on o.customer_id = c.id
where o.status = 'paid' or o.status is null;

create view defaulted as
select c.id from customers c left join orders o on o.customer_id = c.id
where coalesce(o.status, 'paid') = 'paid';

create view kept_side as
select c.id from customers c left join orders o on o.customer_id = c.id where c.country = 'NO';

create view left_after as
select c.id from customers c
left join orders o on o.customer_id = c.id left join shops s on s.id = o.shop_id;

create view split_in_two as
with joined as (select c.id, o.status from customers c left join orders o on o.customer_id = c.id)
select id from joined where status = 'paid' union all select id from joined where status is null;

create view counted_first as
with joined as (
    select c.id, o.status, count(*) over () as everyone from customers c left join orders o on o.customer_id = c.id
)
select id, everyone from joined where status = 'paid';
