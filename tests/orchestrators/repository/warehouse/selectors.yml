selectors:
  - name: short
    definition: "tag:money"
  - name: upstream_of_money
    definition:
      method: tag
      value: money
      parents: true
      parents_depth: 1
  - name: nested
    definition:
      union:
        - intersection:
            - tag: nightly
            - method: path
              value: models/marts/finance
        - method: fqn
          value: stg_people
          children: true
        - exclude:
            - method: resource_type
              value: snapshot
  - name: excluded_twice
    definition:
      method: fqn
      value: "*"
      exclude:
        - method: tag
          value: nightly
          exclude: [sales]
  - name: borrowed
    definition:
      intersection:
        - method: selector
          value: nested
        - config.materialized:table
