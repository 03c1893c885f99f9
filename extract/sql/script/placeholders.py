"""Text that a client or a scheduler fills in before the database sees it."""

import re
from collections.abc import Iterator

from sqlglot import exp

from .families import family, in_quotes
from .tokens import Kind, Token, Tokens, at, keywords, match, string_value

_JINJA = r"\{\{(?:[^{}]|\{[^{}]*\}){1,2000}?\}\}"
_EVERYWHERE = rf"{_JINJA}|\$\{{[^{{}}\n]+\}}|\$\(\w+\)|%\(\w+\)s|&\{{\w+\}}|<%\s*[\w.]+\s*%>"
_FORMAT_FIELD = r"\{(?:[^\W\d][\w.]*|\d*)\}"
# After a value these signs are operators; SQL*Plus takes one dot as the end of the name.
_SUBSTITUTION = r"(?<![\w)\]'&])(?<![\w)] &)&&?\w+(?:\.(?=\.))?"
_PERCENT = r"(?<![\w)\]'])%s\b"
_BY_FAMILY = {
    "oracle": r"&&?\w+\.?",
    "hive": r"(?<!\w)\$[^\W\d]\w*",
    "postgres": r"""(?<![\w:'"\])]):(?:'\w+'|"\w+")""",
    "clickhouse": r"\{\w+: ?Identifier\}",
}
_IN_QUOTES = re.compile(_EVERYWHERE + r"|\{[^\W\d][\w.]*\}")
_JINJA_CALL = re.compile(r"\{\{ ?[^\W\d][^{}\n(\[]{0,300}[(\[][^{}\n]{0,300}\}\}")
_CONTAINERS = re.compile(
    r"^(?:params?|var_value|var_json|var|env_var|dag_run_conf|hiveconf|hivevar|env)_(?:get_)?(?=.)"
)
_WHOLE = re.compile(r"(?:\{\w+\})+")
_BEFORE_TABLE = keywords("FROM JOIN INTO TABLE UPDATE VIEW EXISTS USING TRUNCATE USE SCHEMA COPY")
_BEFORE_NUMBER = keywords("INTERVAL TOP LIMIT OFFSET FIRST NEXT")
_BEFORE_STRING = keywords("DATE TIMESTAMP TIME DATETIME ZONE")


def placeholder_pattern(dialect: str) -> str:
    # In DuckDB {} is an empty struct.
    field = r"\{[^\W\d][\w.]*\}" if dialect == "duckdb" else _FORMAT_FIELD
    own = _BY_FAMILY.get(family(dialect))
    return "|".join(filter(None, (_EVERYWHERE, own, field, _SUBSTITUTION, _PERCENT)))


def readable(placeholder: str) -> str:
    """Return a stable name: `{{ params.schema | lower }}` gives `{schema}`."""
    core = re.split(r"\||: ?Identifier", placeholder.removesuffix("s" * (placeholder[0] == "%")))[0]
    name = _CONTAINERS.sub("", "_".join(re.findall(r"\w+", core)).lower())
    return f"{{{name or 'value'}}}"


def readable_within(quoted: str) -> str:
    return _IN_QUOTES.sub(lambda found: readable(found[0]), quoted)


def unquoted_within(string: str) -> str:
    """Take the quotes out of Jinja calls in a string, where they would end it early."""
    if "{{" not in string:
        return string
    return _JINJA_CALL.sub(lambda found: re.sub(r"['\"]", "", found[0]), string)


def _is_named(tokens: Tokens, index: int) -> bool:
    """Whether the token is part of a table's name."""
    before = at(tokens, index - 1).word
    if before == "FROM":
        in_function = match(tokens, "EXTRACT|SUBSTRING|TRIM (", index - 4)
        return not in_function and at(tokens, index - 2).word != "DISTINCT"
    return before in _BEFORE_TABLE


def _parts(tokens: Tokens) -> Iterator[Token]:
    """Yield the tokens, with bind variables that name a table turned into placeholders."""
    index = 0
    while index < len(tokens):
        token = tokens[index]
        if end := token.word == "IDENTIFIER" and match(tokens, "IDENTIFIER ( _ )", index):
            argument = tokens[index + 2]
            if argument.kind is Kind.STRING:
                text = readable_within(string_value(argument))
                kind = Kind.PLACEHOLDER if "{" in text else Kind.WORD
                token = token._replace(kind=kind, text=text, word="")
            else:
                token = token._replace(kind=Kind.PLACEHOLDER, text=readable(argument.text), word="")
            index = end - 1
        elif token.word[:1] == ":" and token.kind is Kind.WORD:
            in_name = at(tokens, index - 1).word == "." or _is_named(tokens, index)
            if token.word in (":NEW", ":OLD") and at(tokens, index + 1).word == ".":
                token = token._replace(text=token.text[1:])
            elif in_name or (at(tokens, index + 1).word == "." and token.spaced):
                token = token._replace(kind=Kind.PLACEHOLDER, text=readable(token.text), word="")
        yield token
        index += 1


def fill(tokens: Tokens, dialect: str) -> Tokens:
    """Write each placeholder as something that parses where it stands."""
    tokens = list(_parts(tokens))
    for index, token in enumerate(tokens):
        if token.kind is not Kind.PLACEHOLDER:
            continue
        before, after = at(tokens, index - 1).word, at(tokens, index + 1).word
        if before in _BEFORE_NUMBER and after != ".":
            text = "1"
        elif before in _BEFORE_STRING:
            text = f"'{token.text}'"
        else:
            text = in_quotes(token.text, dialect)
        tokens[index] = token._replace(text=text)
    return tokens


def restore_values(tree: exp.Expr) -> None:
    """Turn the placeholders that were parsed as columns into values."""
    for column in list(tree.find_all(exp.Column)):
        assigned = column.arg_key == "this" and isinstance(
            column.parent and column.parent.parent, exp.Update
        )
        if not column.table and not assigned and _WHOLE.fullmatch(column.name):
            column.replace(exp.Placeholder(this="_".join(re.findall(r"\w+", column.name))))


def drop_clauses(tree: exp.Expr) -> list[str]:
    """Remove and return the placeholders that pass for aliases, as in `FROM t {{ filter }}`."""
    qualifiers = {column.table for column in tree.find_all(exp.Column)}
    aliases = [
        alias
        for alias in tree.find_all(exp.TableAlias)
        if isinstance(alias.parent, exp.Table)
        and _WHOLE.fullmatch(alias.name)
        and alias.name not in qualifiers
    ]
    return [alias.pop().name for alias in aliases]
