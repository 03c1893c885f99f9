models:
  - name: stg_orders
    description: One row for each order.
    columns:
      - name: order_id
        description: '{{ doc("order_id") }}'
        tests: [unique, not_null]
      - name: customer_id
        data_tests:
          - relationships:
              arguments: {to: "ref('stg_customers')", field: id}
  - name: people
    latest_version: 2
    config:
      contract: {enforced: true}
    columns:
      - name: id
        data_type: integer
        constraints: [{type: primary_key}]
      - {name: full_name, data_type: varchar}
      - {name: email, data_type: varchar}
    versions:
      - v: 1
        columns: [{include: all, exclude: [email]}]
      - v: 2

exposures:
  - name: weekly_sales
    type: dashboard
    owner: {name: Sales team}
    depends_on: ["ref('channel_totals')", "source('crm', 'customers')"]
