select split(email, '@')[offset(1)] as domain from {{ ref('people') }}
