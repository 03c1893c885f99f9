operator: airflow.providers.standard.operators.empty.EmptyOperator
