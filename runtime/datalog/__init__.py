"""Run the rules: on Soufflé, or compiled to SQL on DuckDB. Importing this much is quick."""

from .engines.choice import ENGINES, choose_engine
from .errors import DatalogError

__all__ = ["ENGINES", "DatalogError", "choose_engine"]
