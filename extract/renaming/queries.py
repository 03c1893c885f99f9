"""The edits to SQL: in scripts, in models and macros, and in strings of Python."""

import re
from collections import defaultdict

from sqlglot import exp

from ..inputs import Script
from ..sql.script import Parsed, parse_model, parse_script
from .marks import MARK, Mark, Marked
from .references import Action, References
from .request import Plan, Request, line_at

_HAS_RENAME = ("duckdb", "snowflake")
_QUOTES = {'"': '"', "`": "`", "[": "]"}
_STAR = re.compile(
    r"(?:(?<=select)|(?<=distinct)|(?<=,)|^)\s*((?:\w+\.)?)\*(?!\s*[\d(])", re.IGNORECASE
)
_NAMES_COLUMNS = re.compile(
    r"unique_key|cluster_by|partition_by|merge_\w+|check_cols|updated_at|event_time|sort|dist|indexes|order_by|incremental_predicates"
)
_ARGUMENT = re.compile(r"""'[^']*'|"[^"]*"|(\w+)\s*=""")
_MODIFIER = re.compile(r"\s*(exclude|except|replace|rename)\b\s*(\(|[\w\"]+)", re.IGNORECASE)
_IN_A_REPORT = "a report reads the column: rename it there with the report's own tool"
_BRACKETS = re.compile(r"'[^']*'|[()]")


def _modifiers(text: str, end: int) -> tuple[int, int | None]:
    """Return where EXCLUDE and the like end after a star, and where its RENAME's list starts."""
    renames = None
    while found := _MODIFIER.match(text, end):
        end, depth = found.end(), int(found[2] == "(")
        renames = end if depth and found[1].lower() == "rename" else renames
        while depth and (bracket := _BRACKETS.search(text, end)):
            end, depth = bracket.end(), depth + (bracket[0] == "(") - (bracket[0] == ")")
    return end, renames


def _outside_sql(file: str) -> str:
    if file.endswith(".sql"):
        return "Jinja that is not rendered as SQL names the column"
    return "the column's name stands here outside any SQL, and may mean that column"


