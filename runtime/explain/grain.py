"""A relation's keys, in words."""

import re
from collections import defaultdict

from ..results import Key
from ..store import Store

_PREFIX = re.compile(r"^(stg|staging|int|base|dim|fct|fact|raw|src)_(\w+__)?")


def keys(store: Store, relation: str) -> list[Key]:
    rows = store.ask("grain", asked=[(relation,)])
    columns = defaultdict(list)
    for key, _, column in rows["part"]:
        columns[key].append(column)
    stated = defaultdict(list)
    for basis, _, column in rows["basis_part"]:
        stated[basis].append(store.short(column))
    reasons = defaultdict(list)
    for key, _, basis, claim, owner in rows["reason"]:
        if "{}" in claim:
            reasons[key].append(claim.replace("{}", _listed(stated[basis])))
        else:
            clause = (
                "ROW_NUMBER() = 1" if claim == "ROW_NUMBER()" and len(columns[key]) < 2 else claim
            )
            article = "" if clause.startswith("a") else "the "
            reasons[key].append(f"{article}{clause} in {store.short(owner)}")
    return [
        Key(
            columns=columns[key],
            rests_on=list(dict.fromkeys(why)),
            sentence=_sentence(store, columns[key], why[0]),
        )
        for key, why in reasons.items()
    ]


def _listed(words: list[str]) -> str:
    return " and ".join(filter(None, [", ".join(words[:-1]), *words[-1:]]))


def _sentence(store: Store, columns: list[str], reason: str) -> str:
    if not columns:
        return f"at most one row, by {reason}"
    entities = _listed([_entity(*store.names.split(column)) for column in columns])
    verb = "is" if len(columns) == 1 else "are"
    names = _listed([store.short(column) for column in columns])
    return f"one row per {entities}: {names} {verb} its key, by {reason}"


def _entity(relation: str, column: str) -> str:
    """`order_id` names an order, and so does the `id` of `stg_orders`."""
    if column in ("id", "key", "pk", "uuid"):
        table = _PREFIX.sub("", relation.rpartition(".")[2])
        column = _singular(table)
    return re.sub(r"_(id|key|sk|pk|uuid)$", "", column).replace("_", " ").strip()


def _singular(word: str) -> str:
    for plural, singular in ((r"ies$", "y"), (r"(ss|us|x|ch|sh)es$", r"\1"), (r"(?<![sui])s$", "")):
        if re.search(plural, word):
            return re.sub(plural, singular, word)
    return word
