packages:
  - local: ../money
