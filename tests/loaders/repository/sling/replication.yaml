source: postgres://reader:hunter2-url@db.example.com/store
target: SNOWFLAKE

defaults:
  object: "{raw_schema}.{stream_schema}_{stream_table}"
  target_options: {column_casing: snake}

streams:
  sales.*:
  sales.drafts:
    disabled: true
  sales.buyers:
    select: [-card]
    where: country <> 'XX'
  sales.items:
    select: [itemId, cost as unit_cost]
  totals:
    object: raw.store.totals
    sql: |
      select s.day, sum(s.amount * r.rate) as total, md5('hunter2-pepper' || s.day) as tag
      from sales.receipts s join fx.rates r on r.day = s.day
      where {incremental_where_cond}
      group by s.day

env:
  raw_schema: raw.store
  DB_PASSWORD: hunter2-sling
