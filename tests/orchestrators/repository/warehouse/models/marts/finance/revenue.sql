{{ config(tags=['nightly']) }}
select person_id, sum(euros) as total from {{ ref('sales') }} group by person_id
