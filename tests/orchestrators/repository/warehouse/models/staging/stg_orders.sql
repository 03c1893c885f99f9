select id, person_id, amount, currency from {{ source('app', 'orders') }}
