"""What turning one model's LookML into SQL has to know."""

import re
from collections.abc import Callable, Collection, Sequence
from dataclasses import dataclass, field
from functools import partial

from ..bi import sql
from ..bi.output import Output
from ..facts import Cause
from . import causes, filters, liquid, times
from .model import FIELD_KINDS, INPUT_KINDS, Merged, Model
from .syntax import Block, Value

MAX_CONSTANT_DEPTH = 10
_CONSTANT = re.compile(r"@\{\s*(\w+)\s*\}")
_HIDDEN = r"--[^\n]*|/\*.*?\*/|'(?:[^'\\\n]|\\.)*'"
_REFERENCE = re.compile(_HIDDEN + r'|"[^"$\n]*"|\$\{\s*([\w.]+)(?:::\w+)?\s*\}', re.DOTALL)
_DOUBLE_QUOTED_STRINGS = ("bigquery", "databricks", "hive", "mysql", "spark")
_MARK = f"[{liquid.VALUE}{liquid.TEXT}]"
_MARKED = re.compile(f"{_MARK}(.*?){_MARK}")
# A marked value, with whatever name it is a part of.
_GLUED = rf"((?:\$\{{\w+\}}|[\w.])*+(?:{_MARK}[\w. ]*{_MARK}[\w.]*)+)"
_UNKNOWN = re.compile(rf'{_HIDDEN}|"[^"\n]*"|`[^`\n]*`|{_GLUED}|\w+', re.DOTALL)

# Gives the view that an alias means; "" is the view or explore at hand.
Views = Callable[[str], Merged]


