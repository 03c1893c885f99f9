"""The names under which the build records calls of the sanitisers that people name."""

import re
from collections.abc import Mapping, Sequence
from difflib import get_close_matches

from sqlglot import exp

from ...datalog.errors import did_you_mean
from ...datalog.language.syntax import Row
from ...errors import KonstructError
from ...explain.trees import filled
from ...store import Store

# What a call may need beside the value, to be parsed as its function.
_ARGUMENTS = ("x", "x, 1", "x, 'a', 'b'")
# Each is a function in some dialect, so it is no slip for its neighbour.
_HASHES = re.compile(r"sha\d*|(xx)?hash(bytes|64)?|digest|farm_fingerprint")


def facts(store: Store, inputs: Mapping[str, Sequence[Row]]) -> dict[str, list[Row]]:
    """The parser has names of its own: BigQuery's SHA256 is `sha2_digest`."""
    dialects = store.values("SELECT DISTINCT dialect FROM statement")
    names = {str(name).lower().removesuffix("()") for (name,) in inputs["named_sanitiser"]}
    names = {name.rpartition(".")[2].strip('`"') for name in names}
    called = store.values("SELECT DISTINCT function FROM called_with")
    recorded = set()
    for name in sorted(names):
        parsed = _parsed_names(name, dialects)
        is_known = parsed or name in called or _HASHES.fullmatch(name)
        if not is_known and get_close_matches(name, called, cutoff=0.8):
            raise KonstructError(f"No query calls '{name}'.{did_you_mean(name, called)}")
        recorded |= parsed
    # BigQuery's TO_HEX(MD5(x)) is parsed as one call, of the function that others name MD5.
    recorded |= {name.removesuffix("_digest") for name in recorded}
    return {"sanitiser": [(name,) for name in names | recorded]}


def _parsed_names(name: str, dialects: list[str]) -> set[str]:
    calls = (
        filled(f"{name}({arguments})", dialect, lambda _: ())
        for dialect in (dialects if name.isidentifier() else ())
        for arguments in _ARGUMENTS
    )
    return {
        call.sql_name().lower()
        for call in calls
        if isinstance(call, exp.Func) and not isinstance(call, exp.Anonymous | exp.Cast)
    }
