"""The `[checks]` table of konstruct.toml."""

import re
from collections.abc import Collection, Mapping
from dataclasses import dataclass, field
from difflib import get_close_matches
from typing import Any

from ..datalog.language.syntax import Declaration
from ..errors import KonstructError
from ..extraction import SETTINGS_FILE
from .catalog import CheckFile

LEVELS = ("error", "warning")
_GENERAL_KEYS = ("strict", "fail-on", "baseline")
_COMMON_KEYS = ("name", "level", "ignore")


@dataclass(frozen=True)
class Assertion:
    """One run of a check."""

    check: CheckFile
    name: str
    # How messages refer to its table, and the line of konstruct.toml where that starts.
    label: str
    line: int = 1
    values: Mapping[str, list[str]] = field(default_factory=dict)
    level: str | None = None
    ignore: Collection[str] = ()

    def error(self, problem: object, key: str = "") -> KonstructError:
        subject = f"`{key}` of {self.label}" if key else self.label
        return KonstructError(f"{SETTINGS_FILE}:{self.line}: {subject}: {problem}")


@dataclass(frozen=True)
class Declarations:
    assertions: list[Assertion]
    # The checks that the table names, switched off or on.
    mentioned: Collection[str]
    strict: bool
    fail_on: str
    baseline: str | None


def read_declarations(
    table: Mapping[str, Any], text: str, checks: Mapping[str, CheckFile]
) -> Declarations:
    """`text` is the whole file, which only serves to find lines."""
    assertions = []
    for key, value in table.items():
        if key in _GENERAL_KEYS:
            continue
        if key not in checks:
            problem = unknown("check or key", key, [*checks, *_GENERAL_KEYS])
            raise KonstructError(f"{SETTINGS_FILE}: [checks]: {problem}")
        tables = [{}] * value if isinstance(value, bool) else _listed(value)
        if not all(isinstance(each, dict) for each in tables):
            raise _must_be(key, f"true, false, or a table such as [checks.{key}]")
        lines = _lines_naming(key, text)
        for index, each in enumerate(tables):
            label = f"[[checks.{key}]]" if isinstance(value, list) else f"[checks.{key}]"
            line = lines[index] if len(lines) == len(tables) else min(lines, default=1)
            assertions.append(_declared(Assertion(checks[key], key, label, line), each, checks))
    strict, fail_on = table.get("strict", False), table.get("fail-on", "warning")
    if not isinstance(strict, bool):
        raise _must_be("strict", "true or false")
    if fail_on not in LEVELS:
        raise _must_be("fail-on", '"error" or "warning"')
    if not isinstance(baseline := table.get("baseline"), str | None):
        raise _must_be("baseline", "the path of a file")
    return Declarations(assertions, table.keys(), strict, fail_on, baseline)


def undeclared(check: CheckFile) -> Assertion:
    """`check` with its defaults."""
    if required := [key for key, each in check.keys.items() if "required" in each.tags]:
        raise KonstructError(
            f"{check.name} has nothing to check until {SETTINGS_FILE} has a table "
            f"[[checks.{check.name}]] with {' and '.join(f'`{key}`' for key in required)}."
        )
    return Assertion(check, check.name, f"[checks.{check.name}]")


def unknown(noun: str, name: str, valid: Collection[str]) -> str:
    nearest = get_close_matches(name.lower(), valid, n=1, cutoff=0)[0]
    return f"unknown {noun} '{name}'. Did you mean '{nearest}'? Choose from: {', '.join(valid)}."


def _declared(bare: Assertion, table: dict[str, Any], checks: Collection[str]) -> Assertion:
    keys = bare.check.keys
    for key in table:
        if key in _GENERAL_KEYS or key in checks:
            raise bare.error(f"`{key}` belongs directly under [checks].")
        if key not in keys and key not in _COMMON_KEYS:
            raise bare.error(unknown("key", key, [*keys, *_COMMON_KEYS]))
    for key, declaration in keys.items():
        if "required" in declaration.tags and table.get(key) in (None, []):
            raise bare.error(f"`{key}` is needed. {declaration.doc}")
    name, level = table.get("name", bare.name), table.get("level")
    if not isinstance(name, str) or not name.strip():
        raise bare.error("it must be a string.", "name")
    if name != bare.name and name in checks:
        raise bare.error(f"'{name}' is the name of another check.", "name")
    if level is not None and level not in LEVELS:
        raise bare.error('it must be "error" or "warning".', "level")
    values = {key: _values(bare, key, table[key], keys[key]) for key in keys if key in table}
    ignore = _texts(bare, "ignore", table.get("ignore", []))
    return Assertion(bare.check, name, bare.label, bare.line, values, level, ignore)


def _values(assertion: Assertion, key: str, value: object, declaration: Declaration) -> list[str]:
    if not declaration.attributes:
        if not isinstance(value, bool):
            raise assertion.error("it must be true or false.", key)
        return ["true"] * value
    if "single" in declaration.tags and not isinstance(value, str):
        raise assertion.error("it must be one string.", key)
    return _texts(assertion, key, value)


def _texts(assertion: Assertion, key: str, value: object) -> list[str]:
    texts = _listed(value)
    if not all(isinstance(text, str) and text.strip() for text in texts):
        raise assertion.error("it must be a string, or a list of them, and none empty.", key)
    return [text.strip() for text in texts]


def _listed(value: object) -> list[Any]:
    return value if isinstance(value, list) else [value]


def _must_be(key: str, wording: str) -> KonstructError:
    return KonstructError(f"{SETTINGS_FILE}: `checks.{key}` must be {wording}.")


def _lines_naming(key: str, text: str) -> list[int]:
    """tomllib keeps no positions."""
    start = re.compile(rf"\s*(\[+\s*)?(checks\s*\.\s*)?[\"']?{re.escape(key)}[\"']?\s*[\]=.]")
    return [number for number, line in enumerate(text.split("\n"), 1) if start.match(line)]
