{{ config(tags=['nightly'], meta={'owner': 'crm'}) }}
select id, name from {{ ref('stg_people') }}
