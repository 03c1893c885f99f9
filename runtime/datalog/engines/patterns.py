"""`match` on DuckDB. Soufflé's patterns are ECMAScript over bytes; DuckDB's, RE2 over characters.

Text and pattern are both respelt with one character for each byte, and only syntax that the two
read alike is accepted.
"""

import re

from ..errors import DatalogError, NeedsSouffle
from ..language.syntax import Place
from .tables import literal

_ESCAPED = r"\\[!-/:-@\[-`{-~dDwWsStnrfv]"
_IN_CLASS = r"[ -,.-Z_-~]"
_CLASS = (
    rf"\[\^?(?:(?:-|{_IN_CLASS}-{_IN_CLASS}|{_IN_CLASS}|\\[!-/:-@\[-`{{-~dwstnrfv])"
    rf"(?:{_IN_CLASS}-{_IN_CLASS}|[^-\[\]\\]|\\[!-/:-@\[-`{{-~dwstnrfv])*-?"
    r"|[^-\[\]\\^][^-\[\]\\]*-?)\]"
)
_REPEAT = r"(?:[*+?]|\{[0-9]{1,3}(?:,[0-9]{0,3})?\})\??"
_ATOM = rf"[^\\\[\]{{}}()*+?|^$]|{_ESCAPED}|{_CLASS}|\)"
_PORTABLE = rf"(?:(?:{_ATOM})(?:{_REPEAT})?|\((?:\?:)?|[|^$]|\\[bB])*"

# Outside a class. ECMAScript's dot also stops at a carriage return; its space includes `\v`.
_RESPELT = {".": r"[^\n\r]", r"\s": r"[\s\v]", r"\S": r"[^\s\v]"}


def by_bytes(text: str) -> str:
    """SQL for `text` with each byte as the character of that number."""
    byte = f"chr(('0x' || substr(hex({text}), 2 * i + 1, 2))::INTEGER)"
    each = f"array_to_string(list_transform(range(strlen({text})), lambda i: {byte}), '')"
    return f"CASE WHEN strlen({text}) = length({text}) THEN {text} ELSE {each} END"


def constant_match(pattern: str, text: str, place: Place) -> str:
    """SQL for whether `pattern` matches the whole of the SQL value `text`."""
    pattern = pattern.encode().decode("latin-1")
    refuse_invalid(pattern, place)
    if not re.fullmatch(_PORTABLE.replace(")*", ")*+"), pattern):
        raise NeedsSouffle("this kind of pattern", place)

    def respell(part: re.Match[str]) -> str:
        if part[0].startswith("["):
            return re.sub(r"\\.", lambda each: r"\s\v" if each[0] == r"\s" else each[0], part[0])
        return _RESPELT.get(part[0], part[0])

    respelt = re.sub(r"\\.|\[(?:\\.|[^\]\\])*\]|\.", respell, pattern)
    return f"regexp_full_match({by_bytes(text)}, {literal(respelt)})"


def refuse_invalid(pattern: str, place: Place) -> None:
    """Soufflé would warn and match nothing, which lets an assertion pass by a slip."""
    import warnings

    try:
        with warnings.catch_warnings(action="ignore"):
            re.compile(pattern)
    except (re.error, OverflowError) as error:
        if not re.search(r"\[\^?\]|\\c", pattern):  # Valid in ECMAScript alone.
            raise DatalogError(
                f"This is not a regular expression: {error}. For any text, write `.*`.", place
            ) from None


def computed_match(pattern: str, text: str) -> str:
    """The same for a pattern that is itself a SQL value; NULL where the two might disagree."""
    return (
        f"CASE WHEN regexp_full_match({pattern}, {literal(_PORTABLE)}) "
        rf"AND NOT regexp_matches({text}, '[\r\v]') "
        f"THEN try(regexp_full_match({by_bytes(text)}, {by_bytes(pattern)})) END"
    )
