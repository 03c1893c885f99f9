{{ config(enabled=var('extras', false)) }}
select in_a_disabled_model from {{ ref('off') }}
