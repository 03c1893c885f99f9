"""Functions and tests of text."""

from __future__ import annotations

from sqlglot import Dialect, exp

from ..phrases import Operand, Phrase, Piece, Shape, bracketed_list
from ..rules import EITHER, Captures, Rule, built, each, has_only, test, value
from ..values import Kind, is_constant, is_nonzero, kind_of, unwrapped
from .dialects import MYSQL, TSQL

_AS_EMPTY = ", taking no value as empty text"
_REGEX = "the regular expression {expression}"
_SIMILAR = "the SQL regular expression {expression}"
_PART = "part {part_index} of {this} when split at each {delimiter}"
_FROM = "the text of {this} from position {start}"
_FOR = "the {length:count=character} of {this} from position {start}"
_FIRST_MATCH = f"the first match of {_REGEX} in {{this}}"
_EMPTY_IF_NONE = ", or empty text when there is none"
_REPLACED = f"match of {_REGEX} replaced by {{replacement}}"
# They matter only with a start position or a group that the pattern lacks.
_EXTRACT_FLAGS = {"null_if_pos_overflow": EITHER, "empty_if_group_missing": EITHER}


def _joins_text(captures: Captures) -> bool:
    """T-SQL's plus joins text, but adds when either side is a number."""
    kinds = {kind_of(captures[name][0]) for name in "ab"}
    left = unwrapped(captures["a"][0])
    if isinstance(left, exp.Add):
        kinds.add(kind_of(left.expression))
    return Kind.TEXT in kinds and kinds <= {Kind.TEXT, None}


def _is_positive(node: exp.Expr) -> bool:
    return isinstance(node, exp.Literal) and is_nonzero(node)


def _by_position(captures: Captures) -> bool:
    """Postgres takes text in place of a position for a regular expression."""
    return kind_of(captures["start"][0]) is not Kind.TEXT


def _initcap(node: exp.Expr, dialect: str) -> Phrase | None:
    """The parser fills in what the dialect takes to separate words."""
    usual = Dialect.get_or_raise(dialect).INITCAP_DEFAULT_DELIMITER_CHARS
    if node.expression and node.expression != exp.Literal.string(usual):
        return None
    return Phrase(Shape.OPERATION, [Operand(node.this, Shape.ATOM), " with each word capitalised"])


def _match(function: type[exp.Expr], holds: str, fails: str, **flags: bool) -> tuple[Rule, Rule]:
    """A test of a pattern. NOT of it needs a value on both sides."""
    wording, negated = f"{{this}} {holds}", f"{{this}} has a value that {fails}"
    fixed = each(is_constant, "expression")
    return (
        Rule(function, wording, negated, is_test=True, when=fixed, flags=flags),
        Rule(function, wording, negated + " and that has a value too", is_test=True, flags=flags),
    )


def _extraction(wording: str, group: object = None) -> tuple[Rule, ...]:
    flags = {**_EXTRACT_FLAGS, **({"group": group} if group else {})}
    return (
        Rule(exp.RegexpExtract, wording, flags={**flags, "null_if_no_match": True}),
        Rule(exp.RegexpExtract, wording + _EMPTY_IF_NONE, flags=flags, dialects=["duckdb"]),
    )


def _joined_key(node: exp.Expr, dialect: str) -> Phrase | None:
    """What dbt's surrogate keys hash: each column as text, with one filler and one separator."""
    links: list[exp.Expr] = []
    pending = [node]
    while pending:
        link = unwrapped(pending.pop())
        if isinstance(link, exp.DPipe) and has_only(link, "this", "expression", "safe"):
            pending += (link.expression, link.this)
        else:
            links += link.expressions if link is node else [link]
    items, separators = links[::2], set(links[1::2])
    found = [_TEXT_OR_FILLER.match(item, dialect) for item in items if type(item) is exp.Coalesce]
    if len(items) < 3 or len(links) % 2 == 0 or len(found) < len(items) or len(separators) > 1:
        return None
    texts = [unwrapped(each["a"][0]) for each in found if each]
    fillers = {each["b"][0] for each in found if each}
    is_fixed = len(fillers) == 1 and all(each.is_string for each in fillers | separators)
    if not (is_fixed and len(texts) == len(items) and all(map(_is_plain_text_cast, texts))):
        return None
    opening: list[Piece] = [
        "the texts of ",
        *bracketed_list(text.this for text in texts),
        " joined with ",
    ]
    closing: list[Piece] = [" between them, taking no value as ", Operand(fillers.pop())]
    return Phrase(Shape.CLAUSE, [*opening, Operand(separators.pop()), *closing])


