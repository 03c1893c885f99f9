version: 2
models:
  - name: sales
    columns:
      - name: person_id
        data_tests:
          - relationships:
              arguments: {to: "ref('buyers')", field: id}
  - name: revenue
    columns:
      - name: person_id
        data_tests: [unique]
exposures:
  - name: board
    type: dashboard
    owner: {name: Finance}
    depends_on: ["ref('revenue')"]
