create table dw.sales.orders (
    id int, customer_id int, product_id int, quantity int, price numeric, status text, note text,
    placed_on date
);
create table dw.sales.old_orders (id int, quantity int);
create table dw.sales.customers (id int, name text, country text, email text);
create table dw.sales.products (id int, title text, cost numeric);
create table dw.sales.targets (country text, q1 numeric, q2 numeric);
