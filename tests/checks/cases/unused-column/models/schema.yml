models:
  - name: stg_orders
    columns:
      - name: tested
        data_tests: [not_null]

exposures:
  - name: chart
    type: dashboard
    owner: {name: Finance}
    depends_on: ["ref('charted')"]
