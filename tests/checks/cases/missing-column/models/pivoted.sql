with totals as (
    select order_id,
    {{ dbt_utils.pivot('amount', dbt_utils.get_column_values(ref('stg_orders'), 'amount'), prefix='at_') }}  -- inconclusive: queries the warehouse
    from {{ ref('stg_orders') }} group by order_id
)

select order_id, totals.at_5 from totals
