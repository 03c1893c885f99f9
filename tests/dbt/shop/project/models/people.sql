select id, upper(full_name) as full_name, email from {{ ref('stg_customers') }}
