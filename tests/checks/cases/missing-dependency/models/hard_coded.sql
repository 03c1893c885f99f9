select a.id
from analytics.stg_orders as a  -- error: hard_coded reads stg_orders by a hard-coded name; use ref()
join shop.orders as b on b.id = a.id  -- error: use source()
join finance.rates as c on c.id = a.id  -- warning: declare it as a source
