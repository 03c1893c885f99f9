"""graph.html, as a build writes it. `konstruct open` adds what would slow a build."""

from collections.abc import Collection
from pathlib import Path

from ..store import Store
from ..viewer import document
from ..viewer.graph import sections


def write_page(
    store: Store, path: Path, name: str, changed: Collection[str], dirty: Collection[str] | None
) -> None:
    """Write the page of the project `name`. One that is at `path` is patched."""
    last = document.read(path) if path.exists() else {}
    document.write(path, sections(store, name, last, changed, dirty))
