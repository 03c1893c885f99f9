select anything from {{ ref('everything') }}
