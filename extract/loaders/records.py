"""The name by which the warehouse survey imports `warehouse_records`."""

from .warehouse_records import SCHEMAS, read_records

__all__ = ["SCHEMAS", "read_records"]
