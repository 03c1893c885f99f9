"""Random edits to generated queries: rewrites that keep the result, and mutations that may not.

Each takes a tree and a random generator, edits the tree in place, and says whether it applied.
"""

import sqlglot
from sqlglot import exp

MIRRORS = {exp.GT: exp.LT, exp.LT: exp.GT, exp.GTE: exp.LTE, exp.LTE: exp.GTE}
MIRRORS |= {exp.EQ: exp.EQ, exp.NEQ: exp.NEQ}
OPPOSITES = {exp.GT: exp.LTE, exp.LT: exp.GTE, exp.GTE: exp.LT, exp.LTE: exp.GT}
OPPOSITES |= {exp.EQ: exp.NEQ, exp.NEQ: exp.EQ}
REWRITES, MUTATIONS = [], []


def parse(sql):
    return sqlglot.parse_one(sql, dialect="duckdb")


def on(kinds, into, when=lambda node: True):
    """Register an edit of one node, chosen from those of `kinds` that it fits."""

    def register(edit):
        def apply(tree, rng):
            nodes = [node for node in tree.find_all(*kinds) if when(node)]
            if nodes:
                edit(rng.choice(nodes), rng)
            return bool(nodes)

        apply.__name__ = edit.__name__
        into.append(apply)
        return apply

    return register


def fresh(rng, prefix):
    return f"{prefix}{rng.randrange(10**9)}"


def sources(select):
    return [select.args["from_"].this, *(join.this for join in select.args.get("joins") or ())]


def own_columns(node, select):
    return [c for c in node.find_all(exp.Column) if c.parent_select is select and not c.is_star]


def qualified(select):
    aliases = {source.alias for source in sources(select)}
    return [column for column in own_columns(select, select) if column.table in aliases]


def conjuncts(node):
    return list(node.flatten(unnest=False)) if isinstance(node, exp.And) else [node]


def is_positional(select):
    group = select.args.get("group")
    return select.args.get("limit") or (group and any(key.is_int for key in group.expressions))


def is_plain(select):
    clauses = ("group", "qualify", "limit", "distinct")
    has_totals = any(item.find(exp.AggFunc, exp.Window) for item in select.expressions)
    return not (has_totals or select.is_star or any(map(select.args.get, clauses)))


def add_cte(tree, name, query):
    ctes = tree.args["with_"].expressions if tree.args.get("with_") else []
    cte = exp.CTE(this=query, alias=exp.TableAlias(this=exp.to_identifier(name)))
    tree.set("with_", exp.With(expressions=[*ctes, cte]))


def enrich(tree, rng):
    """Add the tests and window frames that the generator does not write."""
    for select in list(tree.find_all(exp.Select)):
        columns = [column.sql() for column in qualified(select)]
        for _ in range(rng.randint(0, 2) if columns else 0):
            a, b = rng.choice(columns), rng.choice(columns)
            tests = [f"{a} BETWEEN 0 AND 3", f"{a} IN (0, 1, 2, 4)", f"({a} >= {b} OR {b} IS NULL)"]
            select.where(rng.choice([*tests, f"COALESCE({a}, 0) < 4"]), copy=False)
    for window in list(tree.find_all(exp.Window)):
        if isinstance(window.this, exp.Sum):
            key = window.args["partition_by"][0].sql()
            frame = f"ORDER BY {key} RANGE BETWEEN 1 PRECEDING AND CURRENT ROW"
            window.replace(parse(f"{window.this.sql()} OVER ({frame})"))


# Rewrites.


@on([exp.TableAlias], REWRITES)
def rename_alias(alias, rng):
    old, new = alias.name, fresh(rng, "r")
    for name in alias.root().find_all(exp.Identifier):
        if name.name == old:
            name.set("this", new)


@on([exp.Select], REWRITES, lambda s: s.parent is None and not is_positional(s))
def reorder_columns(select, rng):
    names = {item.alias for item in select.expressions}
    if not any(c.name in names for item in select.expressions for c in item.find_all(exp.Column)):
        select.set("expressions", rng.sample(select.expressions, len(select.expressions)))


@on([exp.With], REWRITES, lambda clause: len(clause.expressions) > 1)
def reorder_ctes(clause, rng):
    *others, one, other = clause.expressions
    if all(table.name != one.alias for table in other.find_all(exp.Table)):
        clause.set("expressions", [*others, other, one])


@on([exp.Where], REWRITES)
def reorder_conjuncts(where, rng):
    tests = conjuncts(where.this)
    where.set("this", exp.and_(*rng.sample(tests, len(tests))))


