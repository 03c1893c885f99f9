select * from {{ ref('audited') }} where not audited  -- inconclusive: the SQL of this test is not read
