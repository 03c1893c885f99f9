"""Which models there are, and which reads which."""

# ruff: noqa: SIM905 (lists of words read better as text)
from __future__ import annotations

import random
from collections.abc import Sequence
from dataclasses import replace

from .queries import ENTITIES, MAX_WIDTH, MIN_WIDTH, ModelWriter, fresh_name, random_kind
from .relations import Column, Relation, Table

INTERMEDIATE_LAYERS = range(2, 10)
MART_LAYERS = range(10, 13)
MIN_MODELS = 20
DOMAINS = """core sales finance marketing product support billing logistics people risk
growth supply retail partners treasury search mobile content identity legal""".split()
VERBS = "joined enriched ranked cleaned scored matched filtered merged rollup".split()


def spread(total: int, parts: int) -> list[int]:
    return [total // parts + (index < total % parts) for index in range(parts)]


def make_staging(rng: random.Random, domain: str, number: int) -> list[Relation]:
    """Return a source and the staging model that reads it."""
    entity = rng.choice(ENTITIES)
    taken = {f"{entity}_id"}
    kinds = [random_kind(rng) for _ in range(rng.randint(MIN_WIDTH, MAX_WIDTH) - 1)]
    columns = [Column("id", "id", frozenset())]
    columns += [Column(fresh_name(rng, kind, taken), kind, frozenset()) for kind in kinds]
    source = Relation(Table(f"{domain}_{entity}s_{number}", columns), domain, entity, 0)
    writer = ModelWriter(rng)
    last = writer.stage(writer.load(source), entity)
    table = replace(last, name=f"stg_{domain}_l01_{entity}s_{number}")
    return [source, Relation(table, domain, entity, 1, "staging", writer.finish(last), [source])]


def make_domain(
    rng: random.Random, domain: str, size: int, shared: Sequence[Relation]
) -> list[Relation]:
    """Return a domain's relations, parents first."""
    staging = round(size * 0.3)
    intermediate = round(size * 0.45)
    counts = spread(intermediate, len(INTERMEDIATE_LAYERS))
    counts += spread(size - staging - intermediate, len(MART_LAYERS))
    relations = [r for number in range(staging) for r in make_staging(rng, domain, number)]
    for layer, count in zip([*INTERMEDIATE_LAYERS, *MART_LAYERS], counts, strict=True):
        earlier = [r for r in relations if r.layer]
        previous = [r for r in earlier if r.layer == layer - 1]
        for number in range(count):
            used = {parent.name for r in relations for parent in r.parents}
            unused = [r for r in earlier if r.name not in used]
            parents = [rng.choice(previous)]
            wanted = rng.randint(2, 4)
            while len(parents) < wanted:
                pool: Sequence[Relation] = unused if unused and rng.random() < 0.5 else earlier
                if shared and layer > 2 and rng.random() < 0.2:
                    pool = shared
                candidate = rng.choice(pool)
                if all(candidate is not parent for parent in parents):
                    parents.append(candidate)
            mart = layer in MART_LAYERS
            prefix = rng.choice(["fct", "rpt"]) if mart else "int"
            if domain == DOMAINS[0] and layer == 2:
                prefix = "dim"
            writer = ModelWriter(rng)
            last = writer.transform(parents, mart)
            entity = parents[0].entity
            name = f"{prefix}_{domain}_l{layer:02}_{entity}s_{rng.choice(VERBS)}_{number}"
            folder = "marts" if mart else "intermediate"
            table, sql = replace(last, name=name), writer.finish(last)
            relations.append(Relation(table, domain, entity, layer, folder, sql, parents))
    return relations


def make_relations(models: int, seed: int) -> list[Relation]:
    rng = random.Random(seed)
    relations: list[Relation] = []
    for index, size in enumerate(spread(models, max(1, round(models / 100)))):
        lap, position = divmod(index, len(DOMAINS))
        shared = [r for r in relations if r.name.startswith("dim_")]
        relations += make_domain(rng, f"{DOMAINS[position]}{lap or ''}", size, shared)
    return relations
