depot:
  target: dev
  outputs:
    dev: {type: duckdb, path: depot.duckdb}
