version: 2
sources:
  - name: app
    tables:
      - name: orders
      - name: people
        config:
          meta:
            dagster:
              asset_key: [landing, people]
