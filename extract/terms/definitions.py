"""definitions.yml. A mistake in it stops the build, since checks rest on what it says."""

import re
from datetime import date
from difflib import get_close_matches

import yaml
from sqlglot import exp
from yaml import MappingNode, Node, ScalarNode, SequenceNode

from ..dbt.documents import parse_mapping
from ..facts import Facts, InputError
from ..files.workspace import Workspace
from .glossary import STATUSES, Glossary, Term, Written, parsed, term_id

MAX_MISTAKES = 20
KINDS = ("entity", "measure", "term")
KEYS = (
    *("name", "kind", "definition", "synonyms", "columns", "owner", "status", "approved_on"),
    *("grain", "required_filters", "sensitivity"),
)
_HINTS = {
    "\t": "Indent with spaces, not tabs",
    "```": "Remove the lines with ```",
    "\xa0": "Replace the no-break space with a plain one",
}
_Loader = getattr(yaml, "CSafeLoader", yaml.SafeLoader)
_Fields = dict[str, tuple[Node, Node]]


def read_definitions(files: list[str], workspace: Workspace, glossary: Glossary) -> list[Term]:
    terms: dict[str, Term] = {}
    mistakes: list[tuple[str, int, str]] = []
    for file in files:
        unread = Facts()
        text = workspace.read(file, unread) or ""
        reader = _Reader(file, glossary)
        reader.mistakes += [(file, int(row[1]), str(row[3])) for row in unread.rows["warning"]]
        for term in reader.terms(text):
            if (first := terms.setdefault(term.id, term)) is not term:
                problem = f"'{term.name}' is already defined at {first.file}:{first.line}"
                reader.mistakes.append((file, term.line, problem))
        mistakes += sorted(set(reader.mistakes))
    if mistakes:
        lines = [f"{file}:{line}: {problem}" for file, line, problem in mistakes[:MAX_MISTAKES]]
        more = [f"and {len(mistakes) - len(lines)} more"] * (len(mistakes) > len(lines))
        raise InputError("\n".join(lines + more))
    return list(terms.values())


