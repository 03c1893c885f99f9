"""How often a right column is among the first three matches of `konstruct query`.

    python benchmarks/search_quality.py JAFFLE_SHOP_DUCKDB DBT_ZENDESK

The questions and their answers, in search_questions.tsv, are model-written and model-labelled.
"""

import csv
import sys
from fnmatch import fnmatchcase
from pathlib import Path

from konstruct import Project
from konstruct.search.questions import read_question


def main(jaffle: str, zendesk: str) -> None:
    projects = {"jaffle": Project(jaffle), "zendesk": Project(zendesk)}
    with Path(__file__).with_name("search_questions.tsv").open(encoding="utf-8") as file:
        rows = list(csv.DictReader(file, delimiter="\t"))
    for embeddings in (False, True):
        hits: dict[str, list[bool]] = {name: [] for name in projects}
        for row in rows:
            subject = read_question(row["question"])[1][0]
            found = projects[row["repository"]].search(subject, limit=3, embeddings=embeddings)
            names = [match.name for match in found.matches]
            is_hit = any(fnmatchcase(n, a) for n in names for a in row["answers"].split())
            hits[row["repository"]].append(is_hit)
            if not is_hit:
                print(f"  missed {row['question']!r}: {', '.join(names)}")
        each = ", ".join(f"{name} {sum(found)}/{len(found)}" for name, found in hits.items())
        total = sum(map(sum, hits.values()))
        print(f"{'With' if embeddings else 'Without'} embeddings: {total}/{len(rows)} ({each})")


if __name__ == "__main__":
    if len(sys.argv) != 3:
        sys.exit(__doc__)
    main(*sys.argv[1:])
