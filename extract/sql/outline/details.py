"""What a query says that lineage has no use for, but that changes its result.

Each detail is SQL text with no alias in it, so that renaming one changes nothing.
"""

from hashlib import blake2b

from sqlglot import exp

from .context import Context, children

_OF_SELECT = ("kind", "match", "settings", "for_")
_OF_TABLE = ("system_time", "version", "when", "only", "partition", "changes", "pattern", "sample")
_OF_STATEMENT = ("overwrite", "alternative", "ignore", "where", "conflict")


def of_select(context: Context, node: exp.Select) -> list[tuple[str, str]]:
    args = node.args
    found = [("rows", text) for text in _present(context, node, _OF_SELECT)]
    if (connect := args.get("connect")) and connect.args.get("nocycle"):
        found.append(("rows", "NOCYCLE"))
    if args.get("order") and not args.get("limit"):
        found.append(("order", _order(context, node)))
    for entry in node.expressions:
        star = entry.args["this"] if type(entry) is exp.Column else entry
        if type(star) in (exp.Identifier, exp.Alias):
            continue
        if isinstance(star, exp.Star) and star.args:
            left_out = [*children(star, "except_"), *children(star, "rename")]
            names = {(n.this if isinstance(n, exp.Alias) else n).name.lower() for n in left_out}
            found += [("star", f"EXCEPT ({name})") for name in sorted(names)]
            found += [("star", text) for text in _present(context, star, ("ilike",))]
        elif isinstance(star, exp.Columns):
            found.append(("star", _blanked(context, star)))
    return found


def of_entry(context: Context, node: exp.Expr) -> str:
    """Return the details of one entry of a FROM clause."""
    if isinstance(node, exp.Table) and isinstance(node.this, exp.Identifier):
        return " ".join(_present(context, node, _OF_TABLE))
    if isinstance(node, exp.Subquery | exp.Values) or isinstance(node.this, exp.Subquery):
        return ""
    call = node if isinstance(node, exp.Unnest) else node.this
    outer = "OUTER" * bool(node.args.get("outer") or node.args.get("cross_apply") is False)
    if not isinstance(call, exp.Func) or (isinstance(call, exp.Unnest) and call.find(exp.Column)):
        return outer
    # The function and its constants, which may hold a password.
    parts = call.walk(prune=lambda part: isinstance(part, exp.Column | exp.TableAlias | exp.Query))
    named = (exp.Literal, exp.Boolean, exp.Anonymous, exp.Var)
    words = [str(part.this) if isinstance(part, named) else part.key for part in parts]
    return f"{outer} {digest(' '.join(word for word in words if word != 'tablealias'))}".strip()


def of_join(join: exp.Expr) -> str:
    """Return the words of a join that its role does not tell."""
    is_function = not isinstance(join.this, exp.Subquery) and not (
        isinstance(join.this, exp.Table) and isinstance(join.this.this, exp.Identifier)
    )
    method, kind = join.text("method").upper(), join.text("kind").upper()
    words = [
        method if method != "ASOF" else "",
        join.text("side").upper() if is_function or kind in ("SEMI", "ANTI") else "",
        kind if kind not in ("INNER", "OUTER", "CROSS", "SEMI", "ANTI") else "",
    ]
    return " ".join([*filter(None, words), "JOIN"]) if any(words) else ""


def of_statement(context: Context, node: exp.Expr) -> str:
    """Return how a statement treats the rows that are there. Of DDL, return all of it."""
    if isinstance(node, exp.Alter | exp.Drop | exp.TruncateTable):
        return context.sql(node, copy=True)
    if isinstance(node, exp.Copy | exp.LoadData):
        return digest(context.sql(node, copy=True))
    if isinstance(node, exp.Create):
        kinds = (exp.DefaultColumnConstraint, exp.ComputedColumnConstraint)
        computed = node.this.find_all(*kinds) if isinstance(node.this, exp.Schema) else ()
        defined = (part.find_ancestor(exp.ColumnDef) or part for part in computed)
        return ", ".join(sorted({context.sql(part, copy=True) for part in defined}))
    if isinstance(node, exp.Merge):
        return " ".join(map(_when, node.args["whens"].expressions))
    return " ".join(_present(context, node, _OF_STATEMENT)) if isinstance(node, exp.Insert) else ""


def digest(text: str) -> str:
    return "#" + blake2b(text.encode(errors="replace"), digest_size=4).hexdigest()


def _when(when: exp.Expr) -> str:
    then = when.args["then"]
    words = [
        "WHEN MATCHED" if when.args.get("matched") else "WHEN NOT MATCHED",
        "BY SOURCE" * bool(when.args.get("source")),
        "AND ..." * bool(when.args.get("condition")),
        f"THEN {(then.name if isinstance(then, exp.Var) else then.key).upper()}",
    ]
    return " ".join(filter(None, words))


def _present(context: Context, node: exp.Expr, keys: tuple[str, ...]) -> list[str]:
    found = []
    for key in keys:
        if value := node.args.get(key):
            for part in value if isinstance(value, list) else [value]:
                text = _blanked(context, part) if isinstance(part, exp.Expr) else key.upper()
                found.append(part.upper() if isinstance(part, str) else text)
    return found


def _order(context: Context, node: exp.Select) -> str:
    order = node.args["order"].copy()
    for key in (ordered.this for ordered in order.expressions):
        if key.is_int and 0 < int(key.name) <= len(node.expressions) and not node.is_star:
            chosen = node.expressions[int(key.name) - 1]
            key.replace(exp.column(chosen.output_name) if chosen.output_name else chosen.copy())
        elif name := next((e.alias for e in node.expressions if e.alias and e.this == key), ""):
            key.replace(exp.column(name))
    return _blanked(context, order).strip()


def _blanked(context: Context, node: exp.Expr) -> str:
    holder = exp.Paren(this=node.copy())
    for column in list(holder.find_all(exp.Column)):
        column.replace(exp.column(column.name.lower()))
    return context.sql(holder.this)