class SqlEdits:
    def __init__(self, marked: Marked, plan: Plan) -> None:
        self.marked, self.plan = marked, plan
        self.request: Request = marked.request
        # What each place where a mark ends up asks for; None is to leave it alone.
        self._asked: defaultdict[int, set[Action | None]] = defaultdict(set)
        self._quoted: set[int] = set()
        self._rendered: set[int] = set()
        self._unread: set[int] = set()

    def run(self) -> None:
        for script in self.marked.scripts():
            numbers = {int(number) for number in MARK.findall(script.sql)}
            self._rendered |= numbers
            if script.file in self.request.files | self.request.tests:
                self._script(script)
            else:
                for number in numbers:
                    self._asked[number].add(None)
        for number, mark in enumerate(self.marked.marks):
            self._mark(number, mark)

    def _script(self, script: Script) -> None:
        sql, dialect = script.sql, script.dialect
        for found in [parse_model(sql, dialect)] if script.is_model else parse_script(sql, dialect):
            if isinstance(found, Parsed):
                self._statement(script, found)
            elif self.request.word.search(MARK.sub("", sql)):
                reason = (
                    f"SQL that could not be read may name the column: {MARK.sub('', found.reason)}"
                )
                self.plan.obstacles.add((script.file, script.line(found.line), reason))

    def _statement(self, script: Script, found: Parsed) -> None:
        numbers: dict[int, int] = {}
        left: dict[int, list[str]] = {}
        for name in found.tree.find_all(exp.Identifier):
            if marks := MARK.findall(name.name):
                left[id(name)] = marks
                name.set("this", MARK.sub("", name.name))
                if len(marks) == 1:
                    numbers[id(name)] = int(marks[0])
                    self._quoted |= {int(marks[0])} if name.quoted else set()

        def line(node: exp.Expr) -> int:
            lines = (part.meta_get("line") for part in node.dfs())
            own = next(filter(None, lines), None)
            return script.line(own + found.line_offset if own else found.line)

        references = References(self.request, found.tree, script.target, bool(script.target))
        if script.is_bi and not script.file.endswith(".lkml"):
            # This SQL is a translation, so an edit to it is no edit to the file.
            nodes = [node for node, _ in references.actions] + [s[0] for s in references.stars]
            self.plan.obstacles |= {(script.file, line(node), _IN_A_REPORT) for node in nodes}
            return
        for node, action in references.actions:
            if id(node) in numbers:
                self._asked[numbers[id(node)]].add(action)
                left.pop(id(node), None)
            else:
                writer = "Jinja" if script.file.endswith(".sql") else "code or a default"
                why = f"{writer} writes the column's name here"
                self.plan.obstacles.add((script.file, line(node), why))
        for number in (number for marks in left.values() for number in marks):
            self._asked[int(number)].add(None)
        self.plan.obstacles |= {
            (script.file, line(node), why) for node, why in references.obstacles
        }
        for star, action, columns in references.stars:
            self._star(script, line(star), action, columns)

    def _star(self, script: Script, line: int, action: Action, columns: list[str] | None) -> None:
        old, new = self.request.old, self.request.new
        lines = self.marked.texts.get(script.file, "").split("\n")
        text = lines[line - 1] if line <= len(lines) else ""
        stars = list(_STAR.finditer(text))
        pair = f"{new} as {old}" if action is Action.KEEP_NAME else f"{old} as {new}"
        is_plain = columns is not None and all(re.fullmatch(r"[a-z_]\w*", name) for name in columns)
        if not stars or not (is_plain or script.dialect in _HAS_RENAME):
            why = "a * passes the column on, and cannot be given an alias: list the columns"
            self.plan.obstacles.add((script.file, line, why))
            return
        # The query's own star comes after those of its CTEs. The rebuild checks the choice.
        star, before = stars[-1], sum(len(earlier) + 1 for earlier in lines[: line - 1])
        end, renames = _modifiers(self.marked.texts[script.file], before + star.end())
        if script.dialect not in _HAS_RENAME:
            listed = ", ".join(star[1] + (pair if name == old else name) for name in columns or ())
            self.plan.edit(script.file, before + star.start(1), end, listed)
        elif renames:
            self.plan.edit(script.file, renames, renames, f"{pair}, ")
        else:
            self.plan.edit(script.file, end, end, f" rename ({pair})")

    def _mark(self, number: int, mark: Mark) -> None:
        request, text = self.request, self.marked.texts[mark.file]
        asked = self._asked[number]
        reason = ""
        if mark.setting == "config":
            tag = text[text.rfind("config", 0, mark.start) : mark.start]
            key = next(filter(None, reversed(_ARGUMENT.findall(tag))), "")
            if mark.file == request.file and _NAMES_COLUMNS.fullmatch(key):
                asked = {Action.REPLACE}
            elif key.endswith("hook") and mark.file == request.file:
                reason = "a hook names the column"
        elif len(asked) > 1:
            reason = "this text is rendered both where it means the column and where it does not"
        elif (
            number not in self._rendered
            and mark.file in request.files
            and not mark.file.endswith(".py")
        ):
            before = text[text.rfind("\n", 0, mark.start) + 1 : mark.start]
            reason = "" if "--" in before else _outside_sql(mark.file)
        if reason:
            self.plan.obstacles.add((mark.file, line_at(text, mark.start), reason))
        elif action := next(iter(asked), None):
            self._apply(mark, action, number in self._quoted)

    def _apply(self, mark: Mark, action: Action, is_quoted: bool) -> None:
        text = self.marked.texts[mark.file]
        old = text[mark.start : mark.end]
        new = self.request.like(old)
        opening = text[mark.start - 1] if is_quoted and text[mark.start - 1] in _QUOTES else ""
        keyword = "AS" if re.search(r"\bSELECT\b", text) else "as"
        between = f"{_QUOTES.get(opening, '')} {keyword} {opening}"
        names = {Action.REPLACE: [new], Action.KEEP_NAME: [new, old], Action.GIVE_NAME: [old, new]}
        self.plan.edit(mark.file, mark.start, mark.end, between.join(names[action]))
