select c.id from {{ ref('charted') }} as c join {{ ref('audited') }} as a on a.id = c.id
