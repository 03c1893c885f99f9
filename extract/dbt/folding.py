"""Takes the plainest list items out of YAML text, so that the parser need not visit them.

Most of a large project's YAML is columns that have a name, a description and no more. PyYAML makes
an object for each of their parts, which costs ten times what it does to read them here.
"""

import re
from typing import NamedTuple

_MARK = "konstruct-folded-"
# Printable, and not a line break to YAML.
_WIDE = r"\xa1-\u167f\u2010-\u2027"
# Scalars that are certainly text, and are written without escapes.
_PLAIN = rf"(?!(?i:yes|no|true|false|on|off|null)\n)[A-Za-z_][ -\"$-9;-~{_WIDE}]*+(?<! )"
_QUOTED = rf""""[ !#-\[\]-~{_WIDE}]*+"|'[ -&(-~{_WIDE}]*+'"""
_KEYS = "description", "data_type"
_ITEM = re.compile(
    rf"^( *+)- name: ({_PLAIN})\n"
    + "".join(rf"(?:\1  {key}: ({_PLAIN}|{_QUOTED})\n)?" for key in _KEYS)
    + r"(\n*+)(?!\1 | *+[#\t\n])",
    re.MULTILINE,
)


class Folded(NamedTuple):
    text: str
    # By the item that stands for them in `text`: mappings, each with its line.
    runs: dict[str, list[tuple[dict[str, str], int]]]


def fold(text: str) -> Folded:
    """Replace each run of such items by one mark, leaving all other text on its line.

    A run may really be inside a string. Its mark then does not come back as an item of its own.
    """
    pieces: list[str] = []
    runs: dict[str, list[tuple[dict[str, str], int]]] = {}
    position, line, depth, mark = 0, 1, "", ""
    for item in () if _MARK in text else _ITEM.finditer(text):
        indent, name, description, data_type, blank = item.groups()
        start, end = item.span()
        if not mark or start != position or indent != depth:
            mark, depth = f"{_MARK}{len(runs)}", indent
            pieces += text[position:start], f"{indent}- {mark}"
            line += text.count("\n", position, start)
            runs[mark] = []
        mapping = {"name": name}
        if description:
            mapping["description"] = description[1:-1] if description[0] in "'\"" else description
        if data_type:
            mapping["data_type"] = data_type[1:-1] if data_type[0] in "'\"" else data_type
        runs[mark].append((mapping, line))
        height = len(mapping) + len(blank)
        pieces.append("\n" * height)
        position, line = end, line + height
    return Folded("".join([*pieces, text[position:]]), runs)
