select id, name from {{ source('app', 'people') }}
