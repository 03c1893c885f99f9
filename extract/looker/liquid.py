"""Every text that a Liquid template can give, as far as the repository tells."""

from __future__ import annotations

import re
from collections import deque
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field

MAX_RENDERINGS = 300
MAX_CHARACTERS = 1_000_000
# A rendering has these around the name of a value that is given at run time, or of text that is.
VALUE, TEXT = "\x01", "\x02"
_UNSET = "\x03"

_TOKEN = re.compile(r"\{%(-?)\s*(\w*)(.*?)(-?)%\}|\{\{(-?)(.*?)(-?)\}\}", re.DOTALL)
_STRING = r"""'[^']*'|"[^"]*\""""
_BLOCKS = (
    "if",
    "unless",
    "case",
    "for",
    "capture",
    "comment",
    "raw",
    "condition",
    "incrementcondition",
)
_FILTERS: dict[str, Callable[..., str]] = {
    "append": lambda text, end: text + end,
    "prepend": lambda text, start: start + text,
    "downcase": str.lower,
    "upcase": str.upper,
    "capitalize": str.capitalize,
    "strip": str.strip,
    "replace": lambda text, old, new: text.replace(old, new),
    "remove": lambda text, old: text.replace(old, ""),
    "default": lambda text, other: other if text in ("", _UNSET) else text,
}
_RUN_TIME = re.compile(r"_user_attributes|_filters|_localization|.*\._\w+$")
_TRUTHS = {"true": True, "false": False, "nil": False, _UNSET: False}
_BLANKS = {"nil": "", _UNSET: ""}
_ARITHMETIC = ("plus", "minus", "times", "divided_by", "modulo", "round", "size", "abs")

# The values that an unquoted parameter allows; None for a parameter of another type.
Allowed = Callable[[str], Sequence[str] | None]


class BadLiquid(Exception):
    pass


@dataclass(eq=False)
class _Node:
    tag: str  # "" for text, "{{" for an output
    text: str
    line: int
    # Each part of a block, with the tag that starts it.
    branches: list[tuple[_Node, list[_Node]]] = field(default_factory=list)


def renderings(template: str, allowed: Allowed) -> tuple[list[str], list[str]]:
    """Return enough renderings to show every branch and allowed value, and what stays unread."""
    if "{%" not in template and "{{" not in template:
        return [template], []
    nodes = _parse(template)
    runs: list[_Run] = []
    tried: set[tuple[_Node, int]] = set()
    pending: deque[tuple[int, ...]] = deque([()])
    assigned = set(re.findall(r"\{%-?\s*(?:assign|capture)\s+(\w+)", template))
    while pending and len(runs) < MAX_RENDERINGS:
        runs.append(run := _Run(pending.popleft(), allowed, assigned))
        run.render(nodes)
        for at in range(len(run.given), len(run.choices)):
            node, count = run.choices[at]
            start = run.given + (0,) * (at - len(run.given))
            for option in range(1, count):
                (pending.append if (node, option) in tried else pending.appendleft)(
                    (*start, option)
                )
                tried.add((node, option))
    texts: dict[str, None] = {}
    problems: dict[str, None] = {}
    covered: set[tuple[_Node, str]] = set()
    # A rendering that lacks a value is often no SQL, so it counts only for a branch of its own.
    for run in sorted(runs, key=lambda run: (run.has_blank, run.has_unset)):
        tags = ("",) if run.has_blank else ("", "assign") if run.has_unset else None
        if not texts or any(not tags or node.tag in tags for node, _ in run.covered - covered):
            texts[run.text] = None
            covered |= run.covered
            problems |= run.problems
    if pending and not {node for node, _ in covered} >= set(_texts(nodes)):
        problems[f"some branches were not reached in {MAX_RENDERINGS} renderings"] = None
    return list(texts), list(problems)


def _texts(nodes: list[_Node]) -> list[_Node]:
    found = [node for node in nodes if not node.tag and node.text.strip()]
    bodies = (body for node in nodes if node.tag != "comment" for _, body in node.branches)
    return found + [text for body in bodies for text in _texts(body)]


