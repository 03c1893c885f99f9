select id, audited from raw_orders