@on([exp.Union, exp.Intersect], REWRITES)
def swap_branches(operation, rng):
    left, right = operation.this, operation.expression
    old, new = left.unnest().named_selects, right.unnest().named_selects
    for name in operation.find_all(exp.Identifier):
        name.set("this", dict(zip(old + new, new + old, strict=True)).get(name.name, name.name))
    operation.set("this", right)
    operation.set("expression", left)


def reads_only_tables(query):
    return all(table.name in ("t1", "t2", "t3") for table in query.find_all(exp.Table))


@on(
    [exp.Subquery],
    REWRITES,
    lambda q: q.alias and reads_only_tables(q) and not q.find_ancestor(exp.CTE),
)
def move_into_cte(derived, rng):
    name, tree = fresh(rng, "moved"), derived.root()
    derived.replace(exp.table_(name, alias=derived.alias))
    add_cte(tree, name, derived.this)


@on([exp.Table], REWRITES, lambda table: table.name.startswith(("cte", "moved")))
def move_out_of_cte(table, rng):
    cte = next(cte for cte in table.root().find_all(exp.CTE) if cte.alias == table.name)
    table.replace(cte.this.copy().subquery(table.alias))


@on([exp.Table], REWRITES, lambda table: table.name in ("t1", "t2", "t3"))
def import_with_star(table, rng):
    table.replace(parse(f"SELECT * FROM {table.name}").subquery(table.alias))


def single_tests(select):
    """The tests of a WHERE that read only the first table, which no join makes optional."""
    if not select.args.get("where") or any(
        j.side in ("RIGHT", "FULL") for j in select.args.get("joins") or ()
    ):
        return []
    first = sources(select)[0].alias
    return [
        test
        for test in conjuncts(select.args["where"].this)
        if not test.find(exp.Select) and {c.table for c in test.find_all(exp.Column)} == {first}
    ]


def take_out(test, select):
    rest = [other for other in conjuncts(select.args["where"].this) if other is not test]
    select.set("where", exp.Where(this=exp.and_(*rest)) if rest else None)


@on([exp.Select], REWRITES, single_tests)
def filter_earlier(select, rng):
    test, first = rng.choice(single_tests(select)), sources(select)[0]
    take_out(test, select)
    first.replace(exp.select("*").from_(first.copy()).where(test).subquery(first.alias))


@on(
    [exp.Select],
    REWRITES,
    lambda s: (
        is_plain(s)
        and s.args.get("where")
        and not s.args.get("with_")
        and not s.find_ancestor(exp.Exists, exp.In)
    ),
)
def filter_later(select, rng):
    test, flag = rng.choice(conjuncts(select.args["where"].this)), fresh(rng, "flag")
    take_out(test, select)
    inner = select.copy().select(exp.alias_(test, flag)).subquery(fresh(rng, "s"))
    outer = (
        exp.select(*(exp.alias_(name, name) for name in select.named_selects))
        .from_(inner)
        .where(flag)
    )
    for key in {*select.args, *outer.args}:
        select.set(key, outer.args.get(key))


@on(MIRRORS, REWRITES)
def mirror(test, rng):
    test.replace(MIRRORS[type(test)](this=test.expression, expression=test.this))


@on(OPPOSITES, REWRITES)
def negate_opposite(test, rng):
    opposite = OPPOSITES[type(test)](this=test.this, expression=test.expression)
    test.replace(exp.paren(exp.Not(this=exp.paren(opposite))))


@on([exp.Between], REWRITES)
def spell_out_between(test, rng):
    value, low, high = (test.args[key].sql() for key in ("this", "low", "high"))
    test.replace(parse(f"({value} <= {high} AND {value} >= {low})"))


@on([exp.In], REWRITES, lambda test: test.expressions)
def reorder_list(test, rng):
    test.set("expressions", test.expressions[::-1])


@on([exp.Group], REWRITES, lambda group: group.expressions)
def switch_ordinals(group, rng):
    for at, key in enumerate(list(group.expressions)):
        named = exp.column(group.parent.expressions[at].alias)
        key.replace(named if key.is_int else exp.Literal.number(at + 1))


@on([exp.Select, exp.SetOperation], REWRITES, lambda query: query.parent is None)
def add_unread_cte(tree, rng):
    add_cte(tree, fresh(rng, "unread"), parse("SELECT a FROM t1 JOIN t2 USING (a) WHERE a > 1"))


# Mutations.


@on([exp.Literal], MUTATIONS, lambda number: not isinstance(number.parent, exp.Group))
def change_number(number, rng):
    number.set("this", str(int(number.name) + 1))


