with tidy as (select *, trim(lower(email)) as tidied from {{ ref('people') }})

select
    md5(email) as hashed,
    to_hex(sha256(tidied)) as hashed_later,
    upper(to_hex(email_hash)) as hashed_upstream,
    udf.mask(phone) as masked,
    struct(md5(email) as digest) as wrapped,
    contact.country as other_field,
    nickname
from tidy
where email like '%@example.com'
