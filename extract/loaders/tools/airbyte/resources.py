"""Airbyte's Terraform provider."""

from collections.abc import Iterator
from functools import partial
from typing import Any

from ...config.files import ConfigFiles
from ...config.terraform.modules import Module
from ...config.terraform.reading import decoded, owner, setting
from ...config.terraform.values import plain
from ...syncs import Sync, is_given
from .connections import End, connection_sync, end

_KEYS = ("configurations", "namespace_definition", "namespace_format", "prefix")


def read_module(configs: ConfigFiles, module: Module) -> Iterator[Sync]:
    for resource in module.resources(("airbyte_connection",)):
        if setting(resource, "status") != "deprecated":
            config = {key: plain(resource.get(key)) for key in _KEYS}
            source = _end(configs, resource.get("source_id")) or End(resource.label)
            destination = _end(configs, resource.get("destination_id")) or End("destination")
            yield connection_sync(resource.label, resource.place, config, source, destination)


def _end(configs: ConfigFiles, id: Any) -> End | None:
    if (resource := owner(id)) is None:
        return None
    config, kind = resource.get("configuration"), resource.kind
    # The generic resources take their connector from a data source.
    if described := owner(config) or owner(resource.get("definition_id")):
        kind = setting(described, "connector_name")
        config = described.get("configuration") if owner(config) else config
    name = setting(resource, "name")
    lookup = partial(setting, decoded(configs, config, resource))
    return end(name if is_given(name) else resource.label, kind, lookup)
