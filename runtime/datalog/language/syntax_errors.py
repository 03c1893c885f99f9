"""Say why a text does not parse, in words for someone new to Datalog."""

import re
from functools import partial

from lark import UnexpectedInput, UnexpectedToken

from ..errors import DatalogError, NeedsSouffle, did_you_mean
from .syntax import Place

_FEATURES = {"[": "records", "$": "algebraic data types", "@": "user-defined functors"}
# Group 1 is a sign of the rest of Soufflé's language, outside comments and text.
_FOREIGN = re.compile(
    r"""//[^\n]* | /\*[\s\S]*?\*/ | "(?:\\.|[^"\\])*" | (
        [\[$@]
      | \.(?:comp|init|functor|pragma|printsize|limitsize|lattice|override|\w+_type)(?=\s)
      | \b(?:eqrel|btree_delete|choice-domain)\b
      | \b(?:ord|autoinc|to_unsigned|recursive_iteration_cnt|debug_delta)(?=\s*\()
      | \b[0-9][0-9a-fA-Fx]*u\b
    )""",
    re.VERBOSE,
)
_DIRECTIVES = (".decl", ".type", ".input", ".output", ".include", ".once")
_FUNCTORS = "cat, strlen, substr, min, max, range, to_string, to_number and to_float"
_KEYWORDS = {
    *("count", "sum", "min", "max", "mean", "range", "cat", "strlen", "substr"),
    *("match", "contains", "as", "true", "false"),
}
_PUNCTUATION = {
    "LPAR": "`(`",
    "RPAR": "`)`",
    "RBRACE": "`}`",
    "COMMA": "`,`",
    "COLON": "`:`",
    "DOT": "`.`",
    "SUBTYPE": "`<:`",
}
# What the text at the error starts with, and the cause that it suggests.
_HABITS = {
    "'": "Text goes in double quotes.",
    "“": "Text goes in straight double quotes.",
    '"': "This text has no closing quote.",
    "/*": "This comment has no closing `*/`.",
    "#": "There is no preprocessor: write `.include`, and `//` for a comment.",
    "%": "A comment starts with `//`.",
    "?-": 'A question is a rule, such as `answer(c) :- flows("users.email", c).`',
    "<-": "Write `:-` between a rule's head and its body.",
    ":=": "Write `:-` between a rule's head and its body.",
    "==": "Write `=` to compare.",
    "<>": "Write `!=` for different.",
    "&&": "Write `,` for and.",
    "||": "Write `;` for or.",
}
_WORDS = {"and": "Write `,` for and.", "or": "Write `;` for or.", "not": "Write `!` for not."}


def place_at(text: str, file: str, position: int, width: int) -> Place:
    line_start = text.rfind("\n", 0, position) + 1
    line = text[line_start:].partition("\n")[0].removesuffix("\r")
    return Place(file, text.count("\n", 0, position) + 1, position - line_start + 1, width, line)


def explain_syntax_error(error: UnexpectedInput, text: str, file: str) -> DatalogError:
    token = error.token if isinstance(error, UnexpectedToken) else None
    expected = set(error.accepts) if isinstance(error, UnexpectedToken) else set()
    start = error.pos_in_stream or 0

    at = partial(place_at, text, file)

    def problem(cause: str, place: Place) -> DatalogError:
        return DatalogError(f"Syntax error. {cause}", place)

    for sign in _FOREIGN.finditer(text):
        if sign[1] and sign.start() <= start:
            feature = "unsigned numbers" if sign[1][0].isdigit() else f"`{sign[1]}`"
            return NeedsSouffle(_FEATURES.get(sign[1], feature), at(sign.start(), len(sign[1])))
    if token is not None and token.type == "$END":
        place = at(token.end_pos or 0, 1)
        if "DOT" in expected:
            return problem("A rule or fact ends with `.`", place)
        return problem(f"The program ends too soon.{_expectation(expected)}", place)

    found = str(token) if token is not None else text[start]
    place, before = at(start, len(found)), text[:start].rstrip()
    last = re.search(r"\.?\w*$", before[-80:])
    word = last[0] if last else ""
    word_place = at(len(before) - len(word), len(word))
    statement = before[before.rfind(".") :]
    if found == "{" and statement.startswith(".type"):
        return NeedsSouffle("algebraic data types", place)
    if found == "<=" and before.endswith(")") and ":-" not in statement:
        return NeedsSouffle("subsumption", place)
    if found == "." and (directive := re.match(r"\.\w+", text[start:])) and "DECL" in expected:
        hint = did_you_mean(directive[0], _DIRECTIVES)
        return problem(f"`{directive[0]}` is not a directive.{hint}", at(start, directive.end()))
    for habit, cause in _HABITS.items():
        is_whole_text = habit == '"' and token is not None
        if not is_whole_text and habit in (text[i : i + len(habit)] for i in (start, start - 1)):
            return problem(cause, place)
    if word in _KEYWORDS and found in (",", ")", "=", "!=", "<", ">", "."):
        return problem(f"`{word}` is a keyword: give the variable another name.", word_place)
    if word == "count" and found != ":":
        return problem("Count like this: `n = count : { column(_, r, _) }`.", word_place)
    if word == "not":
        return problem(_WORDS[word], word_place)
    if found.lower() in _WORDS:
        return problem(_WORDS[found.lower()], place)
    if found == "(" and word:
        return problem(f"`{word}` is not a functor. The functors are {_FUNCTORS}.", word_place)
    if found == "." and word and text[start + 1 : start + 2].isalpha():
        return problem("The name of a column or relation goes in double quotes.", word_place)
    return problem(f"Unexpected `{found}`.{_expectation(expected)}", place)


def _expectation(expected: set[str]) -> str:
    choices = [shown for name, shown in _PUNCTUATION.items() if name in expected]
    if "NAME" in expected:
        choices = ["a name", *(["a value"] if "STRING" in expected else [])]
    elif "EQUAL" in expected:
        choices.append("a comparison" if "LESSTHAN" in expected else "`=`")
    return f" Expected {' or '.join(choices)}." if choices else ""
