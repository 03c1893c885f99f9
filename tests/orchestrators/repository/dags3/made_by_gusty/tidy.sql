---
operator: airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator
conn_id: depot
dependencies: [fetch]
external_dependencies:
  - producer: make
---
CREATE TABLE tidy AS
SELECT lower(name) AS name FROM fetched
