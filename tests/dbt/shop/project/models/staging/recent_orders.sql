{{ config(materialized='ephemeral') }}

select * from {{ ref('stg_orders') }}
where placed_at > date '{{ modules.datetime.date(2024, 1, 1) - modules.datetime.timedelta(days=1) }}'