class _Reader:
    """Works on YAML's nodes, which keep every line, repeated keys, and `NO` as text."""

    def __init__(self, file: str, glossary: Glossary) -> None:
        self._file = file
        self._glossary = glossary
        self.mistakes: list[tuple[str, int, str]] = []

    def terms(self, text: str) -> list[Term]:
        if (root := self._document(text)) is None:
            return []
        top = self._fields(root) if isinstance(root, MappingNode) else {}
        if "terms" not in top:
            first = root.value[0] if isinstance(root, SequenceNode) and root.value else root
            keys = self._fields(first) if isinstance(first, MappingNode) else {}
            if "name" in keys or get_close_matches("terms", keys):
                self._mistake(root, "the terms must be a list under `terms:`")
            else:
                reason = "the file has no `terms:`, so it is taken for another tool's"
                self._glossary.warn(self._file, 1, reason)
            return []
        for key in top.keys() & set(KEYS):
            self._mistake(top[key][0], f"`{key}` must be indented under its term")
        listed = top["terms"][1]
        if not isinstance(listed, SequenceNode):
            if not _is_empty(listed):
                self._mistake(listed, "`terms` must be a list: start each term with `- name:`")
            return []
        return list(filter(None, map(self._term, listed.value)))

    def _document(self, text: str) -> Node | None:
        # This holds the file to the limits on nesting and aliases. Dates are checked later.
        _, line, problem = parse_mapping(re.sub(r"\d{4}-\d\d?-", "day", text))
        try:
            if not problem:
                return yaml.compose(text, _Loader)
        except yaml.MarkedYAMLError as error:
            line = error.problem_mark.line + 1 if error.problem_mark else 1
            problem = " ".join(filter(None, [error.context, error.problem]))
        written = "".join(text.split("\n")[max(line - 2, 0) : line])
        hint = next((f". {hint}" for mark, hint in _HINTS.items() if mark in written), "")
        self.mistakes.append((self._file, line, f"this is not valid YAML: {problem}{hint}"))
        return None

    def _fields(self, mapping: MappingNode) -> _Fields:
        fields: _Fields = {}
        inherited: _Fields = {}
        for key, value in mapping.value:
            name = "_".join(self._text(key, "a key").lower().replace("-", " ").split())
            if name == "<<":
                for each in value.value if isinstance(value, SequenceNode) else [value]:
                    if isinstance(each, MappingNode):
                        inherited = self._fields(each) | inherited
            elif fields.setdefault(name, (key, value))[0] is not key:
                self._mistake(key, f"`{name}` is given twice. Is a `-` missing before a term?")
        return inherited | fields

    def _term(self, node: Node) -> Term | None:
        if not isinstance(node, MappingNode):
            if not _is_empty(node):
                self._mistake(node, "a term needs keys, as in `- name: Revenue`")
            return None
        fields = self._fields(node)
        for key in fields.keys() - set(KEYS):
            self._mistake(fields[key][0], _unknown("key", key, KEYS))
        given = {key: value for key, (_, value) in fields.items() if not _is_empty(value)}

        def text(key: str) -> str:
            return self._text(given[key], f"`{key}`") if key in given else ""

        def texts(key: str, split: bool = True) -> list[Written]:
            return self._texts(given[key], key, split) if key in given else []

        def choice(key: str, valid: tuple[str, ...]) -> str:
            if (word := text(key).lower()) and word not in valid:
                self._mistake(given[key], _unknown(key, word, valid))
            return word

        name = " ".join(text("name").split())
        if not term_id(name):
            self._mistake(node, "this term has no `name`")
            return None
        term = Term(name, choice("kind", KINDS), self._file, _line(node))
        term.status = choice("status", STATUSES)
        term.synonyms = [each.text for each in texts("synonyms")]
        term.sensitivity = [each.text.lower() for each in texts("sensitivity")]
        term.columns = texts("columns")
        term.filters = texts("required_filters", split=False)
        grain = " and ".join(each.text for each in texts("grain", split=False))
        term.details = {
            "definition": text("definition"),
            "owner": text("owner"),
            "approved_on": self._date(given["approved_on"]) if "approved_on" in given else "",
            "grain": grain[12:] if grain.lower().startswith("one row per ") else grain,
        }
        term.details = {key: value for key, value in term.details.items() if value}
        for written in term.filters:
            self._check_filter(written)
        return term

    def _check_filter(self, written: Written) -> None:
        tree = parsed(written.text)
        if any(quote in written.text for quote in "\u2018\u2019") and "'" not in written.text:
            problem = "has curly quotes. Write straight ones"
        elif tree is None or not tree.find(exp.Column):
            problem = "is not an SQL condition on columns, such as orders.status <> 'cancelled'"
        else:
            return
        self.mistakes.append((self._file, written.line, f"the filter `{written.text}` {problem}"))

    def _date(self, node: Node) -> str:
        text = self._text(node, "`approved_on`")
        try:
            return date.fromisoformat(text.replace("T", " ").partition(" ")[0]).isoformat()
        except ValueError:
            self._mistake(node, f"`approved_on` is '{text}'. Write a date as YYYY-MM-DD")
            return ""

    def _text(self, node: Node, what: str) -> str:
        if isinstance(node, ScalarNode):
            return str(node.value).replace("\0", "").strip()
        self._mistake(node, f"{what} must be text. Put quotes around text with `:`, `[` or `{{`")
        return ""

    def _texts(self, node: Node, key: str, split: bool) -> list[Written]:
        """One text may stand for a list, with commas if `split`."""
        if isinstance(node, SequenceNode):
            found = [(self._text(each, f"each of `{key}`"), each) for each in node.value]
        else:
            text = self._text(node, f"`{key}`, if it is not a list,")
            found = [(part.strip(), node) for part in (text.split(",") if split else [text])]
        return [Written(text, self._file, _line(each)) for text, each in found if text]

    def _mistake(self, node: Node, problem: str) -> None:
        self.mistakes.append((self._file, _line(node), problem))


def _line(node: Node) -> int:
    return int(node.start_mark.line) + 1


def _is_empty(node: Node) -> bool:
    return node.tag.endswith(":null")


def _unknown(noun: str, word: str, valid: tuple[str, ...]) -> str:
    near = get_close_matches(word, valid, n=1, cutoff=0.5)
    hint = f" Did you mean '{near[0]}'?" if near else ""
    return f"unknown {noun} '{word}'.{hint} Choose from: {', '.join(valid)}."
