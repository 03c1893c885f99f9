"""What an operator from outside the repository does with its arguments."""

import re
from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

from ...facts import Cause
from ...python import formatting
from ...python.text import is_known_text
from ...python.values import flattened, options, unwrapped
from .. import causes, sql_text
from ..clients import bigquery, connections, shell
from ..clients.connections import Connection
from ..survey import Survey
from . import cosmos
from .graph import Dag, Task

_SQL_ARGUMENT = re.compile(
    r"(?:^|_)(?:sql|bql|hql|query|queries|statements?)(?:_|$)|^(?:pre|post)operator$"
)
TEMPLATE_FILES = (".sql", ".hql", ".bql", ".sh", ".bash")
_DESTINATIONS = (
    "destination_dataset_table",
    "destination_project_dataset_table",
    "destination_table",
)
_SOURCES = ("source_project_dataset_table", "source_project_dataset_tables")
_JOB_FILES = {"application", "notebook_path", "python_file", "main_python_file_uri", "input_nb"}
_LOADS = re.compile(r"To(?:Snowflake|Redshift|Sql|MySql|Postgres|MsSql|Oracle|Trino|Hive)")
_NOT_RUN = {"params", "default_args", "dag", "task_group", "doc", "doc_md", "env_vars"}


@dataclass
class Operator:
    _survey: Survey
    _task: Task
    _arguments: dict[str, Any]
    # Gives the first of some arguments, rendered.
    _get: Callable[..., Any]
    # Gives what rendering has lost since it was last asked.
    _doubts: Callable[[], list[tuple[Cause, str]]]

    def record(self, with_sql: bool) -> None:
        cosmos.run_operator(self._survey, self._task.operator, self._get)
        self._tables()
        if with_sql:
            self.record_sql()
        self._commands()
        if re.search("Spark|Databricks|Dataproc|Papermill", self._task.operator):
            self._jobs()
        self._other_dags()
        self._syncs()

    def _database(self) -> tuple[str, Connection]:
        """Return the dialect of the operator's SQL, and where that runs."""
        arguments = self._arguments
        source, *targets = re.split(r"To(?=[A-Z])", self._task.operator.rpartition(".")[2])
        dialect = connections.dialect_of(source)
        own = {key: value for key, value in arguments.items() if key not in self._task.inherited}
        id = connections.id_in(own, dialect)
        dialect = dialect or connections.dialect_of(
            " ".join(key for key in own if key.endswith("conn_id"))
        )
        id = id or connections.id_in(arguments, dialect)
        if dialect == "bigquery":
            return dialect, connections.connection_with(id, {"database": self._get("project_id")})
        # To a transfer, or to a subclass that keeps it, `schema` may be that of a table.
        if targets or self._task.cls:
            return dialect, Connection(id)
        keys = {"catalog", "database", "schema"}
        keys &= self._task.arguments.keys() if self._task.instance else keys
        inside = {key: self._get(key) for key in keys}
        if source == "SQLExecuteQueryOperator":
            inside.pop(
                "schema", None
            )  # It has no such argument, and takes none from `default_args`.
        for_hook = self._get("hook_params")
        inside = {key: value for key, value in inside.items() if value is not None}
        inside = (for_hook if isinstance(for_hook, dict) else {}) | inside
        return dialect, connections.connection_with(id, inside)

    def record_sql(self) -> None:
        survey, arguments = self._survey, self._arguments
        dialect, connection = self._database()
        destination = self._get(*_DESTINATIONS)
        replaces = dialect == "bigquery" and arguments.get("write_disposition") != "WRITE_APPEND"
        head = bigquery.head_for(destination, replaces, "`" * (dialect == "bigquery"))
        for key in [key for key in arguments if _SQL_ARGUMENT.search(key)]:
            written = [v for v in flattened(arguments[key]) if isinstance(v, str)]
            if key == "sql" or any(
                sql_text.is_sql(v) or v.endswith(TEMPLATE_FILES) for v in written
            ):
                value = self._get(key, files=True)
                survey.sql(
                    value,
                    dialect,
                    connection,
                    head=head,
                    place=self._task.place,
                    doubts=self._doubts(),
                )
        if "BigQuery" in self._task.operator and "configuration" in arguments:
            for job in options(self._get("configuration", files=True)):
                job = job if isinstance(job, dict) else {"query": job}
                bigquery.record_job(
                    survey, job, connection, place=self._task.place, doubts=self._doubts()
                )
        if dialect == "bigquery":
            self._bigquery_view(connection)
        sources = [s for s in flattened(self._get(*_SOURCES)) if isinstance(s, str)]
        bigquery.copy(survey, sources, destination, replaces, connection, place=self._task.place)

    def _bigquery_view(self, connection: Connection) -> None:
        resource = self._get("table_resource", files=True)
        resource = resource if isinstance(resource, dict) else {}
        stated = resource.get("tableReference")
        parts = [
            stated.get(f"{part}Id") if isinstance(stated, dict) else self._get(f"{part}_id")
            for part in ("project", "dataset", "table")
        ]
        name = bigquery.table_name(self._survey, *parts)
        for kind, key, argument in (
            ("VIEW", "view", "view"),
            ("MATERIALIZED VIEW", "materializedView", "materialized_view"),
        ):
            view = resource.get(key) or self._get(argument, files=True)
            if isinstance(view, dict) and "query" in view:
                head, place = f"CREATE {kind} `{name}` AS ", self._task.place
                self._survey.sql(
                    view["query"],
                    "bigquery",
                    connection,
                    head=head,
                    place=place,
                    doubts=self._doubts(),
                )

    def _tables(self) -> None:
        survey, kind = self._survey, self._task.operator.rpartition(".")[2]
        survey.names("writes", self._get(*_DESTINATIONS))
        if not any(name in self._arguments for name in _DESTINATIONS):
            for source in flattened(self._get(*_SOURCES)):
                survey.names("reads", source)
        is_load = _LOADS.search(kind)
        if is_load or "Check" in kind or kind.startswith("RedshiftTo"):
            parts = [self._get("schema"), self._get("table", "table_name")]
            if isinstance(parts[1], str):
                name = ".".join(part for part in parts if isinstance(part, str))
                survey.names("writes" if is_load else "reads", name)

    def _commands(self) -> None:
        survey, arguments = self._survey, self._arguments
        if {"bash_command", "command", "cmds", "arguments", "steps_override"} & arguments.keys():
            folder, variables = self._get("cwd", "working_dir"), self._get("env", "env_vars")
            words = flattened([self._get("cmds"), self._get("arguments")])
            is_bare = words and "cmds" not in arguments and "dbt" in str(arguments.get("image"))
            words = ["dbt"] * bool(is_bare and words[0] != "dbt") + words
            for command in (
                self._get("bash_command", "command", files=True),
                words[0] if len(words) == 1 else words,
                *flattened(self._get("steps_override")),
            ):
                shell.run(survey, command, folder, variables)
        elif "DbtCloudRunJob" in self._task.operator:
            survey.gap(causes.UNKNOWN_SELECTION, "the steps of a dbt Cloud job are not known")

    def _jobs(self) -> None:
        survey = self._survey
        pending = [(key, self._get(key)) for key in self._arguments if key not in _NOT_RUN]
        while pending:
            self._survey.ev.spend()
            key, value = pending.pop()
            if key in _JOB_FILES and not str(value).endswith(".jar"):
                shell.launch(survey, value)
            pending += [p for v in flattened(value) if isinstance(v, dict) for p in v.items()]

    def _other_dags(self) -> None:
        survey = self._survey
        name = survey.tasks[0] if survey.tasks else ""
        if isinstance(inner := unwrapped(self._arguments.get("subdag")), Dag):
            survey.add("triggers", name, inner.id)
        for key, relation in (("trigger_dag_id", "triggers"), ("external_dag_id", "senses")):
            for dag in flattened(self._get(key)) if "Marker" not in self._task.operator else ():
                if not is_known_text(dag):
                    survey.gap(causes.UNKNOWN_TASKS, f"the DAG that `{key}` names is not known")
                elif relation == "triggers":
                    survey.add(relation, name, dag)
                else:
                    awaited = self._get(
                        "external_task_id", "external_task_ids", "external_task_group_id"
                    )
                    for task in flattened(awaited) or [""]:
                        survey.add(relation, name, dag, formatting.as_text(self._survey.ev, task))

    def _syncs(self) -> None:
        kind = self._task.operator.rpartition(".")[2]
        if kind == "AirbyteTriggerSyncOperator":
            self._survey.starts_sync("airbyte", self._get("connection_id"))
        elif re.fullmatch(r"Fivetran\w*Operator\w*", kind):
            self._survey.starts_sync("fivetran", self._get("connector_name", "connector_id"))
