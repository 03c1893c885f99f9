CREATE TABLE raw.users (id INT PRIMARY KEY, email TEXT, country TEXT);
CREATE TABLE raw.orders (id INT PRIMARY KEY, user_id INT, amount INT);