def _parse(template: str) -> list[_Node]:
    top: list[_Node] = []
    opened: list[_Node] = []
    at, line, trims = 0, 0, False
    for token in [*_TOKEN.finditer(template), None]:
        tag = (token[2] if token[2] is not None else "{{") if token else ""
        if (
            token
            and opened
            and opened[-1].tag in ("raw", "comment")
            and tag != f"end{opened[-1].tag}"
        ):
            continue
        body = opened[-1].branches[-1][1] if opened else top
        text = whole = template[at : token.start() if token else None]
        text = text.lstrip() if trims else text
        start = line + whole.count("\n") - text.count("\n")
        body.append(_Node("", text.rstrip() if token and (token[1] or token[5]) else text, start))
        if not token:
            break
        node = _Node(tag, (token[3] or token[6] or "").strip(), line + whole.count("\n"))
        at, line, trims = token.end(), node.line + token[0].count("\n"), bool(token[4] or token[7])
        if tag in ("else", "elsif", "when") and opened:
            opened[-1].branches.append((node, []))
        elif tag.startswith("end"):
            if not opened or f"end{opened.pop().tag}" != tag:
                raise BadLiquid(f"{{% {tag} %}} closes nothing")
        else:
            body.append(node)
            if tag in _BLOCKS:
                node.branches.append((node, []))
                opened.append(node)
    if opened:
        raise BadLiquid(f"{{% {opened[-1].tag} %}} is not closed")
    return top


@dataclass(frozen=True)
class _Parameter:
    """An unquoted parameter. Its value is chosen only when something looks at it."""

    name: str
    values: tuple[str, ...]


