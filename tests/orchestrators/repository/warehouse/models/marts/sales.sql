{{ config(tags=['nightly']) }}
select id, person_id, euros from {{ ref('priced') }}
