"""REPORT.md: how much was followed, and all that was not."""

import re
from itertools import groupby
from pathlib import Path

from ..answers.listing import models
from ..results import Build
from ..store import Store


def _text(text: str) -> str:
    """Keep a user's text from being read as Markdown or HTML."""
    one_line = " ".join(text.split())
    return re.sub(r"[\\`*\[\]<>|&~$]|(?<!\w)_|_(?!\w)|^[#+-]", r"\\\g<0>", one_line)


def write_report(store: Store, build: Build, path: Path) -> None:
    lines = [
        "# Lineage report",
        "",
        *_coverage(store, build),
        "## Warnings",
    ]
    query = "SELECT DISTINCT cause, advice, file, line, reason FROM warning ORDER BY ALL"
    warnings = store.rows(query)
    for cause, group in groupby(warnings, key=lambda row: row[0]):
        rows = list(group)
        lines += ["", f"### {_text(cause)} ({len(rows)})", ""]
        lines += [f"What to do: {advice}\n" for advice in dict.fromkeys(row[1] for row in rows)]
        lines += [f"- {_text(file)}:{line}: {_text(reason)}" for *_, file, line, reason in rows]
    if not warnings:
        lines += ["", "None."]
    path.write_text("\n".join(lines) + "\n", encoding="utf-8", newline="\n")


def _coverage(store: Store, build: Build) -> list[str]:
    lines = [
        "## Coverage",
        "",
        f"{build.relations:,} relations, {build.columns:,} columns and {build.edges:,} edges.",
        "",
        "| Column lineage | Models | Meaning |",
        "|---|---:|---|",
        f"| complete | {build.complete:,} | Every column is traced, with no gap |",
        f"| partial | {build.partial:,} | Some lineage is missing or assumed |",
        f"| none | {build.none:,} | No column could be traced |",
        "",
    ]
    if build.complete < build.models:
        lacking = [model for model in models(store) if model.lineage != "complete"]
        lines += ["| Model | Column lineage | File |", "|---|---|---|"]
        lines += [
            f"| {_text(store.short(m.id))} | {m.lineage} | {_text(m.file)} |" for m in lacking
        ]
        lines.append("")
    return lines
