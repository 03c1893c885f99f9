select
    id, email, phone, nickname, country,
    md5(email) as email_hash,
    struct(email as address, country as country) as contact
from {{ source('crm', 'users') }}
