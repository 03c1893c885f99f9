"""What a warehouse says of its relations, and the file that keeps it between builds."""

import os
from contextlib import suppress
from pathlib import Path

import msgspec

from ..files.stamps import OUTPUT_FOLDER

KEPT_FILE = f"{OUTPUT_FOLDER}/warehouses.json"
FORMAT_VERSION = 1


class Stored(msgspec.Struct, omit_defaults=True):
    """A table or a view. Names are spelled as the warehouse does."""

    # "" is the connection's own.
    database: str
    schema: str
    name: str
    is_view: bool = False
    # Changes when the definition does. "" where the warehouse cannot say.
    version: str = ""
    columns: dict[str, str] = {}
    # Each is "primary key" or "unique constraint", with its columns.
    keys: list[tuple[str, list[str]]] = []
    # A column, and the schema, table and column that it refers to.
    references: list[tuple[str, str, str, str]] = []
    definition: str = ""


class Listing(msgspec.Struct):
    kind: str
    # The real name of its database, where that is no secret.
    database: str = ""
    relations: list[Stored] = []
    # What went wrong when it was last asked.
    problems: list[str] = []
    # For DuckDB, changes with the files and with what was asked of them.
    version: str = ""
    # What loaders keep about themselves there: rows of names, by table.
    records: dict[str, list[dict[str, str]]] = {}


class _Kept(msgspec.Struct):
    format_version: int
    warehouses: dict[str, Listing]


def read_kept(root: Path) -> dict[str, Listing]:
    with suppress(OSError, msgspec.DecodeError):
        kept = msgspec.json.decode((root / KEPT_FILE).read_bytes(), type=_Kept)
        if kept.format_version == FORMAT_VERSION:
            return kept.warehouses
    return {}


def keep(root: Path, listings: dict[str, Listing]) -> None:
    path = root / KEPT_FILE
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    # The build itself reports an output folder that cannot be written.
    with suppress(OSError):
        path.parent.mkdir(exist_ok=True)
        draft.write_bytes(msgspec.json.encode(_Kept(FORMAT_VERSION, listings)))
        draft.replace(path)
