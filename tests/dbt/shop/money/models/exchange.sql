select currency, {{ var('rate_column') }} as rate from {{ ref('rates') }}
