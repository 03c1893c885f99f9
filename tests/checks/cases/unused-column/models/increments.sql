{{ config(materialized='incremental', unique_key='row_key') }}
with final as (
    select
        id as row_key,
        name,
        key  -- warning: increments.key
    from raw_customers
)

select * from final
