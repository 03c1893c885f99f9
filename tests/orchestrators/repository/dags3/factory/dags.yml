default:
  default_args: {start_date: 2024-01-01}

by_mapping:
  schedule: "@daily"
  task_groups:
    outer: {dependencies: [start]}
    inner: {parent_group_name: outer}
  tasks:
    start:
      operator: airflow.providers.standard.operators.empty.EmptyOperator
    copy:
      operator: airflow.providers.common.sql.operators.sql.SQLExecuteQueryOperator
      task_group_name: inner
      conn_id: depot
      sql: CREATE TABLE copied AS SELECT id FROM original
      outlets: ["s3://depot/copied"]
    end:
      operator: airflow.providers.standard.operators.bash.BashOperator
      bash_command: "true"
      dependencies: [copy]

by_list:
  schedule: ["s3://depot/copied"]
  tasks:
    - task_id: regions
      decorator: airflow.sdk.task
      python_callable: factory.names.regions
    - task_id: greet
      decorator: airflow.sdk.task
      python_callable: factory.names.greet
      expand: {region: +regions}
