select older.full_name as was, newer.full_name as now_called
from {{ ref('people', v=1) }} as older
join {{ ref('old_name_for_people') }} as newer on newer.id = older.id
