"""Hands each file to the reader of its tool. Each is imported only when it is needed."""

from collections.abc import Iterator

from ..inputs import Inputs
from .documents import Documents
from .syncs import Sync


def configured_syncs(
    documents: Documents, files: dict[str, list[str]], inputs: Inputs
) -> list[Sync]:
    syncs = list(_syncs(documents, files, inputs))
    inputs.scripts[:] = [s for s in inputs.scripts if s.is_model or s.file not in documents.queries]
    return syncs


def _syncs(documents: Documents, files: dict[str, list[str]], inputs: Inputs) -> Iterator[Sync]:
    for file in files.get("sling", ()):
        from . import sling

        yield from sling.read_file(documents, file)
