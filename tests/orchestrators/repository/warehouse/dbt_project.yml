name: depot
profile: depot

models:
  depot:
    staging:
      +tags: [hourly]
    marts:
      +materialized: table
      finance:
        +schema: finance
        +tags: [money]
