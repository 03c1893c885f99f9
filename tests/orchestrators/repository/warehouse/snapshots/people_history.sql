{% snapshot people_history %}
{{ config(unique_key='id', strategy='check', check_cols='all') }}
select id, name from {{ ref('stg_people') }}
{% endsnapshot %}
