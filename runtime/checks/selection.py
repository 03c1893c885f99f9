"""From the names, patterns and selectors in a declaration to ids."""

import re
from collections.abc import Iterable
from fnmatch import fnmatchcase
from functools import cached_property

from pathspec import GitIgnoreSpec

from ..datalog.errors import did_you_mean
from ..errors import KonstructError
from ..store import Store

_METHODS = ("tag", "meta", "kind", "path")
_FALSE = ("false", "no", "none", "0", "")


class Selector:
    def __init__(self, store: Store) -> None:
        self._store = store

    def select(self, text: str, want: str) -> set[str]:
        """The ids that `text` means. `want` is "column", "relation" or "any". None is an error."""
        if found := self.matches(text, want):
            return found
        method, _, value = text.partition(":")
        noun = "column or relation" if want == "any" else want
        if method in _METHODS:
            hint = did_you_mean(value, (word for _, word in self._labels(method)))
            raise KonstructError(f"'{text}' matches no {noun}.{hint}")
        if _is_pattern(text):
            raise KonstructError(f"'{text}' matches no {noun}.")
        try:
            return {self._store.resolve(text, want)}
        except KonstructError:
            if "/" in text and ":" not in text:
                raise KonstructError(f"For a file or folder, write 'path:{text}'.") from None
            if re.match(r"\w+:(?!//)", text):
                methods = ", ".join(f"{each}:" for each in _METHODS)
                raise KonstructError(f"'{method}:' is not one of {methods}.") from None
            raise

    def matches(self, text: str, want: str) -> set[str]:
        """The ids that a selector or pattern fits, if any."""
        method, _, value = text.partition(":")
        if method == "path":
            spec = _path_spec(value)
            found = {id for id, file in self._labels(method) if spec.match_file(file)}
        elif method in _METHODS:
            pattern = value.strip().lower()
            found = {id for id, word in self._labels(method) if fnmatchcase(word.lower(), pattern)}
        else:
            found = self._named_like(text.lower()) if _is_pattern(text) else set()
        relations = self._spellings.keys() if want != "column" else ()
        columns = self._columns if want != "relation" else ()
        return {id for id in found if id in relations or id in columns}

    def matches_file(self, text: str, file: str) -> bool:
        method, _, value = text.partition(":")
        return method == "path" and _path_spec(value).match_file(file)

    def _labels(self, method: str) -> Iterable[tuple[str, str]]:
        """Each id with each word that `method` knows it by."""
        rows = self._store.rows
        if method == "kind":
            return rows("SELECT id, kind FROM relation")
        if method == "path":
            return rows(
                "SELECT relation, file FROM declared UNION "
                "SELECT relation, file FROM writes JOIN statement ON statement = id"
            )
        tags = rows("SELECT node, tag FROM tag")
        if method == "tag":
            return tags
        meta = rows("SELECT node, name[6:], value FROM property WHERE name LIKE 'meta.%'")
        meta += [(node, tag, "true") for node, tag in tags]
        return [
            *((node, f"{key}={value}") for node, key, value in meta),
            *((node, key) for node, key, value in meta if value.lower() not in _FALSE),
        ]

    def _named_like(self, pattern: str) -> set[str]:
        def relations(pattern: str) -> set[str]:
            fits = re.compile(rf"(.*\.)?{_within_a_part(pattern)}").fullmatch
            return {id for id, names in self._spellings.items() if any(map(fits, names))}

        owner, _, name = pattern.rpartition(".")
        owners = relations(owner) if owner else set()
        fits = re.compile(_within_a_part(name)).fullmatch
        return relations(pattern) | {
            id for id, (relation, own) in self._columns.items() if relation in owners and fits(own)
        }

    @cached_property
    def _spellings(self) -> dict[str, list[str]]:
        spellings = {id: [id] for id in self._store.values("SELECT id FROM relation")}
        for id, name in self._store.rows("SELECT relation, lower(name) FROM alias"):
            spellings.get(id, []).append(name)
        return spellings

    @cached_property
    def _columns(self) -> dict[str, tuple[str, str]]:
        rows = self._store.rows('SELECT id, relation, name FROM "column"')
        return {id: (relation, name) for id, relation, name in rows}


def _is_pattern(text: str) -> bool:
    return "*" in text


def _within_a_part(pattern: str) -> str:
    return "[^.]*".join(map(re.escape, re.split(r"\*+", pattern)))


def _path_spec(pattern: str) -> GitIgnoreSpec:
    try:
        return GitIgnoreSpec.from_lines([pattern.strip().replace("\\", "/").removeprefix("./")])
    except ValueError:
        raise KonstructError(f"'{pattern}' is not a path or a .gitignore pattern.") from None
