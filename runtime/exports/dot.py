"""Graphviz's DOT: a table for each relation, with a port for each column."""

import re
from collections.abc import Iterator
from html import escape

from .links import Diagram, End, Link

_COLOURS = {
    "copy": "#6f7d96",
    "modify": "#5b4be6",
    "filter": "#c76a06",
    "join": "#0a8f9c",
    "group": "#cf3a85",
}
_TINTS = {"source": "#e7f6ee", "seed": "#e7f6ee", "exposure": "#fdeee7"}


def lines(diagram: Diagram) -> Iterator[str]:
    yield "digraph lineage {"
    yield '  graph [rankdir=LR, ranksep=0.7, fontname="Helvetica"];'
    yield '  node [shape=plain, fontname="Helvetica", fontsize=11];'
    yield '  edge [fontname="Helvetica", fontsize=9, arrowsize=0.6, color="#b3bacb"];'
    ports = {}
    for number, (relation, columns) in enumerate(diagram.boxes.items(), 1):
        tint = _TINTS.get(diagram.kinds[relation], "#edf1fc")
        cells = [f'<td port="rows" bgcolor="{tint}"><b>{_text(diagram.short(relation))}</b></td>']
        ports[End(relation)] = f"t{number}:rows"
        for place, column in enumerate(columns, 1):
            cells.append(f'<td port="c{place}" align="left">{_text(column)}</td>')
            ports[End(relation, column)] = f"t{number}:c{place}"
        yield (
            f'  t{number} [label=<<table border="0" cellborder="1" cellspacing="0" '
            'cellpadding="4" color="#cdd2de">'
        )
        yield from (f"    <tr>{cell}</tr>" for cell in cells)
        yield "  </table>>];"
    for link in diagram.links:
        yield f"  {ports[link.source]}:e -> {ports[link.target]}:w{_attributes(link)};"
    yield "}"


def _attributes(link: Link) -> str:
    if not link.kinds:
        return ""
    colour = _COLOURS["modify" if "modify" in link.kinds else link.kinds[0]]
    style = ", style=dashed" * link.assumed
    return f' [label="{", ".join(link.kinds)}", color="{colour}", fontcolor="{colour}"{style}]'


def _text(text: str) -> str:
    r"""Graphviz reads `\N` as the node's name even here, and XML has no control characters."""
    printable = re.sub(r"[\x00-\x1f\ufffe\uffff]", lambda found: repr(found[0])[1:-1], text)
    return escape(printable).replace("\\", "\\\\").replace("]", "&#93;") or " "
