"""Trees as SQL text, with nothing left out."""

from sqlglot import ErrorLevel, exp
from sqlglot.dialects.dialect import Dialect
from sqlglot.generator import Generator


def printer(dialect: str) -> Generator:
    return Dialect.get_or_raise(dialect).generator(
        comments=False, unsupported_level=ErrorLevel.IGNORE
    )


def printed(node: exp.Expr, generator: Generator, copy: bool = True) -> str:
    """sqlglot drops what it thinks that a dialect lacks, so such a call is written plainly."""
    sql = generator.generate(node, copy=copy)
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
