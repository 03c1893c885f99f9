"""A Mermaid flowchart: a subgraph for each relation, with a node for each column."""

import re
from collections.abc import Iterator

from .links import Diagram, End

# Mermaid's own default, `maxEdges`.
MAX_LINKS = 500

# All but letters, digits, and the punctuation that neither Mermaid nor Markdown gives a meaning.
_SPECIAL = re.compile(r"[^\w .,/-]|(?<![^\W_])_+|_+(?![^\W_])|^[\d -]")


def lines(diagram: Diagram) -> Iterator[str]:
    yield "flowchart LR"
    ids = {}
    for number, (relation, columns) in enumerate(diagram.boxes.items(), 1):
        ids[End(relation)] = f"t{number}"
        box = f't{number}["{_text(diagram.short(relation))}"]'
        if not columns:
            yield f"  {box}"
            continue
        yield f"  subgraph {box}"
        for place, column in enumerate(columns, 1):
            ids[End(relation, column)] = f"t{number}c{place}"
            yield f'    t{number}c{place}["{_text(column)}"]'
        yield "  end"
    for link in diagram.links:
        label = f'|"{", ".join(link.kinds)}"|' if link.kinds else ""
        yield f"  {ids[link.source]} {'-.->' if link.assumed else '-->'}{label} {ids[link.target]}"


def _text(text: str) -> str:
    codes = _SPECIAL.sub(lambda found: "".join(f"#{ord(char)};" for char in found[0]), text)
    return codes or " "
