"""Run the rules: on Soufflé, or compiled to SQL on DuckDB."""

from .derivation import derive, load_facts
from .engines.choice import ENGINES, choose_engine
from .errors import DatalogError
from .evaluation import ask

__all__ = ["ENGINES", "DatalogError", "ask", "choose_engine", "derive", "load_facts"]
