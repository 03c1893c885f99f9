"""Trees as SQL text, with nothing left out."""

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.generator import Generator


def printer(dialect: str) -> Generator:
    rules = Dialect.get_or_raise(dialect)
    if rules == "athena":
        # Its printer hands queries to Trino's, and does not pass on what that one left out.
        rules = Dialect.get_or_raise("trino")
    return rules.generator(comments=False, unsupported_level=ErrorLevel.IGNORE)


def copied(tree: exp.Expr) -> exp.Expr:
    """Return a copy without comments. `Expr.copy` spends most of its time on those and `meta`."""
    root = type(tree)()
    pending = [(tree, root)]
    for node, copy in pending:
        copy._meta, copy._type = node._meta.copy() if node._meta else None, node._type
        for key, value in node.args.items():
            if isinstance(value, exp.Expr):
                pending.append((value, value := type(value)()))
                value.parent, value.arg_key = copy, key
            elif type(value) is list:
                value = value.copy()
                for at, item in enumerate(value):
                    if isinstance(item, exp.Expr):
                        pending.append((item, item := type(item)()))
                        item.parent, item.arg_key, item.index, value[at] = copy, key, at, item
            copy.args[key] = value
    return root


def printed(node: exp.Expr, generator: Generator, copy: bool = True) -> str:
    """sqlglot drops what it thinks that a dialect lacks, so such a call is written plainly."""
    sql = generator.generate(copied(node) if copy else node, copy=False)
    if not generator.unsupported_messages:
        return sql
    holder = exp.Paren(this=node.copy())
    for call in reversed(list(holder.find_all(exp.Func))):
        written = generator.generate(call)
        if generator.unsupported_messages:
            arguments = [argument for key in call.arg_types for argument in _arguments(call, key)]
            if any(generator.generate(argument) not in written for argument in arguments):
                call.replace(exp.Anonymous(this=call.sql_name(), expressions=arguments))
    return generator.generate(holder.this)


def _arguments(call: exp.Expr, key: str) -> list[exp.Expr]:
    given = call.args.get(key)
    return given if isinstance(given, list) else [given] if isinstance(given, exp.Expr) else []
