"""The file itself: the page's source, with named sections of JSON in it."""

import gzip
import re
from base64 import b64decode, b64encode
from functools import cache
from hashlib import sha256
from pathlib import Path
from typing import NamedTuple

import msgspec

# In the order in which they are run. They share one scope.
_SCRIPTS = (
    *("dom", "data", "reach", "scene", "lanes", "boxes", "layout", "drawing", "stage"),
    *("saving", "address", "headline", "formulas", "panel", "overview", "search", "app"),
)
_OPENING = re.compile(rb'<script type="application/(json|gzip)" data-name="(\w+)">')
_FOLDER = Path(__file__).parent
PACK_FROM = 200_000


class Section(NamedTuple):
    # "json", or "gzip" for JSON that is compressed and in base64.
    kind: str
    body: bytes

    @classmethod
    def of(cls, value: object) -> "Section":
        return cls.of_json(msgspec.json.encode(value))

    @classmethod
    def of_json(cls, json: bytes, pack_from: int = PACK_FROM) -> "Section":
        safe = escaped(json)
        return cls("gzip", packed(safe, level=1)) if len(safe) >= pack_from else cls("json", safe)

    def json(self) -> bytes:
        return gzip.decompress(b64decode(self.body)) if self.kind == "gzip" else self.body


Sections = dict[str, Section]


def escaped(json: bytes) -> bytes:
    """With no `<` left in it, a user's text cannot end its element."""
    return json.replace(b"<", rb"\u003c")


def packed(text: bytes, level: int) -> bytes:
    return b64encode(gzip.compress(text, level, mtime=0))


def write(path: Path, sections: Sections) -> None:
    before, after = _shell()
    with path.open("wb") as file:
        file.write(before)
        for name, (kind, body) in sorted(sections.items()):
            opening = f'<script type="application/{kind}" data-name="{name}">'
            file.writelines([opening.encode(), body, b"</script>\n"])
        file.write(after)


def read(path: Path) -> Sections:
    """Return the sections of a page that `write` wrote."""
    page, found, end = path.read_bytes(), {}, 0
    while opening := _OPENING.search(page, end):
        end = page.find(b"<", opening.end())
        found[opening[2].decode()] = Section(opening[1].decode(), page[opening.end() : end])
        end = max(end, opening.end())
    return found


@cache
def _shell() -> tuple[bytes, bytes]:
    def source(name: str) -> str:
        return (_FOLDER / name).read_text("utf-8")

    own = "\n".join(source(f"page/{name}.js") for name in _SCRIPTS)
    licence = f"/* dagre\n\n{source('vendor/dagre.LICENSE')}*/"
    script = f'{licence}\n{source("vendor/dagre.min.js")}\n(() => {{\n"use strict";\n{own}}})();\n'
    before, after = source("page/page.html").split("<!-- sections -->\n")
    before = before.replace("SCRIPT_DIGEST", b64encode(sha256(script.encode()).digest()).decode())
    before = before.replace("/* page.css */", source("page/page.css"))
    before = before.replace("/* picture.css */", source("page/picture.css"))
    return before.encode(), after.replace("/* scripts */", script).encode()
