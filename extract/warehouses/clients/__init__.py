"""One client for each kind of warehouse, over its maker's library."""

from importlib import import_module

from ..connection import Connection, WarehouseError
from .base import Client


def connect(connection: Connection) -> Client:
    if connection.unset:
        raise WarehouseError(f"the environment variable {connection.unset[0]} is not set")
    client: Client = import_module(f".{connection.kind}", __name__).Warehouse(connection)
    return client
