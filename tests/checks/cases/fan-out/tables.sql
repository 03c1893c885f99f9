create table customers (id int primary key, name text, country text);
create table orders (id int primary key, customer_id int, status text, amount int);
create table items (order_id int, line int, product text, quantity int, price int, primary key (order_id, line));
create table payments (id int primary key, order_id int, paid int);
-- Nothing is known of this one's key.
create table notes (order_id int, body text);
