"""Calls sqlglot's parser on one statement, within limits."""

import logging
import re

from sqlglot import exp
from sqlglot.errors import ParseError, TokenError
from sqlglot.tokenizer_core import Token, TokenType

from .families import grammar
from .results import PAST_LIMIT, SYNTAX, NotFollowed

MAX_CHARACTERS = 2_000_000
MAX_NESTING = 400
# A chain of operators or of UNIONs is as deep as it is long.
MAX_CHAIN = 10_000
# sqlglot backtracks, on some inputs exponentially. Plain SQL takes about one node a token.
MAX_NODES_PER_TOKEN = 20
SPARE_NODES = 50_000

_NESTING = {
    **dict.fromkeys((TokenType.L_PAREN, TokenType.L_BRACKET, TokenType.L_BRACE, TokenType.CASE), 1),
    **dict.fromkeys((TokenType.R_PAREN, TokenType.R_BRACKET, TokenType.R_BRACE, TokenType.END), -1),
}
_NESTS_UNBRACKETED = {
    TokenType.NOT,
    TokenType.TILDE,
    TokenType.COLON_EQ,
    TokenType.ARROW,
    TokenType.LT,
    TokenType.PARAMETER,
    TokenType.SELECT,
    TokenType.FROM,
    TokenType.JOIN,
}
_TOO_DEEP = f"the statement is nested deeper than the limit of {MAX_NESTING} levels"

# What sqlglot would log is reported as a gap, with a file and a line.
logging.getLogger("sqlglot").setLevel(logging.CRITICAL)


def _check_nesting(tokens: list[Token]) -> None:
    """Refuse what would take sqlglot deep: compiled, it can overflow the stack unchecked."""
    types = [token.token_type for token in tokens]
    depth = 0
    for step in filter(None, map(_NESTING.get, types)):
        depth = max(depth + step, 0)
        if depth > MAX_NESTING:
            raise NotFollowed(PAST_LIMIT, _TOO_DEEP)
    if len(types) < MAX_CHAIN:
        return
    # NOT NOT NOT x, a := b := c and ARRAY<ARRAY<INT>> nest without brackets.
    run = 0
    for earlier, later in zip(types, types[2:], strict=False):
        if later in _NESTS_UNBRACKETED:
            run = run + 1 if earlier is later else 0
        if run > MAX_NESTING:
            raise NotFollowed(PAST_LIMIT, _TOO_DEEP)


def _check_chains(tree: exp.Expr) -> None:
    level = [tree]
    for _ in range(MAX_CHAIN):
        if not (level := [child for node in level for child in node.iter_expressions()]):
            return
    reason = f"the statement chains more than the limit of {MAX_CHAIN:,} operators"
    raise NotFollowed(PAST_LIMIT, reason)


def _explain(error: ParseError) -> NotFollowed:
    detail = error.errors[0] if error.errors else {}
    description = str(detail.get("description") or "")
    if description.startswith("Maximum number of AST nodes"):
        reason = f"parsing takes more than the limit of {MAX_NODES_PER_TOKEN} steps a token"
        return NotFollowed(PAST_LIMIT, reason)
    # Only the offending word is quoted: a string beside it may be a password.
    word = str(detail.get("highlight") or "")
    place = f"near `{word}`" if re.fullmatch(r"[^'\"`\s]{1,40}", word) else "near a quoted text"
    expected = re.fullmatch(r"Expect(?:ing|ed) ([\w ()]+?)\.?(?: but got.*)?", description, re.S)
    hint = f" (expected {expected[1]})" if expected else ""
    return NotFollowed(
        SYNTAX, f"syntax error {place if word else ''}".strip() + hint, detail.get("line") or 0
    )


def parse_tree(text: str, dialect: str) -> exp.Expr:
    """Return the tree of the one statement in `text`, or raise NotFollowed."""
    if len(text) > MAX_CHARACTERS:
        reason = f"the statement is longer than the limit of {MAX_CHARACTERS:,} characters"
        raise NotFollowed(PAST_LIMIT, reason)
    rules = grammar(dialect)
    try:
        tokens = rules.tokenize(text)
        if len(tokens) > MAX_NESTING:
            _check_nesting(tokens)
        parser = rules.parser(max_nodes=SPARE_NODES + MAX_NODES_PER_TOKEN * len(tokens))
        trees = [t for t in parser.parse(tokens, text) if t and not isinstance(t, exp.Semicolon)]
    except NotFollowed:
        raise
    except ParseError as error:
        raise _explain(error) from None
    except TokenError:
        raise NotFollowed(SYNTAX, "a quote, comment or literal is malformed") from None
    except RecursionError:
        raise NotFollowed(PAST_LIMIT, _TOO_DEEP) from None
    except Exception:  # sqlglot's builders raise all sorts on arguments that they do not expect.
        raise NotFollowed(SYNTAX, "the parser failed on the statement") from None
    if len(trees) != 1 or isinstance(trees[0], exp.Command):
        raise NotFollowed(SYNTAX, "the statement has a form that the parser does not know")
    if len(tokens) > MAX_CHAIN:
        _check_chains(trees[0])
    return trees[0]
