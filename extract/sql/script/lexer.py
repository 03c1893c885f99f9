"""Cuts a script into coarse tokens, and takes out what is meant for the client.

sqlglot's tokenizer cannot do this: it gives up on the whole text at one stray character.
"""

import re
from dataclasses import dataclass, field
from functools import cache

from .families import family, grammar
from .notebooks import is_notebook, sql_cells
from .placeholders import placeholder_pattern, readable, readable_within, unquoted_within
from .results import DYNAMIC, TEMPLATE, Unparsed
from .tokens import Kind, Token, Tokens, at, find, match

MAX_STRAY_QUOTES = 8
DUMP_ROWS = 100

_STARTERS = (
    "comment|create|alter|drop|insert|update|delete|merge|begin|declare|grant|commit|truncate|show"
)
_BATCH_END = re.compile(
    rf"/[ \t]*(?=\n\s*(?:\Z|--|/\*|@|(?:{_STARTERS}|select|with|prompt|set|exit|rem)\b)|\Z)"
    r"|-- COMMAND -{5,}",
    re.I,
)
_SLASH = re.compile(r"/[ \t;]*(?=--|$)", re.M)
_GO = re.compile(r"go(?:[ \t]+\d+)?[ \t;]*(?=--|/\*|$)", re.I | re.M)
_DELIMITER = re.compile(r"delimiter[ \t]+(\S+)", re.I)
# Commands of sqlcmd, SQL*Plus, SnowSQL, BTEQ and the SQLite, DuckDB and MySQL shells.
_CLIENT_LINE = re.compile(
    r"(?::(?:setvar|r|on|connect|out)\b|[.!][a-z!]|@@?[\w./\\&$-]+(?:\.sql|[ \t;]*$)"
    r"|(?:prompt|pro|rem|remark|spool|whenever|define|undefine|acc|accept|conn|connect|source|pause"
    r"|host|ttitle|btitle|column|col)(?=\s|$)(?![ \t]*:=)).*",
    re.I | re.M,
)
_SQLPLUS_LINE = re.compile(
    r"(?:set[ \t]+\w+[ \t]+[^=\s(]|show\b|exec(?:ute)?[ \t]+(?!immediate)|quit\b|exit[ \t]*$).*",
    re.I | re.M,
)
_PSQL_COMMAND = re.compile(r"\\(\w+|[!.;]).*")
_COPY_DATA = re.compile(r".*?(?:^\\\.[ \t]*$|\Z)", re.S | re.M)
_COMMENT_MARK = re.compile(r"/\*|\*/")
_INSERT_VALUES = "INSERT|REPLACE IGNORE? INTO? TABLE? <name> ()? VALUES"
_TAG = re.compile(r"\{%[-+]?\s*(\w*)")
_JINJA_IN_STRING = r"\{\{ ?[^\W\d][^{}\n]{0,300}\}\}"


def _string(quote: str, backslash: bool) -> str:
    escape, special = (r"|\\.", r"\\") if backslash else ("", "")
    content = rf"[^{quote}{{{special}]++|{quote}{quote}{escape}|{_JINJA_IN_STRING}|\{{"
    return f"{quote}(?:{content})*+{quote}"


@cache
def _pattern(dialect: str, delimiter: str) -> re.Pattern[str]:
    rules, kin = grammar(dialect).tokenizer_class, family(dialect)
    backslash = "\\" in rules.STRING_ESCAPES
    strings = [_string("'", backslash), "[eE]" + _string("'", True)]
    names = [r"`[^`]*+`"]
    if '"' in rules.QUOTES and kin != "tsql":
        strings.append(_string('"', backslash))
    else:
        names.append(r'"(?:[^"]|"")*+"')
    if kin == "bigquery":
        strings.insert(0, r"[rRbB]{0,2}(?:'''.*?'''|\"\"\".*?\"\"\")")
    if kin == "hive":
        strings.append(r"""[rR](?:'[^']*'|"[^"]*")""")
    if kin == "oracle":
        strings.append(r"[nN]?[qQ]'(?:\[.*?\]|\{.*?\}|\(.*?\)|<.*?>|(?P<q>\S).*?(?P=q))'")
    if kin in ("tsql", "sqlite"):
        names.append(r"\[(?:[^\]\n]|\]\])*+\]")
    marks = [re.escape(mark) for mark in rules.COMMENTS if isinstance(mark, str)]
    # MySQL runs what is in /*!50001 ... */, and mysqldump writes views and triggers so.
    versioned = r"/\*!\d*|\*/(?!\*)|" if kin == "mysql" else ""
    stop = f"(?!{re.escape(delimiter)})" if delimiter != ";" else ""
    letter = rf"\w|{stop}\$(?![${{(])" + ("" if "#" in rules.COMMENTS else "|#(?![>-])")
    parts = {
        "batch": re.escape(delimiter) if stop else "(?!)",
        "comment": rf"{versioned}(?:{'|'.join(marks)})[^\n]*|\{{#.{{0,5000}}?#\}}",
        "block": r"/\*",
        "string": "|".join([*strings, "[nN]" + strings[kin == "bigquery"]]),
        "dollar": "(?!)" if kin in ("tsql", "mysql", "oracle") else r"\$(?:[^\W\d]\w*)?\$",
        "quoted": "|".join(names),
        "tag": r"\{%.{0,5000}?%\}",
        "placeholder": placeholder_pattern(dialect),
        "word": rf"(?:@@?|(?<![\w:'\"`\])]):(?=[^\W\d]))?(?:{letter})++",
        "unclosed": r"['\"`]",
        "symbol": r"::|:=|\S",
    }
    choices = "|".join(f"(?P<{name}>{part})" for name, part in parts.items())
    return re.compile(rf"[\s\ufeff\u200b\x00\x1a]*+(?:{choices})", re.S)


