select id, shown from raw_orders
