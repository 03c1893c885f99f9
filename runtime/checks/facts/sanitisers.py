"""The names under which the build records calls of the sanitisers that people name."""

from collections.abc import Mapping, Sequence

from sqlglot import exp

from ...datalog.language.syntax import Row
from ...explain.trees import filled
from ...store import Store

# What a call may need beside the value, to be parsed as its function.
_ARGUMENTS = ("x", "x, 1", "x, 'a', 'b'")


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    """The parser has names of its own: BigQuery's SHA256 is `sha2_digest`."""
    dialects = store.values("SELECT DISTINCT dialect FROM statement")
    names = {str(name).lower().removesuffix("()") for (name,) in inputs["named_sanitiser"]}
    names = {name.rpartition(".")[2].strip('`"') for name in names}
    recorded = {
        call.sql_name().lower()
        for name in names
        if name.isidentifier()
        for dialect in dialects
        for arguments in _ARGUMENTS
        if isinstance(call := filled(f"{name}({arguments})", dialect, lambda _: ()), exp.Func)
        and not isinstance(call, exp.Anonymous | exp.Cast)
    }
    # BigQuery's TO_HEX(MD5(x)) is parsed as one call, of the function that others name MD5.
    recorded |= {name.removesuffix("_digest") for name in recorded}
    return {"sanitiser": [(name,) for name in names | recorded]}
