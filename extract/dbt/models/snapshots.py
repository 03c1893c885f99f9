"""The columns that dbt adds to a snapshot's query."""

from ..documents import as_dict, as_list
from ..project import Node


def with_history_columns(sql: str, node: Node) -> str:
    """Wrap the query, leaving each of its lines where it is."""
    config = node.config
    changed_at = config.get("updated_at") or "current_timestamp"
    keys = [*as_list(config.get("unique_key")), changed_at]
    added = {
        "dbt_scd_id": "md5({})".format(" || '|' || ".join(f"({key})" for key in keys)),
        "dbt_updated_at": changed_at,
        "dbt_valid_from": changed_at,
        "dbt_valid_to": f"nullif({changed_at}, {changed_at})",
    }
    if config.get("hard_deletes") == "new_record":
        added["dbt_is_deleted"] = "'False'"
    names = as_dict(config.get("snapshot_meta_column_names"))
    columns = ", ".join(f"{value} as {names.get(name) or name}" for name, value in added.items())
    return (
        f"select *, {' '.join(columns.split())} from ({sql.rstrip().rstrip(';')}\n) as snapshotted"
    )
