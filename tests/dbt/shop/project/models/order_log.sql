{{ config(materialized='incremental', unique_key='order_id') }}

select
    order_id,
    {% if is_incremental() %}updated_at{% else %}placed_at::timestamp{% endif %} as seen_at
from {{ ref('stg_orders') }}
{% if is_incremental() %}
where updated_at > (select max(seen_at) from {{ this }})
{% endif %}
