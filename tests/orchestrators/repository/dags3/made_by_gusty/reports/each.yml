operator: airflow.providers.standard.operators.empty.EmptyOperator
multi_task_spec:
  daily: {}
  weekly: {dependencies: [daily]}