@dataclass
class Context:
    model: Model
    output: Output
    dialect_of: Callable[[str], str]
    # Every word of the repository's LookML.
    words: Collection[str]
    # The relation that is being written.
    id: str = ""
    dialect: str = ""
    # The views that were read, so that one with no definition is still declared.
    used: dict[Merged, None] = field(default_factory=dict)
    _fields: dict[Merged, dict[str, tuple[Block, str]]] = field(default_factory=dict)

    def begin(self, id: str, file: str) -> None:
        self.id, self.dialect = id, self.dialect_of(file)

    def gap(self, place: Value | Block, cause: Cause, reason: str) -> None:
        self.output.gap(place.file, place.line, cause, reason, self.id)

    def quoted(self, name: str) -> str:
        return sql.quoted(name, self.dialect)

    def relation(self, view: Merged) -> str:
        self.used[view] = None
        return sql.table(view.id, self.dialect)

    def fields(self, view: Merged) -> dict[str, tuple[Block, str]]:
        """Return each field of `view`, with its timeframe or interval if a group gives it."""
        if view not in self._fields:
            found = self._fields[view] = {}
            for block in view.block.all(*FIELD_KINDS):
                if block.kind == "dimension_group":
                    frames = times.group_fields(block, self.words)
                    found |= {name: (block, frame) for name, frame in frames.items()}
                else:
                    found[block.name.lower()] = block, ""
        return self._fields[view]

    def present_name(self, view: Merged, name: str) -> str:
        """Return the field that `name` means. An `alias` keeps a field's former names working."""
        fields, name = self.fields(view), name.lower()
        if name not in fields:
            for own, (block, _) in fields.items():
                former = (
                    own.replace(block.name.lower(), a.lower(), 1) for a in block.texts("alias")
                )
                if name in former:
                    return own
        return name

    def is_input(self, view: Merged, name: str) -> bool:
        """Say whether `name` is a parameter or filter field, which people set and no table has."""
        member = view.members.get(name.lower())
        return bool(member and member.kind in INPUT_KINDS)

    def test(self, views: Views, name: str, expression: Value) -> str:
        """Return the condition that a filter puts on the field `name`, or "" if it puts none."""
        alias, _, own = name.lower().rpartition(".")
        view = views(alias)
        if not expression.text.strip() or self.is_input(view, own):
            return ""
        block, frame = self.fields(view).get(self.present_name(view, own), (None, ""))
        kind = block.text("type", "string") if block else ""
        kind = frame if frame == "yesno" else kind
        return filters.condition("${" + name + "}", kind, self._constants(expression), self.dialect)

    def render(self, value: Value, views: Views, is_table: bool = False) -> list[str]:
        """Return each SQL text that `value` can give."""
        text = re.sub(r"(?im)--\s*if dev\s*--.*$|--\s*if prod\s*--", "", self._constants(value))
        try:
            texts, problems = liquid.renderings(text, partial(self._allowed, views))
        except (liquid.BadLiquid, RecursionError) as error:
            texts, problems = [], [str(error)]
        for problem in problems:
            self.gap(value, causes.LIQUID, problem)
        settle = self._table_name if is_table else self._settled
        return list(dict.fromkeys(settle(value, t) if _MARKED.search(t) else t for t in texts))

    def _constants(self, value: Value) -> str:
        constants, text = self.model.files.project(value.file).constants, value.text

        def given(found: re.Match[str]) -> str:
            if found[1] not in constants:
                self.gap(value, causes.UNDEFINED, f"the constant {found[1]} is not defined")
            return constants.get(found[1], f"{liquid.VALUE}{found[1]}{liquid.VALUE}").replace(
                "\n", " "
            )

        for _ in range(MAX_CONSTANT_DEPTH):
            if "@{" in text and len(text) < liquid.MAX_CHARACTERS:
                text = _CONSTANT.sub(given, text)
        return text

    def _allowed(self, views: Views, name: str) -> Sequence[str] | None:
        alias, _, own = name.lower().rpartition(".")
        parameter = views(alias).members.get(own)
        if not parameter or parameter.text("type") != "unquoted":
            return None
        values = [allowed.text("value") for allowed in parameter.all("allowed_value")]
        default = parameter.texts("default_value")[-1:] if values else []
        # In a default value, `^` keeps an underscore from being a wildcard.
        return list(dict.fromkeys([*(text.replace("^", "") for text in default), *values]))

    def _settled(self, value: Value, text: str) -> str:
        """Put a call in place of each value that is given at run time."""

        def settled(found: re.Match[str]) -> str:
            plain = _MARKED.sub(r"{\1}", found[0])
            if not found[1]:
                quotes = "`" if self.dialect in _DOUBLE_QUOTED_STRINGS else '`"'
                if plain[0] in quotes and plain != found[0]:
                    self.gap(value, causes.LIQUID, f"the name {plain} is known only at run time")
                return plain
            if liquid.TEXT in found[1] or not _MARKED.fullmatch(found[1]) or plain.count("{") > 1:
                self.gap(value, causes.LIQUID, f"the SQL `{plain}` is known only at run time")
            name = plain[1:-1] if _MARKED.fullmatch(found[1]) else plain.replace("$", "")
            return f"LOOKER_PARAMETER({sql.literal(name, self.dialect)})"

        return _UNKNOWN.sub(settled, text)

    def _table_name(self, value: Value, text: str) -> str:
        """Leave out the leading parts of a name that are given at run time."""
        if text.lstrip().startswith("("):
            return self._settled(value, text)
        plain = _MARKED.sub(r"{\1}", text).strip()
        self.gap(value, causes.LIQUID, f"the table {plain} is fully named only at run time")
        parts = re.sub(r'[`"\[\]]', "", _MARKED.sub("\0", text)).strip().split(".")
        known = parts[max(at for at, part in enumerate(parts) if "\0" in part) + 1 :]
        return ".".join(map(self.quoted, known or [parts[-1].replace("\0", "*")]))

    def parses(self, query: str, place: Value, what: str) -> bool:
        if isinstance(reason := sql.parsed(query, self.dialect), str):
            self.gap(place, causes.BAD_SQL, f"{what}: {reason}")
        return not isinstance(reason, str)


def substituted(text: str, replacement: Callable[[str, str], str]) -> str:
    """Replace each `${view.name}` outside comments and strings. `view` is "" if it is left out."""

    def replaced(found: re.Match[str]) -> str:
        if not found[1]:
            return found[0]
        view, _, name = found[1].rpartition(".")
        return replacement(view.lower(), name)

    return _REFERENCE.sub(replaced, text)