def _is_plain_text_cast(node: exp.Expr) -> bool:
    if type(node) is not exp.Cast or not has_only(node, "this", "to"):
        return False
    return node.to.is_type("text", "varchar") and not node.to.expressions


_TEXT_OR_FILLER = value("COALESCE(a, b)", "")

RULES = (
    built(exp.DPipe, _joined_key, "this", "expression"),
    built(exp.Concat, _joined_key, "expressions", "coalesce"),
    value("a || b", "{a+b:chain}" + _AS_EMPTY, dialects=["oracle"]),
    value("a || b", "{a+b:chain}", Shape.FOLLOWED),
    value("a + b", "{a+b:chain}", Shape.FOLLOWED, when=_joins_text, dialects=TSQL),
    # sqlglot's `coalesce` is wrong for these two dialects.
    value(exp.Concat, "{expressions:chain}", Shape.FOLLOWED, dialects=["redshift"], coalesce=True),
    value(exp.Concat, "{expressions:chain}" + _AS_EMPTY, dialects=["oracle"]),
    value(exp.Concat, "{expressions:chain}", Shape.FOLLOWED),
    value(exp.Concat, "{expressions:chain}" + _AS_EMPTY, coalesce=True),
    value(exp.ConcatWs, "{expressions:separated}, skipping any with no value", coalesce=True),
    value(exp.ConcatWs, "{expressions:separated}, or no value when any of them has none"),
    value("LOWER(a)", "{a} in lower case"),
    value("UPPER(a)", "{a} in upper case"),
    built(exp.Initcap, _initcap, "this", "expression"),
    value(exp.Reverse, "{this} reversed"),
    value(exp.Length, "the length of {this} without trailing spaces", dialects=TSQL),
    value(
        exp.Length, "the length in bytes of {this}", dialects=(*MYSQL, "clickhouse"), binary=True
    ),
    value(exp.Length, "the length of {this}", binary=EITHER),
    value(exp.Trim, "{this} without spaces at either end", position=None),
    value(exp.Trim, "{this} without spaces at either end", position="BOTH"),
    value(exp.Trim, "{this} without leading spaces", position="LEADING"),
    value(exp.Trim, "{this} without trailing spaces", position="TRAILING"),
    value(exp.Trim, "{this} with {expression} trimmed from both ends"),
    value(exp.Trim, "{this} with {expression} trimmed from both ends", position="BOTH"),
    value(exp.Trim, "{this} with {expression} trimmed from its start", position="LEADING"),
    value(exp.Trim, "{this} with {expression} trimmed from its end", position="TRAILING"),
    value("REPLACE(a, b, '')", "{a} with each {b} removed"),
    value("REPLACE(a, b, c)", "{a} with each {b} replaced by {c}"),
    value("REPEAT(a, b)", "{a} repeated {b:count=time}"),
    *(
        rule
        for function, end in ((exp.Left, "first"), (exp.Right, "last"))
        for wording in [f"the {end} {{expression:count=character}} of {{this}}"]
        for rule in (
            value(function, wording),
            value(
                function,
                wording,
                when=each(_is_positive, "expression"),
                negative_length_returns_empty=True,
            ),
            value(function, wording + " (none when negative)", negative_length_returns_empty=True),
        )
    ),
    value(
        "SUBSTRING(a, 1, b)",
        "the first {b:count=character} of {a}",
        zero_start=EITHER,
        when=each(_is_positive, "b"),
    ),
    *(
        rule
        for wording in (_FROM, _FOR)
        for rule in (
            value(exp.Substring, wording, when=_by_position),
            value(exp.Substring, wording, when=each(is_nonzero, "start"), zero_start=True),
            value(exp.Substring, wording + " (0 counts as 1)", zero_start=True),
        )
    ),
    value(
        "SPLIT_PART(a, b, -n)",
        "part {n} from the end of {a} when split at each {b}",
        when=each(_is_positive, "n"),
        part_index_zero_as_one=EITHER,
        empty_delimiter_returns_whole=EITHER,
    ),
    value(exp.SplitPart, _PART),
    value(
        exp.SplitPart,
        _PART,
        when=each(is_nonzero, "part_index"),
        part_index_zero_as_one=True,
        empty_delimiter_returns_whole=True,
    ),
    value(
        exp.SplitPart,
        _PART + " (part 0 counts as 1)",
        part_index_zero_as_one=True,
        empty_delimiter_returns_whole=True,
    ),
    value(
        exp.Split,
        "the list of the parts of {this} when split at each {expression}",
        null_returns_null=EITHER,
        empty_delimiter_returns_whole=EITHER,
    ),
    value(
        exp.StrPosition,
        "the position of the first {substr} in {this} (0 when there is none)",
        clamp_position=EITHER,
    ),
    *(
        value(
            exp.Pad,
            f"{{this}} cut or padded to {{expression:count=character}} with {filler} on the {side}",
            is_left=side == "left",
        )
        for filler in ("spaces", "{fill_pattern}")
        for side in ("left", "right")
    ),
    value(exp.MD5, "the MD5 hash of {this}"),
    value(exp.MD5Digest, "the MD5 hash in bytes of {this}"),
    value(exp.SHA, "the SHA-1 hash of {this}"),
    value(exp.SHA2, "the SHA-2 hash of {this}"),
    value(exp.SHA2, "the {length}-bit SHA-2 hash of {this}"),
    value(exp.ToBase64, "{this} written in Base64"),
    value(exp.FromBase64, "{this} read from Base64"),
    value("FARM_FINGERPRINT(a)", "the FarmHash fingerprint of {a}"),
    value(exp.ToChar, "{this} as text"),
    value(exp.ToChar, "{this} written in the format {format}"),
    *_match(exp.Like, "fits the pattern {expression:like}", "does not fit {expression:like}"),
    *_match(
        exp.ILike,
        "fits the pattern {expression:like} ignoring case",
        "does not fit {expression:like} ignoring case",
    ),
    test(exp.Like, "{this} fits one of the patterns {expression:any}"),
    test(exp.ILike, "{this} fits one of the patterns {expression:any} ignoring case"),
    test(exp.Escape, "{this:inner_test} with {expression} as the escape character"),
    *_match(exp.SimilarTo, f"fits {_SIMILAR}", f"does not fit {_SIMILAR}"),
    *_match(exp.StartsWith, "starts with {expression}", "does not start with {expression}"),
    *_match(exp.EndsWith, "ends with {expression}", "does not end with {expression}"),
    *_match(exp.Contains, "contains {expression}", "does not contain {expression}"),
    *_match(exp.RegexpLike, f"contains a match of {_REGEX}", f"contains no match of {_REGEX}"),
    *_match(
        exp.RegexpILike,
        f"contains a match of {_REGEX} ignoring case",
        f"contains no match of {_REGEX} ignoring case",
    ),
    *_match(exp.RegexpFullMatch, f"wholly matches {_REGEX}", f"does not wholly match {_REGEX}"),
    *_match(
        exp.RegexpLike,
        f"wholly matches {_REGEX}",
        f"does not wholly match {_REGEX}",
        full_match=True,
    ),
    *_extraction(_FIRST_MATCH),
    *_extraction(_FIRST_MATCH, exp.Literal.number(0)),
    *_extraction("group {group} of " + _FIRST_MATCH),
    value(exp.RegexpReplace, "{this} with each " + _REPLACED),
    value(exp.RegexpReplace, "{this} with the first " + _REPLACED, single_replace=True),
    value(
        exp.RegexpReplace,
        "{this} with each " + _REPLACED,
        modifiers=exp.Literal.string("g"),
        single_replace=True,
    ),
    value("REGEXP_MATCHES(a, b)", "the groups of a match of the regular expression {b} in {a}"),
)