@cache
def _dump_pattern(dialect: str) -> re.Pattern[str]:
    """Match a long list of rows that hold no query."""
    string = _string("'", "\\" in grammar(dialect).tokenizer_class.STRING_ESCAPES)
    value = rf"[\d,.\s:+]++|-(?!-)|(?!select\b)\w++|{string}"
    row = rf"\((?:{value}|\((?:{value})*+\))*+\)"
    return re.compile(rf"(\s*{row})(?:\s*,\s*{row}){{{DUMP_ROWS},}}+", re.I | re.S)


@dataclass
class _Lexer:
    text: str
    dialect: str
    line: int
    # Where a quote opens that is taken to be a mistake.
    strays: set[int]
    tokens: Tokens = field(default_factory=list)
    gaps: list[Unparsed] = field(default_factory=list)
    position: int = 0
    delimiter: str = ";"
    statement_start: int = 0
    # The first quoted text that swallows the end of a statement, and whether a quote stays open.
    suspect: int | None = None
    unbalanced: bool = False
    # For each open Jinja block, the index from which its tokens are dropped.
    blocks: list[int | None] = field(default_factory=list)

    def run(self) -> None:
        text, tokens = self.text, self.tokens
        pattern = _pattern(self.dialect, self.delimiter)
        while found := pattern.match(text, self.position):
            group = found.lastgroup or ""
            start = found.start(group)
            spaced = start > self.position or text[start - 2 : start] in ("*/", "%}", "#}")
            breaks = text.count("\n", self.position, start) if spaced else 0
            self.line += breaks
            if breaks or self.statement_start == len(tokens) or found[group] == "\\":
                self.position = start
                if self._client_command():
                    pattern = _pattern(self.dialect, self.delimiter)
                    continue
            self.position = found.end()
            value = found[group]
            if group == "symbol":
                tokens.append(Token(Kind.SYMBOL, value, value, self.line, spaced))
                if value == ";":
                    self._end_statement()
            elif group == "word" and (spaced or at(tokens, len(tokens) - 1).word):
                tokens.append(Token(Kind.WORD, value, value.upper(), self.line, spaced))
                if tokens[-1].word == "VALUES":
                    self._shorten_dump()
            else:
                self._other(group, value, start, spaced)
                self.line += text.count("\n", start, self.position)

    def _other(self, group: str, value: str, start: int, spaced: bool) -> None:
        if group in ("word", "placeholder"):
            self._name_part(value if group == "word" else readable(value), spaced)
        elif group == "unclosed" or start in self.strays:
            self.unbalanced |= start not in self.strays
            self._unclosed(start)
        elif group in ("string", "quoted"):
            if self.suspect is None and "\n" in value and re.search(r"(?i)(;|\ngo)\s*\n", value):
                self.suspect = start
            if group == "quoted":
                self._add(Kind.QUOTED, readable_within(value), spaced)
            else:
                self._add(Kind.STRING, unquoted_within(value), spaced)
        elif group == "dollar":
            if (end := self.text.find(value, self.position)) < 0:
                self._unclosed(start)
            else:
                self.position = end + len(value)
                self._add(Kind.STRING, self.text[start : self.position], spaced)
        elif group == "block":
            self._block_comment(start)
        elif group == "tag":
            self._tag(value)
        elif group == "batch":
            self._end_batch()

    def _shorten_dump(self) -> None:
        """Keep the first row of a dump: the others say no more, and would take long to parse."""
        inserts = match(self.tokens, _INSERT_VALUES, self.statement_start) == len(self.tokens)
        if inserts and (rows := _dump_pattern(self.dialect).match(self.text, self.position)):
            self.tokens += lex(rows[1], self.dialect, self.line)[0]
            self._pass(rows)

    def _add(self, kind: Kind, text: str, spaced: bool = True) -> None:
        self.tokens.append(Token(kind, text, "", self.line, spaced))

    def _name_part(self, text: str, spaced: bool) -> None:
        """Add a word or a placeholder, as one token with any that it touches."""
        last = at(self.tokens, len(self.tokens) - 1)
        filled = text[0] == "{"
        if not spaced and (last.kind is Kind.PLACEHOLDER or (filled and last.kind is Kind.WORD)):
            self.tokens[-1] = last._replace(kind=Kind.PLACEHOLDER, text=last.text + text, word="")
        elif filled:
            self._add(Kind.PLACEHOLDER, text, spaced)
        else:
            self.tokens.append(Token(Kind.WORD, text, text.upper(), self.line, spaced))

    def _unclosed(self, start: int) -> None:
        """Give up on the statement, and go on after its end."""
        self._add(Kind.UNCLOSED, self.text[start : start + 20].partition("\n")[0])
        end = re.compile(r";|\n(?=go\s)|\Z", re.I).search(self.text, start)
        self.position = end.start() if end else len(self.text)

    def _block_comment(self, start: int) -> None:
        nests = grammar(self.dialect).tokenizer_class.NESTED_COMMENTS
        depth, first_end = 1, None
        for mark in _COMMENT_MARK.finditer(self.text, start + 2):
            if mark[0] == "*/":
                depth -= 1
                first_end = first_end or mark.end()
            elif nests:
                depth += 1
            if depth == 0:
                self.position = mark.end()
                return
        if first_end:
            self.position = first_end
        else:
            self._add(Kind.UNCLOSED, "/*")
            self.position = len(self.text)

    def _tag(self, tag: str) -> None:
        """Keep the first branch of a Jinja `if` and one round of a `for`."""
        found = _TAG.match(tag)
        name = found[1] if found else ""
        if name in ("if", "for"):
            self.blocks.append(None)
        elif name in ("macro", "call") or (name == "set" and "=" not in tag):
            self.blocks.append(len(self.tokens))
        elif name in ("else", "elif") and self.blocks and self.blocks[-1] is None:
            self.blocks[-1] = len(self.tokens)
        elif name in ("endif", "endfor", "endmacro", "endcall", "endset") and self.blocks:
            start = self.blocks.pop()
            if start is not None and (dropped := self.tokens[start:]):
                del self.tokens[start:]
                self.statement_start = min(self.statement_start, start)
                if any(token.kind is Kind.QUOTED or token.word[:1].isalpha() for token in dropped):
                    what = (
                        "a later branch of {% if %}" if name == "endif" else f"{{% {name[3:]} %}}"
                    )
                    reason = f"the SQL in {what} is not followed"
                    self.gaps.append(Unparsed(dropped[0].line, TEMPLATE, reason))
        if name == "include":
            self.gaps.append(Unparsed(self.line, TEMPLATE, "{% include %} is not followed"))

    def _end_batch(self) -> None:
        self._add(Kind.BATCH, "")
        self.statement_start = len(self.tokens)

    def _end_statement(self) -> None:
        start, self.statement_start = self.statement_start, len(self.tokens)
        if at(self.tokens, start).word == "COPY" and find(self.tokens, "FROM STDIN", start):
            data = _COPY_DATA.match(self.text, self.position)
            # Without the closing mark the rows come from outside the file.
            if data and data[0].rstrip().endswith("\\."):
                self._pass(data)

    def _pass(self, found: re.Match[str]) -> None:
        self.line += found[0].count("\n")
        self.position = found.end()

    def _client_command(self) -> bool:
        """Deal with a line that is not SQL, if one starts here."""
        text, position, kin = self.text, self.position, family(self.dialect)
        between = self.statement_start == len(self.tokens)
        if found := _BATCH_END.match(text, position) or (
            (between or kin in ("tsql", "")) and _GO.match(text, position)
        ):
            self._end_batch()
        elif found := _PSQL_COMMAND.match(text, position):
            self._psql_command(found[1].lower(), found[0])
        elif not between:
            return False
        elif found := _SLASH.match(text, position):
            self._end_batch()
        elif found := _DELIMITER.match(text, position):
            self.delimiter = found[1]
            self._end_batch()
        else:
            found = _CLIENT_LINE.match(text, position)
            found = found or (_SQLPLUS_LINE.match(text, position) if kin == "oracle" else None)
        if found:
            self._pass(found)
        return bool(found)

    def _psql_command(self, name: str, command: str) -> None:
        if name == "copy":
            self.tokens += lex(command[1:].rstrip("; \t"), self.dialect, self.line)[0]
        elif name == "gexec":
            self.gaps.append(Unparsed(self.line, DYNAMIC, "\\gexec runs the rows of a query"))
        if name in ("copy", "g", "gx", "gset", "gexec", ";"):
            self.tokens.append(Token(Kind.SYMBOL, ";", ";", self.line))
            self.statement_start = len(self.tokens)


def lex(text: str, dialect: str, line: int = 1) -> tuple[Tokens, list[Unparsed]]:
    """Return the tokens of `text`, whose first line is `line`, and what had to be left out."""
    text, gaps = sql_cells(text) if is_notebook(text) else (text, [])
    strays: set[int] = set()
    while True:
        lexer = _Lexer(text, dialect, line, strays)
        lexer.run()
        if lexer.unbalanced and not dialect:
            # With no dialect to go by, a backslash may escape a quote, and # start a comment.
            other = _Lexer(text, "mysql", line, strays)
            other.run()
            lexer = lexer if other.unbalanced else other

        # One missing quote turns the rest of the text inside out: blame the likeliest and retry.
        if not lexer.unbalanced or lexer.suspect is None or len(strays) == MAX_STRAY_QUOTES:
            return lexer.tokens, gaps + lexer.gaps
        strays.add(lexer.suspect)
