"""Helpers for the tests of the Looker and Power BI readers."""


class Lineage:
    """A project's edges and gaps, with `prefixes` taken off every id."""

    def __init__(self, project, *prefixes):
        self._prefixes = prefixes
        self._edges = [
            (self._short(f"{source}.{name}"), self._short(target), column, kind)
            for source, name, target, column, kind in project.edges().itertuples(index=False)
        ]
        self._columns = {self._short(id) for id in project.table("column").id}
        self.gaps = sorted(project.table("gap").itertuples(index=False, name=None))

    def _short(self, id):
        return next((id.removeprefix(p) for p in self._prefixes if id.startswith(p)), id)

    def columns(self, relation):
        return {id[len(relation) + 1 :] for id in self._columns if id.startswith(f"{relation}.")}

    def sources(self, column, kinds=("copy", "modify")):
        assert column in self._columns
        return {
            s
            for s, target, name, kind in self._edges
            if (f"{target}.{name}", kind in kinds) == (column, True)
        }

    def deciders(self, relation, kind):
        return {
            source for source, target, _, own in self._edges if (target, own) == (relation, kind)
        }
