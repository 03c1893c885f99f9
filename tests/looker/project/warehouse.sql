create table sales.orders (
    id int, customer_id int, amount numeric, tax numeric, status varchar, channel varchar,
    region varchar, placed_at timestamp, shipped_at timestamp, items array
);
create table sales.orders_archive (id int, amount numeric);
create table sales.people (id int, email varchar, country varchar, age int, is_staff boolean);
