{{ config(materialized='incremental') }}
-- A CTE may have a model's name.
with hard_coded as (select id from {{ ref('stg_orders') }})

select id from hard_coded
where id not in (select id from {{ this }})
and exists (select 1 from information_schema.tables)
and id in (select id from read_csv('ids.csv'))
