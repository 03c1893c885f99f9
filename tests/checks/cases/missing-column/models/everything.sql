select * from {{ source('shop', 'customers') }}  -- inconclusive: whose columns
