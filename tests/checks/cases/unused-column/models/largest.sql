with orders as (select * from {{ ref('stg_orders') }}),

narrowed as (
    select
        amount,
        dropped_later,
        sorted_by
    from orders
)

select amount from narrowed order by sorted_by limit 10
