"""Links each stream to the table that it fills."""

import re
from collections.abc import Callable, Iterator, Mapping
from typing import NamedTuple

from ...facts import Cause, Facts
from ...inputs import Relations
from ...python.text import has_hole, shown
from .. import causes
from ..marks.signatures import is_mark
from ..syncs import Name, Stream, Sync, is_given
from .matching import Tables

_ALIKE = {"meltano": ("singer", "stitch", "airbyte")}


class Link(NamedTuple):
    sync: Sync
    stream: Stream
    target: str
    doubt: str = ""

    @property
    def place(self) -> tuple[str, int]:
        return self.stream.file or self.sync.place.file, self.stream.line


class Linker:
    def __init__(
        self,
        relations: Relations,
        files: Mapping[str, list[str]],
        facts: Facts,
        marked_by: Callable[[str], str] = lambda _: "",
    ) -> None:
        """`marked_by` gives the tool that a table's own marks show, or ""."""
        self._marked_by = marked_by
        self._facts = facts
        self._loadable = Tables((id for id in relations.ids if id not in relations.built), files)
        self._built = Tables(relations.built)
        # The files with a gap that could hide the loader of any source.
        self.unsure: set[str] = set()

    def links(self, syncs: list[Sync]) -> list[Link]:
        """A table that one sync names is not guessed for another."""
        syncs = [max([s, *s.variants], key=self._fit) if s.variants else s for s in syncs]
        found = [link for sync in syncs for link in self._listed(sync)]
        named = {link.target for link in found if not link.doubt}
        for sync in syncs:
            found += self._guessed(sync, named | {k.target for k in found if k.sync is sync})
        sure = {link.target for link in found if not link.doubt}
        found = [
            link._replace(target=_new_id(link.sync, link.stream.destination), doubt="")
            if link.doubt and link.target in sure
            else link
            for link in found
            if not (link.doubt and link.target in sure and link.stream.is_optional)
        ]
        seen: dict[tuple[str, str, str], Link] = {}
        for link in found:
            source = link.stream.query or link.sync.source_id(link.stream.source)
            seen.setdefault((link.sync.task, source, link.target), link)
        return list(seen.values())

    def _fit(self, sync: Sync) -> tuple[int, int]:
        """Count the tables that it fills for sure, and those that it may."""
        matches = [
            self._loadable.find(stream.destination, sync.place.file) for stream in sync.streams
        ]
        doubts = [doubt for ids, doubt in matches if len(ids) == 1]
        doubts += [doubt for *_, doubt in self._loadable.guesses(sync)]
        doubts += ["" for _ in self._sent_out(sync)]
        return doubts.count(""), len(doubts)

    def _sent_out(self, sync: Sync) -> list[Stream]:
        reading = sync.outward
        return [s for name in self._built.names.values() for s in reading(name)] if reading else []

    def _listed(self, sync: Sync) -> Iterator[Link]:
        sent = self._sent_out(sync)
        if sync.outward and not (sent or sync.streams):
            reason = f"{sync.task} reads the warehouse, and no known table fits what it selects"
            self._facts.gap(*sync.place, causes.NO_TABLES, reason)
        for stream in (*sync.streams, *sent):
            link, name = Link(sync, stream, _new_id(sync, stream.destination)), stream.destination
            ids, doubt = ([], "") if sync.is_outward else self._loadable.find(name, sync.place.file)
            if not is_given(name.table) or has_hole(stream.source.table):
                reason = f"the table {name if name.table else stream.source} is not known"
                if not stream.is_optional:
                    self._gap(link.place, causes.UNKNOWN_NAME, reason)
            elif len(ids) == 1:
                yield link._replace(target=ids[0], doubt=doubt)
            elif not stream.is_optional:
                if ids:
                    reason = f"{name} could be {' or '.join(ids)}, and is linked to none"
                    for id in ids:
                        self._facts.gap(*link.place, causes.ASSUMED_TABLE, reason, id)
                yield link

    def _guessed(self, sync: Sync, taken: set[str]) -> Iterator[Link]:
        used = set()
        for number, id, stream, doubt in () if sync.is_outward else self._loadable.guesses(sync):
            if self._marked_by(id) not in ("", sync.tool, *_ALIKE.get(sync.tool, ())):
                continue
            used.add(number)
            if id not in taken and not is_mark(Name.of(id).table):
                taken.add(id)
                stream.is_optional = True
                yield Link(sync, stream, id, doubt)
        for number, wildcard in enumerate(sync.wildcards):
            if number not in used and wildcard.wording:
                place = sync.place.file, wildcard.line
                reason = shown(f"{sync.task} loads {wildcard.wording}, and no known table fits")
                self._facts.gap(*place, causes.NO_TABLES, reason)
                if has_hole(wildcard.wording):
                    self.unsure.add(sync.place.file)

    def _gap(self, place: tuple[str, int], cause: Cause, reason: str) -> None:
        self._facts.gap(*place, cause, reason)
        self.unsure.add(place[0])


def _new_id(sync: Sync, name: Name) -> str:
    if sync.is_outward or not is_given(name.schema):
        return sync.target_id(Name("", name.schema, name.table))
    return ".".join(re.sub(r"[.\s]+", "_", part.lower()) for part in name if is_given(part))
