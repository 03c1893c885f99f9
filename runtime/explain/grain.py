"""Relations' keys, in words."""

from collections import defaultdict
from collections.abc import Collection

from ..results import Key
from ..store import Store


def keys(store: Store, relations: Collection[str]) -> dict[str, list[Key]]:
    """Return the keys of those of `relations` that have any."""
    query = "SELECT DISTINCT relation FROM grain_basis WHERE relation IN ?"
    if not (keyed := store.rows(query, list(relations))):
        return {}
    rows = store.ask("grain", asked=keyed)
    columns = defaultdict(list)
    for relation, key, _, column in rows["part"]:
        columns[relation, key].append(column)
    stated = defaultdict(list)
    for basis, _, column in rows["basis_part"]:
        stated[basis].append(store.short(column))
    reasons = defaultdict(list)
    for relation, key, _, basis, claim, owner in rows["reason"]:
        if "{}" in claim:
            reason = claim.replace("{}", _listed(stated[basis]))
        else:
            is_first_row = claim == "ROW_NUMBER()" and len(columns[relation, key]) < 2
            clause = "ROW_NUMBER() = 1" if is_first_row else claim
            reason = f"{'' if clause.startswith('a') else 'the '}{clause} in {store.short(owner)}"
        reasons[relation, key].append(reason)
    nouns = dict(rows["noun"])
    found: dict[str, list[Key]] = {}
    for (relation, key), why in reasons.items():
        sentence = _sentence(store, columns[relation, key], nouns, why[0])
        found.setdefault(relation, []).append(
            Key(columns=columns[relation, key], rests_on=[*dict.fromkeys(why)], sentence=sentence)
        )
    return found


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _sentence(store: Store, columns: list[str], nouns: dict[str, str], reason: str) -> str:
    if not columns:
        return f"at most one row, by {reason}"
    words = [nouns.get(column) or store.names.split(column)[1] for column in columns]
    entities = _listed([each.replace("_", " ").strip() for each in words])
    verb = "is" if len(columns) == 1 else "are"
    names = _listed([store.short(column) for column in columns])
    return f"one row per {entities}: {names} {verb} its key, by {reason}"
