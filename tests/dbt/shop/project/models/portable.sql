select
    {{ dbt.hash(dbt.concat(['full_name', "'-'", 'email'])) }} as fingerprint,
    {{ dbt.dateadd('day', 'id', 'joined_on') }} as due_on,
    {{ dbt.datediff('joined_on', dbt.current_timestamp(), 'month') }} as months,
    {{ dbt.date_trunc('month', 'joined_on') }} as cohort,
    {{ dbt.last_day('joined_on', 'month') }} as cohort_end,
    {{ dbt.split_part('email', "'@'", 2) }} as domain,
    {{ dbt.safe_cast('id', dbt.type_string()) }} as code,
    {{ dbt.position("'@'", 'email') }} as at_sign,
    {{ dbt.right(dbt.replace('full_name', "' '", "''"), dbt.length('email')) }} as tail,
    {{ dbt.listagg('email', "','", 'order by id') }} as emails,
    {{ dbt.bool_or('id > 1') }} as is_late
from {{ ref('stg_customers') }}
group by all
