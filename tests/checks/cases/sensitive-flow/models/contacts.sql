select id, email, email_hash from {{ ref('people') }}
