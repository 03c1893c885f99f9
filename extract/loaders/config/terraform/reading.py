"""What the readers of Airbyte, Fivetran, DMS and Lakeflow ask of Terraform."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from typing import Any

from ....python.text import Place
from ... import causes
from ...syncs import Sync
from ..files import ConfigFiles
from ..values import text
from .modules import Configuration, Module
from .values import Computed, Encoded, FileText, Resource, TooLarge, is_unknown, plain

Reader = Callable[[ConfigFiles, Module], Iterable[Sync]]


def read_modules(configs: ConfigFiles, files: list[str], readers: list[Reader]) -> Iterator[Sync]:
    for root in Configuration(configs, files).roots():
        try:
            yield from [sync for read in readers for sync in read(configs, root)]
        except (TooLarge, RecursionError):
            reason = "evaluating this Terraform takes more than the limit allows"
            configs.gap(Place(files[0], 1), causes.BROKEN, reason)


def owner(value: Any) -> Resource | None:
    """Return the resource whose id `value` is."""
    return value.owner if isinstance(value, Computed) else None


def setting(value: Any, *keys: str) -> str:
    """Return the first of `keys` that an object or a block gives, and work out no other."""
    value = value[0] if isinstance(value, list) and value else value
    found = (text(value.get(key)) for key in keys) if isinstance(value, Mapping) else ()
    return next(filter(None, found), "")


def decoded(configs: ConfigFiles, value: Any, resource: Resource) -> Any:
    """Return the object that `value` is, or that it holds as JSON."""
    if isinstance(value, Encoded):
        return decoded(configs, value.value, resource)
    if not isinstance(value, str):
        return value
    if not value.lstrip().startswith(("{", "[")) and (is_unknown(value) or not value):
        return None
    if isinstance(value, FileText):
        return configs.parse(value, value.file, is_json=True)
    return configs.parse("\n" * resource.place.line + value, resource.place.file, is_json=True)


def whole(configs: ConfigFiles, value: Any, resource: Resource) -> Any:
    return plain(decoded(configs, value, resource))
