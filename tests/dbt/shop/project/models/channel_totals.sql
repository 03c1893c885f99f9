{{ mart_config() }}

select
    customer_id,
    {%- for channel in channel_names() %}
    sum(case when channel = '{{ channel }}' then dollars end) as {{ modules.re.sub('[^a-z]', '_', channel) }}_dollars
    {{- ',' if not loop.last }}
    {%- endfor %}
from {{ ref('priced_orders') }}
group by 1
