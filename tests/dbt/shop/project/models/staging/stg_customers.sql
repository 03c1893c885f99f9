select {{ all_but(source('crm', 'customers'), ['is_test']) }}
from {{ source('crm', 'customers') }}
{% if target.name == 'dev' %}
where not is_test
{% endif %}
