{{ config(enabled=var('extras', false)) }}
select * from {{ ref('stg_orders') }} -- not coupon
