"""The rows of the library's `@supplied` relations, which no file of the repository holds."""

from ..datalog.language.syntax import Row
from ..store import Store


def rows(store: Store, relation: str) -> list[Row]:
    if relation == "measure_formula":
        from .formulas import composed
        from .ontology import derived

        measures = derived(store, ["measure"])["measure"]
        return list(composed(store, (column for column, _, _ in measures)).items())

    from ..verify.record import current, recorded, verified

    results = recorded(store.path.parent.parent) if store.path else store.verified
    if relation == "verified_column":
        models = [result.model for result in results]
        columns = store.values('SELECT id FROM "column" WHERE relation IN ?', models)
        return [(column,) for column in verified(store, results, columns)]
    results = current(store, results)
    if relation == "verified_join":
        return [
            (edge.source, result.model)
            for result in results
            for edge in result.edges
            if edge.kind == "join" and edge.confirmed
        ]
    # Synthetic rows are made to fit the keys, so they bear none out.
    keys = (
        key
        for result in results
        if result.data == "real" and result.has_rows
        for key in result.keys
    )
    return [(key.columns[0],) for key in keys if key.holds and len(key.columns) == 1]
