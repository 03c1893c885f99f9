from airflow.providers.common.sql.operators.sql import SQLExecuteQueryOperator


class Rebuild(SQLExecuteQueryOperator):
    TEMPLATE = "CREATE TABLE {schema}.{table} AS SELECT id, amount FROM raw.{table}"

    def __init__(self, table, schema="mart", **kwargs):
        kwargs.setdefault("task_id", f"rebuild_{table}")
        sql = self.TEMPLATE.format(schema=schema, table=table)
        super().__init__(sql=sql, conn_id="depot", **kwargs)
