"""Which calls are of the repository's own scalar functions that read tables.

Such a function is the relation `name()`. Any other gives a value made of its arguments alone.
"""

from collections import defaultdict
from collections.abc import Iterable

from .heads import Placed


class Functions:
    def __init__(self, placed: list[Placed], unread: Iterable[str]) -> None:
        """`unread` are the functions that read tables in a way that is not followed."""
        self.unread = set(unread)
        self._by_last_part: defaultdict[str, set[str]] = defaultdict(set)
        waiting = [item.statement for item in placed if item.statement.kind == "function"]
        reading = self.unread | {head.target for head in waiting if head.tables}
        while reading:
            for id in reading:
                self._by_last_part[id.rpartition(".")[2]].add(id)
            waiting = [head for head in waiting if head.target not in reading]
            reading = {head.target for head in waiting if any(map(self.called, head.calls))}
        self._plain = {head.target for head in waiting}

    def called(self, name: str) -> list[str]:
        """Return the functions that a call of `name` may mean."""
        written = f".{name}()"
        found = self._by_last_part.get(written.rpartition(".")[2], ())
        return sorted(
            id for id in found if f".{id}".endswith(written) or written.endswith(f".{id}")
        )

    def linked(self, placed: Iterable[Placed]) -> list[Placed]:
        """Tell statements what their calls read, and leave out functions that read nothing."""
        kept = []
        for item in placed:
            head = item.statement
            if head.kind == "function" and head.target in self._plain:
                continue
            for name in head.calls:
                if ids := [id for id in self.called(name) if id not in (head.target, *self.unread)]:
                    item.functions[name] = ids
                    head.tables = [*head.tables, *ids]
            kept.append(item)
        return kept