class _Run:
    """One rendering. `given` are its first choices; each later one takes the first option."""

    def __init__(self, given: tuple[int, ...], allowed: Allowed, assigned: set[str]) -> None:
        self.given = given
        self._allowed = allowed
        self.choices: list[tuple[_Node, int]] = []
        self._chosen: dict[str, int] = {}
        self._variables: dict[str, str | _Parameter] = dict.fromkeys(assigned, _UNSET)
        self.covered: set[tuple[_Node, str]] = set()
        self.problems: dict[str, None] = {}
        # It takes a parameter to be unset, and it writes out something that is.
        self.has_unset = self.has_blank = False
        self.text = ""

    def _choose(self, node: _Node, question: str, count: int) -> int:
        """The same question gets the same answer throughout a rendering."""
        if question not in self._chosen:
            at = len(self.choices)
            self._chosen[question] = self.given[at] if at < len(self.given) else 0
            self.choices.append((node, count))
        return self._chosen[question]

    def render(self, nodes: list[_Node]) -> None:
        for node in nodes:
            body = node.branches[0][1] if node.branches else []
            match node.tag:
                case "":
                    self._write(node)
                case "{{":
                    self._output(node, self._value(node, node.text))
                case "parameter":
                    self._output(node, self._known(node, self._parameter(node.text)))
                case "date_start" | "date_end":
                    self.text += f"{node.tag.upper()}('{_word(node.text)}')"
                case "condition" | "incrementcondition":
                    self.text += "MATCHES_FILTER("
                    self.render(body)
                    self.text += f", '{_word(node.text) or 'increment'}')"
                case "assign":
                    name, _, value = node.text.partition("=")
                    is_plain = len(_split(value, r"\|")) == 1
                    found = self._term(value) if is_plain else self._value(node, value)
                    self._variables[name.strip()] = found
                    self.covered |= {(node, "")} if found else set()
                case "capture":
                    before, self.text = self.text, ""
                    self.render(body)
                    self._variables[node.text], self.text = self.text, before
                case "if" | "unless" | "case":
                    self.render(self._branch(node))
                case "for":
                    self._loop(node, body)
                case "raw":
                    self.render(body)
                case "comment":
                    pass
                case _:
                    self.problems[f"the tag {{% {node.tag} %}} is not known"] = None
            if len(self.text) > MAX_CHARACTERS:
                raise BadLiquid(f"it gives more than {MAX_CHARACTERS:,} characters")

    def _write(self, node: _Node) -> None:
        """At the first line end, make up for the lines of the branches that were passed over."""
        first, newline, rest = node.text.partition("\n")
        behind = node.line - self.text.count("\n") if newline else 0
        self.text += first + newline + "\n" * behind + rest
        if node.text.strip():
            self.covered.add((node, ""))

    def _output(self, node: _Node, text: str) -> None:
        is_in_string = self.text[self.text.rfind("\n") + 1 :].count("'") % 2
        self.covered.add((node, "" if is_in_string else text))
        self.has_blank |= _UNSET in text and not is_in_string
        self.text += text.replace(_UNSET, "")

    def _loop(self, node: _Node, body: list[_Node]) -> None:
        name, _, items = node.text.partition(" in ")
        self.problems[f"the loop over {_word(items)} is read as one round"] = None
        self._variables[name.strip()] = _mark(TEXT, name)
        self._chosen |= {"forloop.first": 0, "forloop.last": 0}
        self.render(body)

    def _branch(self, node: _Node) -> list[_Node]:
        for head, body in node.branches[node.tag == "case" :]:
            test = head.text
            if head.tag == "when":
                test = " or ".join(f"{node.text} == {v}" for v in _split(test, r",|\sor\s"))
            if head.tag == "else" or self._holds(head, test) != (head.tag == "unless"):
                return body
        return []

    def _holds(self, node: _Node, test: str) -> bool:
        """Liquid has no precedence: `and` and `or` group from the right."""
        first, *rest = _split(test, r"\s(and|or)\s", limit=1)
        holds = self._compares(node, first)
        return self._holds(node, rest[1]) if rest and holds == (rest[0] == "and") else holds

    def _compares(self, node: _Node, test: str) -> bool:
        left, *rest = _split(test, r"(==|!=|<>|<=|>=|<|>|\scontains\s)", limit=1)
        one = self._known(node, self._term(left))
        if not rest:
            return _TRUTHS.get(one, True) if _is_plain(one) else self._choose(node, left, 2) == 0
        other = self._known(node, self._term(rest[1]))
        negated = rest[0] in ("!=", "<>")
        operator = "==" if negated else rest[0]
        if _is_plain(one + other) and operator in ("==", "contains"):
            one, other = (_BLANKS.get(side, side) for side in (one, other))
            return (one == other if operator == "==" else other in one) != negated
        return (self._choose(node, f"{one} {operator} {other}", 2) == 0) != negated

    def _value(self, node: _Node, expression: str) -> str:
        first, *filters = _split(expression, r"\|")
        text = self._known(node, self._term(first))
        for found in filters:
            name, _, written = (part.strip() for part in found.partition(":"))
            terms = _split(written, ",") if written else []
            arguments = [self._known(node, self._term(term)) for term in terms]
            try:
                text = _FILTERS[name](text, *arguments)
            except (KeyError, TypeError):
                is_value = VALUE in text or name.startswith("sql_") or name in _ARITHMETIC
                text = _mark(VALUE if is_value else TEXT, f"{first} {name}")
            if len(text) > MAX_CHARACTERS:
                raise BadLiquid(f"it gives more than {MAX_CHARACTERS:,} characters")
        return text

    def _term(self, term: str) -> str | _Parameter:
        term = term.strip()
        if re.fullmatch(_STRING, term):
            return term[1:-1]
        if term in ("blank", "empty"):
            return ""
        if term in _TRUTHS or re.fullmatch(r"-?[\d.]+", term):
            return term
        if term in self._variables:
            return self._variables[term]
        if term.endswith("._parameter_value"):
            return self._parameter(term.removesuffix("._parameter_value"))
        if term.endswith("._sql"):
            return "${" + term.removesuffix("._sql") + "}"
        return _mark(VALUE if _RUN_TIME.match(term) else TEXT, term)

    def _parameter(self, name: str) -> str | _Parameter:
        values = self._allowed(name)
        if not values:
            return _mark(VALUE if values is None else TEXT, name)
        return _Parameter(name.rpartition(".")[2], tuple(values))

    def _known(self, node: _Node, value: str | _Parameter) -> str:
        if isinstance(value, str):
            return value
        options = (*value.values, _UNSET)
        chosen = options[self._choose(node, f"{value}", len(options))]
        self.has_unset |= chosen == _UNSET
        return chosen


def _is_plain(text: str) -> bool:
    return VALUE not in text and TEXT not in text


def _word(text: str) -> str:
    return " ".join(re.findall(r"[\w.]+", text))


def _mark(kind: str, name: str) -> str:
    return f"{kind}{_word(name)}{kind}"


def _split(text: str, separator: str, limit: int = 0) -> list[str]:
    """Split outside strings. A group in `separator` is kept."""
    parts, start, count = [], 0, 0
    for found in re.finditer(f"{_STRING}|(?P<cut>{separator})", text):
        if found["cut"] and (not limit or count < limit):
            parts += [text[start : found.start()], *found.groups()[1:]]
            start, count = found.end(), count + 1
    return [part.strip() for part in [*parts, text[start:]]]
