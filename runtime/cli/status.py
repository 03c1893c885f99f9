"""`konstruct status`: what was found, and what is stale."""

from collections import Counter
from typing import Any

import click

from ..answers.listing import gaps
from ..project import Project
from ..store import Store
from .common import (
    all_option,
    columns,
    counted,
    cut_columns,
    emit_json,
    heading,
    json_option,
    pass_project,
    say,
)

MAX_LISTED = 10
_ORIGINS = {
    "files": "installed",
    "manifest": "not installed; read from the manifest",
    "stand-ins": "not installed; stand-ins cover its common macros",
    "missing": "not installed; run `dbt deps`",
}
_MODELS = """
    SELECT model, min(file), sql, stale
    FROM dbt_model JOIN declared ON relation = model
    WHERE project = ? GROUP BY ALL ORDER BY model
"""
# Only where all of a model's columns are known can the catalog be shown to be wrong.
_STALE_CATALOG = """
    SELECT model
    FROM dbt_catalog_entry JOIN has_column ON relation = model
    WHERE project = ? AND model NOT IN (SELECT relation FROM warning)
    GROUP BY model, columns
    HAVING list_sort(list(DISTINCT name)) != list_sort(string_split(columns, ','))
    ORDER BY model
"""


@click.command()
@json_option
@all_option
@pass_project
def status(project: Project, as_json: bool, everything: bool) -> None:
    """Say what was found, and which of dbt's artefacts are stale."""
    changed = project._staleness()
    store = project._store()
    found: dict[str, Any] = {
        "changed": changed,
        "relations": dict(store.rows("SELECT kind, count(*) FROM relation GROUP BY 1 ORDER BY 1")),
        "coverage": dict(
            store.rows("SELECT lineage, count(*) FROM coverage GROUP BY 1 ORDER BY 1")
        ),
        "gaps": gaps(store),
        "projects": [_project(store, *row) for row in store.rows("FROM dbt_project ORDER BY file")],
    }
    if as_json:
        emit_json(found)
        return
    _show_build(found, everything)
    for dbt in found["projects"]:
        _show_project(dbt, everything)


def _project(
    store: Store, file: str, name: str, adapter: str, evidence: str, target: str
) -> dict[str, Any]:
    def rows(query: str) -> list[tuple[Any, ...]]:
        return store.connection.execute(query, [file]).fetchall()

    artifacts = {
        kind: {"file": path, "dbt_version": version, "generated_at": generated}
        for _, kind, path, version, generated in rows("FROM dbt_artifact WHERE project = ?")
    }
    models = rows(_MODELS)
    origins = Counter(origin for _, _, origin, _ in models)
    packages = rows("SELECT package, origin FROM dbt_package WHERE project = ? ORDER BY ALL")
    return {
        "name": name,
        "file": file,
        "adapter": adapter or None,
        "adapter_from": evidence,
        "target": target,
        "manifest": artifacts.get("manifest"),
        "catalog": artifacts.get("catalog"),
        "packages": [{"name": package, "origin": origin} for package, origin in packages],
        "models": {origin: origins[origin] for origin in ("compiled", "rendered", "none")},
        "stale": [{"model": id, "file": path, "reason": why} for id, path, _, why in models if why],
        "stale_in_catalog": [model for (model,) in rows(_STALE_CATALOG)],
    }


def _show_build(found: dict[str, Any], everything: bool) -> None:
    if changed := found["changed"]:
        say(f"The build was stale, and has been made again. {counted(len(changed), 'change')}:")
        cut_columns([(file,) for file in changed], MAX_LISTED, everything)
    else:
        say("The build is current.")
    kinds = ", ".join(f"{count:,} {kind}" for kind, count in found["relations"].items())
    say(f"Relations: {kinds or 'none'}.")
    lineage = found["coverage"]
    counts = ", ".join(
        f"{lineage.get(word, 0):,} {word}" for word in ("complete", "partial", "none")
    )
    advice = ", which `konstruct list gaps` shows" * bool(found["gaps"])
    say(f"Coverage: {counts}; {counted(len(found['gaps']), 'warning')}{advice}.")


def _show_project(dbt: dict[str, Any], everything: bool) -> None:
    heading(f"dbt project {dbt['name']}, in {dbt['file']}")
    adapter = f"{dbt['adapter']}, from {dbt['adapter_from']}"
    rows = [("adapter", adapter if dbt["adapter"] else "unknown; pass --dialect")]
    rows.append(("target", dbt["target"]))
    for kind in ("manifest", "catalog"):
        text = "none"
        if artifact := dbt[kind]:
            text = "{file}, dbt {dbt_version}, {generated_at:.10}".format(**artifact)
        rows.append((kind, text))
    rows += [("package", f"{p['name']}: {_ORIGINS[p['origin']]}") for p in dbt["packages"]]
    wording = "{compiled:,} from compiled SQL, {rendered:,} rendered, {none:,} with no SQL"
    columns([*rows, ("models", wording.format(**dbt["models"]))])
    if stale := dbt["stale"]:
        heading("Compiled SQL that is stale, so rendered instead", len(stale))
        cut_columns([(model["file"], model["reason"]) for model in stale], MAX_LISTED, everything)
    if stale := dbt["stale_in_catalog"]:
        heading("Catalog entries that are stale, so overruled by the SQL", len(stale))
        cut_columns([(model,) for model in stale], MAX_LISTED, everything)
