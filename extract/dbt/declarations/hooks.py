"""Hooks that change data. They are not followed, so each is a gap."""

import re

from ...facts import Facts
from .. import causes
from ..documents import as_dict
from ..jinja.macros import Macros
from ..project import Node

_WRITING = re.compile(
    r"""(?:^|[;"']|%\})\s*(update|insert\s+into|merge\s+into|delete\s+from)\s+"""
    r"((?:\{\{.*?\}\}|\S)+)",
    re.IGNORECASE | re.MULTILINE,
)
_COMMENT = re.compile(r"\{#.*?#\}|/\*.*?\*/", re.DOTALL)
_ARGUMENT = re.compile(r"\{\{\W*\w+\W*\}\}")
_THIS = re.compile(r"\bthis\b(?!\.(?:schema|database))")


def warn_of_hooks(node: Node, macros: Macros, facts: Facts) -> None:
    for hook in (*node.config.get("pre_hook", ()), *node.config.get("post_hook", ())):
        sql = str(as_dict(hook).get("sql", hook))
        called = [macro.text for macro in macros.named_in(sql)] if "{" in sql else []
        for text in (sql, *sorted(called)):
            for verb, target in _WRITING.findall(_COMMENT.sub("", text)):
                reason = f"a hook's {verb.split()[0].upper()} is not followed"
                if _is_own(target, sql, node):
                    facts.gap(node.file, node.line, causes.WRITING_HOOK, reason, node.relation.id)
                elif text is sql and target in (node.code or ""):
                    facts.gap(node.file, node.line, causes.WRITING_HOOK, reason)
                elif text is sql:
                    # One that logs every model's run gives one warning, and not one for each.
                    facts.gap(node.package.file, 1, causes.WRITING_HOOK, reason)


def _is_own(target: str, hook: str, node: Node) -> bool:
    """Say whether a statement writes the node itself, perhaps as the argument of a macro."""
    is_named = str(node.relation.identifier).lower() in re.findall(r"\w+", target.lower())
    return is_named or bool(_THIS.search(hook if _ARGUMENT.fullmatch(target) else target))
