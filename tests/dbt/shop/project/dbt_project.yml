name: shop
profile: shop
macro-paths: [macros, ../shared_macros]
flags:
  send_anonymous_usage_stats: false

dispatch:
  - macro_namespace: money
    search_order: [shop, money]

vars:
  amount_column: gross
  channels: [web, store]
  money:
    rate_column: sell_rate

models:
  shop:
    +materialized: table
    +tags: [shop]
    staging:
      +schema: staging
      +materialized: view
      +meta: {reviewed: true}
    retired:
      +enabled: "{{ var('keep_retired', false) | as_bool }}"
  money:
    +schema: finance
