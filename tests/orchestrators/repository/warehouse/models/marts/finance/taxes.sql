select total * 0.2 as tax from {{ ref('revenue') }}
