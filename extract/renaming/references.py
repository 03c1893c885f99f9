"""Decides what must happen to each occurrence of the old name in one statement.

The name changes in the relation itself, and in each CTE that a star carries it into. Wherever a
query lists the column, an alias gives it its old name back.
"""

from collections.abc import Iterator
from enum import Enum

from sqlglot import exp

from .request import Request

_READERS = (exp.Select, exp.Update, exp.Delete, exp.Merge)


class Action(Enum):
    REPLACE = "new"
    KEEP_NAME = "new as old"
    GIVE_NAME = "old as new"


class References:
    def __init__(self, request: Request, tree: exp.Expr, target: str, is_final: bool) -> None:
        """`target` is what a bare query writes. If `is_final`, its names must be kept."""
        self.request = request
        self.old = request.old
        self.actions: list[tuple[exp.Expr, Action]] = []
        # Each star that needs an alias, the alias, and the star's columns if they are known.
        self.stars: list[tuple[exp.Expr, Action, list[str] | None]] = []
        self.obstacles: list[tuple[exp.Expr, str]] = []
        self._defining: set[int] = set()
        self._carrying: dict[int, bool] = {}
        self._statement(tree, target, is_final)
        for column in tree.find_all(exp.Column):
            if self._is_old(column) and not any(column.this is node for node, _ in self.actions):
                self._column(column)
        for join in tree.find_all(exp.Join):
            self._join(join)
        for star in tree.find_all(exp.Star):
            for alias in star.args.get("replace") or ():
                if alias.alias.lower() == self.old and any(map(self._carries, self._starred(star))):
                    self.actions.append((alias.args["alias"], Action.REPLACE))

    def _is_old(self, node: exp.Expr) -> bool:
        return node.name.lower() == self.old

    def _fits(self, written: str, id: str) -> bool:
        return bool(written) and (f".{id}".endswith(f".{written}") or written.endswith(f".{id}"))

    def _is_target(self, node: exp.Expr | None) -> bool:
        if not isinstance(node, exp.Table) or self._query(node):
            return False
        written, relation = _written(node), self.request.relation
        return self._fits(written, relation) and (
            written == relation or written not in self.request.columns
        )

    def _statement(self, tree: exp.Expr, target: str, is_final: bool) -> None:
        written = (
            tree.this if isinstance(tree, exp.Create | exp.Insert | exp.Alter | exp.Merge) else None
        )
        listed = written.expressions if isinstance(written, exp.Schema) else []
        written = written.this if isinstance(written, exp.Schema) else written
        query = tree if isinstance(tree, exp.Query) else tree.args.get("expression")
        if into := tree.args.get("into"):
            written = into.this
        is_own = self._is_target(written) if written else target == self.request.relation
        if is_own:
            for part in (*listed, *(tree.args.get("actions") or ())):
                names = part.find_all(exp.Identifier)
                own = [n for n in names if self._is_old(n) and not n.find_ancestor(exp.Reference)]
                self.actions += [(name, Action.REPLACE) for name in own]
        for reference in tree.find_all(exp.Reference):
            if isinstance(reference.this, exp.Schema) and self._is_target(reference.this.this):
                names = reference.this.expressions
                self.actions += [(name, Action.REPLACE) for name in names if self._is_old(name)]
        by_name = not listed and (not isinstance(tree, exp.Insert) or tree.args.get("by_name"))
        if isinstance(query, exp.Query) and is_own and not listed:
            self._define(query, is_needed=bool(by_name))
        elif isinstance(query, exp.Query) and by_name and is_final:
            self._keep_names(query)

    # What a query reads.

    def _sources(self, reader: exp.Expr) -> list[exp.Expr]:
        args = reader.args
        found = [reader.this] if not isinstance(reader, exp.Select) and reader.this else []
        using = args.get("using") or []
        found += [*(using if isinstance(using, list) else [using]), *(args.get("laterals") or ())]
        found += [part.this for part in (args.get("from_"), *(args.get("joins") or ())) if part]
        for source in found:
            found += [join.this for join in source.args.get("joins") or ()]
            if isinstance(source, exp.Subquery) and isinstance(source.this, exp.Table):
                found.append(source.this)
        return found

    def _query(self, source: exp.Expr) -> exp.Expr | None:
        """Return the CTE or derived table that `source` is."""
        if isinstance(source, exp.Lateral):
            source = source.this
        if isinstance(source, exp.Subquery):
            return source if isinstance(source.unnest(), exp.Query) else None
        node: exp.Expr | None = source
        while isinstance(source, exp.Table) and not source.db and node:
            child, node = node, node.parent
            clause: exp.Expr | None = node
            if node is not None and not isinstance(node, exp.With):
                clause = node.args.get("with_")
            if clause and clause is not child:
                is_inside = clause is node and not clause.args.get("recursive")
                for cte in reversed(clause.expressions[: child.index if is_inside else None]):
                    if cte.alias.lower() == source.name.lower():
                        return cte  # type: ignore[no-any-return]
        return None

    def _starred(self, star: exp.Expr) -> list[exp.Expr]:
        owner = star.parent.table.lower() if isinstance(star.parent, exp.Column) else ""
        sources = self._sources(select) if (select := star.find_ancestor(exp.Select)) else []
        return [source for source in sources if owner in ("", source.alias_or_name.lower())]

    def _passing_stars(self, select: exp.Expr) -> Iterator[exp.Expr]:
        for item in select.expressions:
            star = item.this if isinstance(item, exp.Column) else item
            if isinstance(star, exp.Star) and self.old not in _left_out(star):
                yield star

    def _carries(self, source: exp.Expr) -> bool:
        """Say whether `source` offers the column under its new name."""
        query = self._query(source)
        if source.alias_column_names or (query and query.alias_column_names):
            return False
        return self._changes(query.this) if query else self._is_target(source)

    def _changes(self, query: exp.Expr) -> bool:
        select = _branches(query)[0]
        if id(select) not in self._carrying:
            self._carrying[id(select)] = False  # A recursive CTE reads itself.
            sources = (
                source for star in self._passing_stars(select) for source in self._starred(star)
            )
            self._carrying[id(select)] = any(map(self._carries, sources))
        return id(select) in self._defining or self._carrying[id(select)]

    def _columns(self, source: exp.Expr, depth: int = 0) -> list[str]:
        query = self._query(source)
        if names := source.alias_column_names or (query and query.alias_column_names):
            return [name.lower() for name in names]
        if not query:
            known = self.request.columns
            fitting = (
                id
                for id in known
                if isinstance(source, exp.Table) and self._fits(_written(source), id)
            )
            return known.get(next(fitting, "")) or ["*"]
        found = []
        for item in _branches(query.this)[0].expressions if depth < 50 else [exp.Star()]:
            star = item.this if isinstance(item, exp.Column) else item
            if not isinstance(star, exp.Star):
                found.append(item.output_name.lower() or "*")
            else:
                passed = [name for s in self._starred(star) for name in self._columns(s, depth + 1)]
                found += [name for name in passed or ["*"] if name not in _left_out(star)]
                found += ["*"] * bool(star.args.get("rename") or star.args.get("ilike"))
        return found

    # The relation's own query.

    def _define(self, query: exp.Expr, is_needed: bool = True) -> None:
        for at, select in enumerate(_branches(query)):
            is_named = is_needed and (at == 0 or _is_by_name(select))
            item = next((i for i in select.expressions if i.output_name.lower() == self.old), None)
            if id(select) in self._defining:
                continue
            if isinstance(item, exp.Alias):
                self.actions.append((item.args["alias"], Action.REPLACE))
            elif isinstance(item, exp.Column) and is_named:
                action = Action.REPLACE if self._is_carried(item) else Action.GIVE_NAME
                self.actions.append((item.this, action))
            elif is_named and not self._changes(select):
                self._define_by_star(select)
            if item or is_named:
                self._defining.add(id(select))
                self._carrying.clear()

    def _define_by_star(self, select: exp.Expr) -> None:
        offered = [
            (star, source, self._columns(source))
            for star in self._passing_stars(select)
            for source in self._starred(star)
        ]
        likely = [o for o in offered if self.old in o[2]] or [o for o in offered if "*" in o[2]]
        if len(likely) != 1:
            self.obstacles.append(
                (select, "it is not clear which expression gives the column its name")
            )
            return
        star, source, _ = likely[0]
        query = self._query(source)
        if query and not (source.alias_column_names or query.alias_column_names):
            self._define(query.this)
        else:
            self._alias_star(star, Action.GIVE_NAME)

    # Those of its readers.

    def _keep_names(self, query: exp.Expr) -> None:
        for at, select in enumerate(_branches(query)):
            for star in self._passing_stars(select) if at == 0 or _is_by_name(select) else ():
                if any(map(self._carries, self._starred(star))):
                    self._alias_star(star, Action.KEEP_NAME)

    def _alias_star(self, star: exp.Expr, action: Action) -> None:
        replaced = (alias.alias.lower() for alias in star.args.get("replace") or ())
        if star.args.get("ilike") or self.old in replaced:
            self.obstacles.append((star, "a * with ILIKE or REPLACE passes the column on"))
            return
        sources = self._starred(star)
        is_listable = len(sources) == 1 and not (
            star.args.get("replace") or star.args.get("rename")
        )
        columns = self._columns(sources[0]) if is_listable else ["*"]
        columns = [name for name in columns if name not in _left_out(star)]
        self.stars.append((star, action, None if "*" in columns else columns))

    def _is_carried(self, column: exp.Column) -> bool:
        """Say whether `column` is read from a source that offers it under the new name."""
        node: exp.Expr = column
        while reader := node.find_ancestor(*_READERS):
            sources, owner = self._sources(reader), column.table.lower()
            if owner and (named := [s for s in sources if s.alias_or_name.lower() == owner]):
                return self._carries(named[0])
            if not owner and any(map(self._carries, sources)):
                return True
            if not owner and any(self.old in self._columns(source) for source in sources):
                return False
            # A CTE or a derived table does not see the FROM that it is in.
            is_source = (
                any(reader.parent is s for s in self._sources(outer))
                if (outer := reader.find_ancestor(*_READERS))
                else False
            )
            if not owner and (is_source or isinstance(reader.parent, exp.CTE)):
                return False
            node = reader
        return False

    def _column(self, column: exp.Column) -> None:
        holder = column.find_ancestor(exp.Select, exp.SetOperation)
        order = column.parent.parent if isinstance(column.parent, exp.Ordered) else None
        outputs = _branches(holder)[0].expressions if holder else []
        item = next((i for i in outputs if i.output_name.lower() == self.old), None)
        is_defined = holder is not None and self._changes(holder)
        if (
            holder
            and order
            and order.parent is holder
            and not column.table
            and (item or isinstance(holder, exp.SetOperation))
        ):
            # ORDER BY means the output.
            self.actions += [(column.this, Action.REPLACE)] * is_defined
        elif self._is_inserted(column):
            merge = column.find_ancestor(exp.Merge)
            self.actions += [(column.this, Action.REPLACE)] * bool(
                merge and self._is_target(merge.this)
            )
        elif self._is_carried(column):
            is_listed = column.parent is holder and column.arg_key == "expressions"
            is_tested = holder is not None and isinstance(_outside(holder), exp.In | exp.Exists)
            keeps = is_listed and not is_tested and id(holder) not in self._defining
            self.actions.append((column.this, Action.KEEP_NAME if keeps else Action.REPLACE))
        elif holder and is_defined and isinstance(item, exp.Alias) and not column.table:
            reads_namesake = any(map(self._is_old, item.find_all(exp.Column)))
            if not reads_namesake and not any(
                self.old in self._columns(s) for s in self._sources(holder)
            ):
                self.actions.append((column.this, Action.REPLACE))

    def _is_inserted(self, column: exp.Column) -> bool:
        """Say whether `column` is one that a MERGE writes."""
        parent = column.parent
        action = parent.parent if parent else None
        is_listed = isinstance(action, exp.Insert) and parent is action.this
        is_set = (
            isinstance(action, exp.Update)
            and column.arg_key == "this"
            and parent in action.expressions
        )
        return (is_listed or is_set) and isinstance(action and action.parent, exp.When)

    def _join(self, join: exp.Join) -> None:
        reader = join.find_ancestor(*_READERS)
        is_matched = join.method == "NATURAL" or any(
            map(self._is_old, join.args.get("using") or ())
        )
        if reader and is_matched and any(map(self._carries, self._sources(reader))):
            self.obstacles.append(
                (join, "USING or NATURAL joins on the column by its name: write the join with ON")
            )


def _written(table: exp.Table) -> str:
    return ".".join(part.name for part in table.parts).lower()


def _left_out(star: exp.Expr) -> set[str]:
    renamed = (alias.this for alias in star.args.get("rename") or ())
    return {column.name.lower() for column in (*(star.args.get("except_") or ()), *renamed)}


def _branches(query: exp.Expr) -> list[exp.Expr]:
    query = query.unnest()
    if isinstance(query, exp.SetOperation):
        return [*_branches(query.this), *_branches(query.expression)]
    return [query]


def _outside(query: exp.Expr) -> exp.Expr | None:
    return _outside(query.parent) if isinstance(query.parent, exp.Subquery) else query.parent


def _is_by_name(select: exp.Expr) -> bool:
    return isinstance(outer := _outside(select), exp.SetOperation) and bool(
        outer.args.get("by_name")
    )
