"""verify.json: the last run, and the earlier results that still hold."""

import os
from collections.abc import Iterable
from contextlib import suppress
from dataclasses import replace
from pathlib import Path

import msgspec

from ..errors import KonstructError
from ..extraction import OUTPUT_FOLDER
from ..results import Explanation
from ..store import Store
from .report import markdown
from .results import CheckedModel, Verification
from .structure import fingerprint, statements

RECORD_FILE = "verify.json"
FORMAT_VERSION = 1


class _Record(msgspec.Struct):
    format_version: int
    models: list[CheckedModel]
    earlier: list[CheckedModel]


def recorded(root: Path) -> list[CheckedModel]:
    with suppress(OSError, msgspec.DecodeError):
        record = msgspec.json.decode(
            (root / OUTPUT_FOLDER / RECORD_FILE).read_bytes(), type=_Record
        )
        if record.format_version == FORMAT_VERSION:
            return record.models + record.earlier
    return []


def current(store: Store, results: Iterable[CheckedModel]) -> list[CheckedModel]:
    """Return the results of models whose formulas and conditions have not changed since."""
    if not (results := list(results)):
        return []
    written = statements(store, [result.model for result in results])
    return [
        result for result in results if fingerprint(written[result.model]) == result.fingerprint
    ]


def not_replaced(
    store: Store, results: Iterable[CheckedModel], new: Verification
) -> list[CheckedModel]:
    rerun = {(model.model, model.data) for model in new.models}
    return current(store, (r for r in results if (r.model, r.data) not in rerun))


def verified(
    store: Store, results: Iterable[CheckedModel], columns: Iterable[str]
) -> dict[str, str]:
    """Return the columns that data bears out, each with "real" or else "synthetic".

    Every value edge into such a column is confirmed, and nothing unexplained has moved it.
    """
    owners = {column: store.names.split(column)[0] for column in columns}
    results = current(store, (result for result in results if result.model in owners.values()))
    doubted = {movement.target for result in results for movement in result.movements}
    found = {}
    for result in sorted(results, key=lambda result: result.data == "real"):
        unconfirmed = {edge.target for edge in result.edges if not edge.confirmed}
        for column in owners.keys() - doubted - unconfirmed - set(result.not_deterministic):
            if owners[column] == result.model and result.has_rows:
                found[column] = result.data
    return found


def marked(store: Store, results: Iterable[CheckedModel], found: Explanation) -> Explanation:
    data = verified(store, results, (step.column for step in found.steps))
    return replace(found, steps=[replace(s, verified=data.get(s.column)) for s in found.steps])


def write(root: Path, store: Store, verification: Verification) -> None:
    earlier = not_replaced(store, recorded(root), verification)
    report = markdown(verification, store.short)
    out = root / OUTPUT_FOLDER
    record = {"format_version": FORMAT_VERSION, **verification.to_dict(), "earlier": earlier}
    try:
        for name, data in (
            (RECORD_FILE, msgspec.json.encode(record)),
            ("VERIFY.md", report.encode()),
        ):
            draft = out / f".{name}.{os.getpid()}"
            draft.write_bytes(data)
            draft.replace(out / name)
    except OSError as error:
        raise KonstructError(f"{out} cannot be written: {error.strerror}") from None
