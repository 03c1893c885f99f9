bundle:
  name: ingestion
include: [resources/*.yml]
variables:
  catalog: {default: sandbox}
  connection: {default: plant}
targets:
  test:
    variables: {catalog: testing}
  live:
    default: true
    variables: {catalog: raw}
