sources:
  - name: shop
    tables:
      - name: orders
      - name: customers

models:
  - name: stg_orders
    columns:
      - name: order_id
        data_tests: [unique]
      - name: renamed_away
        data_tests: [not_null]  # error: stg_orders has no column renamed_away, which is tested here