@on(MIRRORS, MUTATIONS)
def change_comparison(test, rng):
    test.replace(rng.choice(list(MIRRORS))(this=test.this, expression=test.expression))


@on([exp.Sub, exp.GT, exp.LT, exp.LTE, exp.GTE, exp.Nullif, exp.Except], MUTATIONS)
def swap_operands(node, rng):
    left, right = node.this, node.expression
    node.set("this", right)
    node.set("expression", left)


@on([exp.Join], MUTATIONS)
def change_join(join, rng):
    join.set("side", rng.choice([None, "LEFT", "RIGHT", "FULL"]))


@on([exp.Select], MUTATIONS, lambda select: select.args.get("where"))
def drop_test(select, rng):
    take_out(rng.choice(conjuncts(select.args["where"].this)), select)


@on([exp.Select], MUTATIONS, lambda s: s.args.get("where") and s.args.get("joins"))
def move_test_into_on(select, rng):
    test, join = rng.choice(conjuncts(select.args["where"].this)), select.args["joins"][-1]
    take_out(test, select)
    join.on(test, copy=False)


@on([exp.Select], MUTATIONS, lambda s: s.args.get("where") and s.args.get("joins"))
def move_test_into_any_side(select, rng):
    source = rng.choice(sources(select))
    for test in conjuncts(select.args["where"].this):
        if not test.find(exp.Select) and {c.table for c in test.find_all(exp.Column)} == {
            source.alias
        }:
            take_out(test, select)
            source.replace(exp.select("*").from_(source.copy()).where(test).subquery(source.alias))
            return


@on(
    [exp.Select],
    MUTATIONS,
    lambda s: s.args.get("where") and not is_plain(s) and not s.args.get("group"),
)
def move_test_after_windows(select, rng):
    test = rng.choice(conjuncts(select.args["where"].this))
    take_out(test, select)
    select.qualify(test, copy=False)


@on(
    [exp.Coalesce, exp.Case, exp.Add],
    MUTATIONS,
    lambda n: len({c.table for c in n.find_all(exp.Column)} - {""}) == 1,
)
def compute_before_join(value, rng):
    owner, name = next(c.table for c in value.find_all(exp.Column) if c.table), fresh(rng, "early")
    for source in (s for s in sources(value.parent_select) if s.alias == owner):
        early = exp.select("*", exp.alias_(parse(f"COALESCE({value.sql()}, 1)"), name))
        value.replace(exp.column(name, owner))
        source.replace(early.from_(source.copy()).subquery(owner))


@on([exp.Select], MUTATIONS)
def toggle_distinct(select, rng):
    select.set("distinct", None if select.args.get("distinct") else exp.Distinct())


@on([exp.SetOperation], MUTATIONS)
def toggle_all(operation, rng):
    operation.set("distinct", not operation.args.get("distinct"))


@on([exp.Column], MUTATIONS, lambda column: column.table and not column.is_star)
def read_other_source(column, rng):
    column.set("table", exp.to_identifier(rng.choice(sources(column.parent_select)).alias))


@on([exp.Select], MUTATIONS, lambda select: len(select.expressions) > 1)
def swap_values(select, rng):
    one, other = rng.sample(select.expressions, 2)
    if isinstance(one, exp.Alias) and isinstance(other, exp.Alias):
        first, second = one.this, other.this
        one.set("this", second)
        other.set("this", first)


@on([exp.Sum, exp.Max], MUTATIONS)
def change_aggregate(call, rng):
    call.replace(
        rng.choice([exp.Min(this=call.this), exp.Sum(this=exp.Distinct(expressions=[call.this]))])
    )


@on([exp.WindowSpec], MUTATIONS)
def change_frame(frame, rng):
    frame.set("start", "UNBOUNDED")


@on([exp.Select], MUTATIONS, qualified)
def add_join(select, rng):
    alias, key = fresh(rng, "extra"), rng.choice(["id", "a"])
    other = f"(SELECT {key} AS {alias}_key FROM t2) AS {alias}"
    select.join(
        other, on=f"{alias}_key = {rng.choice(qualified(select))}", join_type="LEFT", copy=False
    )


@on([exp.Select], MUTATIONS, lambda select: not select.args.get("limit"))
def add_limit(select, rng):
    limited = parse("SELECT 1 ORDER BY ALL LIMIT 2")
    select.set("order", limited.args["order"])
    select.set("limit", limited.args["limit"])


@on([exp.Table], MUTATIONS, lambda table: table.name in ("t1", "t2", "t3"))
def read_other_table(table, rng):
    table.set("this", exp.to_identifier(rng.choice(["t1", "t2", "t3"])))
