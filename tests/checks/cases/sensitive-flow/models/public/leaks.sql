select
    lower(email) as lowered,  -- error: sensitive users.email reaches leaks.lowered with no sanitiser on the way
    struct(id, email) as wrapped,  -- error: leaks.wrapped
    contact,  -- error: leaks.contact
    contact.address as unwrapped,  -- error: leaks.unwrapped
    concat(to_hex(md5(email)), email) as half_hashed,  -- error: leaks.half_hashed
    sha1(email) as unnamed_hash,  -- error: leaks.unnamed_hash
    substr(phone, 1, 3) as area  -- error: sensitive users.phone
from {{ ref('people') }}
