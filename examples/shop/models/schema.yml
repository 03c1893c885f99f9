models:
  - name: stg_customers
    columns:
      - name: customer_id
        data_tests: [unique]

  - name: stg_orders
    columns:
      - name: order_id
        data_tests: [unique]

  - name: orders
    description: Orders that were not cancelled.
    columns:
      - name: order_id
        data_tests: [unique]
      - name: revenue
        description: What the order brought in, after discounts.
        data_tests: [not_null]

  - name: customers
    description: Customers, with what they have spent.
    columns:
      - name: customer_id
        data_tests: [unique]
      - name: email
        config:
          tags: [pii]

exposures:
  - name: sales_overview
    type: dashboard
    owner:
      name: Finance
    depends_on:
      - ref('orders')
