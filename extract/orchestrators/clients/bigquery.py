"""BigQuery's jobs, which name the table that they write outside their SQL."""

from typing import Any

from ...python import formatting
from ...python.standard import Record
from ...python.text import is_known_text, joined
from ...python.values import PASS, Call, Library, Native, Unknown, flattened
from ..survey import Survey
from .connections import NO_CONNECTION, Connection, connection_with

# The position and the names of the argument that is the table which each method fills.
_LOADS = {
    **{
        f"load_table_from_{kind}": (1, "destination")
        for kind in ("dataframe", "file", "json", "uri")
    },
    "insert_rows_json": (0, "table"),
    "insert_rows_from_dataframe": (0, "table"),
}


class BigQuery(Library):
    """The client of google-cloud-bigquery, and pandas-gbq."""

    def __init__(self, survey: Survey) -> None:
        self._survey = survey

    def call(self, callee: Unknown, call: Call) -> Any:
        name, survey = callee.last, self._survey
        if name in _LOADS:
            survey.names("writes", call.get(*_LOADS[name]))
        elif name == "to_gbq":
            survey.names(
                "writes", call.get(int(callee.package == "pandas_gbq"), "destination_table")
            )
        elif name == "insert_job" and isinstance(job := call.get(0, "configuration"), dict):
            record_job(survey, job, NO_CONNECTION)
        elif name in ("query", "query_and_wait") and isinstance(
            config := call.get(1, "job_config"), Record
        ):
            self._query(call.get(0, "query"), config.attributes)
            return callee.result(call)
        elif "bigquery" in callee.path.lower():
            return self._of_package(name, call)
        return PASS

    def _of_package(self, name: str, call: Call) -> Any:
        """A table's reference is its name."""
        match name:
            case "QueryJobConfig":
                return Record(**call.kwargs)
            case "dataset":
                return self._dataset(call.get(1, "project"), call.get(0, "dataset_id"))
            case "DatasetReference":
                return self._dataset(call.get(0, "project"), call.get(1, "dataset_id"))
            case "from_string" if isinstance(call.get(0), str):
                return call.args[0]
            case "copy_table":
                sources = flattened(call.get(0, "sources"))
                copy(self._survey, sources, call.get(1, "destination"), True, NO_CONNECTION)
        return PASS

    def _dataset(self, project: Any, dataset: Any) -> Record:
        def table(call: Call) -> str:
            return table_name(self._survey, project, dataset, call.get(0, "table_id"))

        return Record(table=Native(table))

    def _query(self, text: Any, config: dict[str, Any]) -> None:
        disposition = config.get("write_disposition")
        appends = getattr(disposition, "last", disposition) == "WRITE_APPEND"
        dataset, connection = config.get("default_dataset"), NO_CONNECTION
        if isinstance(dataset, str):
            project, _, schema = dataset.rpartition(".")
            connection = connection_with("", {"database": project, "schema": schema})
        head = head_for(config.get("destination"), not appends, "`")
        self._survey.sql(text, "bigquery", connection, head=head)


def table_name(survey: Survey, project: Any, dataset: Any, table: Any) -> str:
    parts = [project, dataset, table][not is_known_text(project) :]
    return formatting.join(survey.ev, ".", [part for part in parts if part is not None])


def head_for(table: Any, replaces: bool, quote: str = "") -> str:
    """Return what makes a query write `table`."""
    if table is None:
        return ""
    name = formatting.plain_text(table).replace(":", ".").partition("$")[0].strip("`")
    return ("CREATE TABLE {} AS " if replaces else "INSERT INTO {} ").format(quote + name + quote)


def copy(
    survey: Survey,
    sources: list[Any],
    target: Any,
    replaces: bool,
    connection: Connection,
    **options: Any,
) -> None:
    names = [formatting.plain_text(source).replace(":", ".") for source in sources]
    query = " UNION ALL ".join(f"SELECT * FROM `{name}`" for name in names)
    if query and target is not None:
        survey.sql(
            joined([head_for(target, replaces, "`"), query]), "bigquery", connection, **options
        )


def record_job(survey: Survey, job: dict[str, Any], connection: Connection, **options: Any) -> None:
    def table(reference: Any) -> str | None:
        if not isinstance(reference, dict):
            return None
        return table_name(survey, *map(reference.get, ("projectId", "datasetId", "tableId")))

    for kind, part in job.items():
        if not isinstance(part, dict):
            if kind == "query":
                survey.sql(part, "bigquery", connection, **options)
            continue
        destination = table(part.get("destinationTable"))
        references = flattened([part.get("sourceTable"), part.get("sourceTables")])
        sources = flattened(list(map(table, references)))
        replaces = part.get("writeDisposition") != "WRITE_APPEND"
        if kind == "query":
            if isinstance(dataset := part.get("defaultDataset"), dict):
                project = dataset.get("projectId", connection.database)
                inside = {"database": project, "schema": dataset.get("datasetId")}
                connection = connection_with(connection.id, inside)
            head = head_for(destination, replaces, "`")
            survey.sql(part.get("query", Unknown()), "bigquery", connection, head=head, **options)
        elif kind == "copy" and destination and sources:
            copy(survey, sources, destination, replaces, connection, **options)
        else:
            survey.names("writes", destination)
            for source in sources:
                survey.names("reads", source)
