"""A verification in words: for the terminal, and for VERIFY.md."""

from collections.abc import Callable

from ..building.report import _text
from .results import CheckedEdge, CheckedModel, Verification

ADVICE = {
    "Unexplained": "The lineage lacks these edges. Look for a gap of the model in REPORT.md; "
    "without one, this is a fault in Konstruct.",
    "Broken keys": "The model gave two rows with the same values in these columns.",
    "Skipped": "These could not be run. The edges of a skipped model are not counted as claimed.",
    "Not deterministic": "These move by chance, or with the order in which rows are stored.",
    "No rows": "These gave no rows, so few of their edges could be exercised.",
    "Not exercised": "No perturbation moved these. That does not show that they are wrong.",
}


def summary(found: Verification) -> str:
    # Rounded down, so that 100% means all.
    share = f" ({1000 * found.confirmed // found.claimed / 10:g}%)" if found.claimed else ""
    return (
        f"{found.confirmed:,} of {found.claimed:,} edges confirmed{share} on {found.data} data, "
        f"{found.not_exercised:,} not exercised, {found.unexplained:,} unexplained."
    )


def sections(found: Verification, short: Callable[[str], str]) -> dict[str, list[str]]:
    """Return the lines under each heading of ADVICE that has any."""

    def idle(model: CheckedModel, edge: CheckedEdge) -> str:
        return f"{short(edge.source)} -> {short(edge.target or model.model)} ({edge.kind})"

    models = found.models
    lines = (
        [
            f"{short(moved.source)} moves {short(moved.target)} (by {moved.perturbation})"
            for model in models
            for moved in model.movements
        ],
        [
            ", ".join(map(short, key.columns)) or f"{short(model.model)} has more than one row"
            for model in models
            for key in model.keys
            if not key.holds
        ],
        [f"{short(model.model)}: {model.reason}" for model in found.skipped]
        + [f"a statement of {short(m.model)}: {reason}" for m in models for reason in m.not_run],
        [short(column) for model in models for column in model.not_deterministic],
        [short(model.model) for model in models if not model.has_rows],
        [idle(m, edge) for m in models if m.has_rows for edge in m.edges if not edge.confirmed],
    )
    return {title: listed for title, listed in zip(ADVICE, lines, strict=True) if listed}


def markdown(found: Verification, short: Callable[[str], str]) -> str:
    lines = [
        "# Verification report",
        "",
        summary(found),
        f"The seed was {found.seed}, with up to {found.rows:,} rows of each input.",
        "",
        "| Model | Claimed | Confirmed | Unexplained | Keys that hold |",
        "|---|---:|---:|---:|---:|",
    ]
    for model in found.models:
        confirmed = sum(edge.confirmed for edge in model.edges)
        keys = f"{sum(key.holds for key in model.keys)} of {len(model.keys)}" if model.keys else ""
        cells = _text(short(model.model)), len(model.edges), confirmed, len(model.movements), keys
        lines.append(f"| {' | '.join(map(str, cells))} |")
    for title, listed in sections(found, short).items():
        lines += ["", f"## {title} ({len(listed):,})", "", ADVICE[title], ""]
        lines += [f"- {_text(line)}" for line in listed]
    return "\n".join(lines) + "\n"
