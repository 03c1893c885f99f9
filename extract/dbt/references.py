"""Finds `ref` and `source` in text that is not rendered."""

import re

from ..facts import Facts
from . import causes
from .project import Node, Project

_CALL = re.compile(r"\b(ref|source)\s*\(([^()]*)\)")
_NAME = re.compile(r"""(?:^|,)\s*['"]([^'"]+)['"]\s*(?=,|$)""")
_VERSION = re.compile(r"""\b(?:v|version)\s*=\s*['"]?([\w.]+)""")


def literal_references(
    text: str, node: Node, project: Project, facts: Facts | None = None
) -> dict[str, int]:
    """Return the relations that `text` names, each with its line in `text`."""
    found = literal_parents(text, node, project, facts)
    return {parent.relation.id: line for parent, line in found.items()}


def literal_parents(
    text: str, node: Node, project: Project, facts: Facts | None = None
) -> dict[Node, int]:
    """Return the nodes that `text` names, each with its line in `text`.

    Those that are not found are left out, with a gap when there are `facts` to add it to.
    """
    references: dict[Node, int] = {}
    for call in _CALL.finditer(text):
        if not (names := _NAME.findall(call[2])):
            continue
        owner, caller = names[0] if len(names) > 1 else "", node.package.name
        if call[1] == "source":
            found = project.find(names[-1], caller, source=owner)
        else:
            version = _VERSION.search(call[2])
            found = project.find(names[-1], caller, owner, version[1] if version else "")
        if found:
            references.setdefault(found, text.count("\n", 0, call.start()) + 1)
        elif facts is not None:
            state = "disabled" if names[-1] in project.disabled else "not found"
            reason = f"{'.'.join(names)} is {state}"
            facts.gap(node.file, node.line, causes.UNKNOWN_NODE, reason, node.relation.id)
    return references
