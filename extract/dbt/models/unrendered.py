"""Digests of a model's text, so that a change is noticed even where it cannot be followed."""

import re
from collections.abc import Iterable, Iterator

from ...work.memo import digest, fingerprint
from ..jinja.macros import Macro, Macros

_TAG = re.compile(r"(\{#.*?#\}|\{%.*?%\}|\{\{.*?\}\})", re.DOTALL)
_TOKEN = re.compile(r"""--[^\n]*|/\*.*?\*/|('[^']*'|"[^"]*"|\w+|\S)""", re.DOTALL)
_KEYWORD = re.compile(r"\{%[-+]?\s*(\w+)")
_FOLLOWED = re.compile(r"\{#|\{\{-?\s*(ref|source|config)\s*\(")
_DEPENDS_ON_RUN = re.compile(r"\b(target\b|flags\b|(env_)?var\s*\()")


def rendered_digest(texts: Iterable[str]) -> str:
    return digest(b"\0".join(b" ".join(text.encode().split()) for text in texts))


def unrendered_digest(
    code: str, sql: str | None, has_gaps: bool, called: Iterable[Macro], macros: Macros
) -> str:
    """Return a digest of what may shape a model, and did not show in `sql`."""
    if sql is None or has_gaps:
        own = [_bare(code)] if sql is None else [*_tags(code), *_left_out(code, _bare(sql), None)]
        named = macros.named_in(" ".join(_TAG.findall(code)))
        return fingerprint(own, sorted(_bare(macro.text) for macro in named))
    texts = [code, *(macro.text for macro in called if macro.origin != "stand-ins")]
    branching = [text for text in texts if "{%" in text and _DEPENDS_ON_RUN.search(text)]
    shown = _bare(sql) if branching else ""
    untaken = sorted(part for text in branching for part in _left_out(text, shown, _DEPENDS_ON_RUN))
    return fingerprint(untaken) if untaken else ""


def _bare(text: str) -> str:
    """Return `text` without comments or layout, and in lower case outside quotes."""
    tokens = filter(None, _TOKEN.findall(re.sub(r"\{#.*?#\}", "", text, flags=re.DOTALL)))
    return "".join(token if token[0] in "'\"" else token.lower() for token in tokens)


def _tags(code: str) -> list[str]:
    return sorted(_bare(tag) for tag in _TAG.findall(code) if not _FOLLOWED.match(tag))


def _left_out(code: str, shown: str, condition: re.Pattern[str] | None) -> Iterator[str]:
    """Yield the parts of `if` and `for` blocks that are not in `shown`, with their conditions."""
    # For each open block: its tags so far, and the pieces of its current branch.
    blocks: list[tuple[list[str], list[str]]] = []
    for piece in _TAG.split(code):
        keyword = found[1] if (found := _KEYWORD.match(piece)) else ""
        if blocks and keyword in ("elif", "else", "endif", "endfor"):
            tags, body = blocks.pop()
            texts = [bare for text in body if not _TAG.match(text) and (bare := _bare(text))]
            is_shown = bool(texts) and all(text in shown for text in texts)
            if not is_shown and (condition is None or condition.search("".join(tags))):
                yield _bare("".join([*tags, *body]))
            if not keyword.startswith("end"):
                blocks.append(([*tags, piece], []))
        elif keyword in ("if", "for"):
            blocks.append(([*(blocks[-1][0] if blocks else ()), piece], []))
        elif blocks:
            blocks[-1][1].append(piece)
