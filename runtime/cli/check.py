"""`konstruct check`: run assertions about the lineage."""

from collections import Counter, defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

import click

from ..text import counted
from .common import (
    all_option,
    columns,
    cut_columns,
    emit_json,
    heading,
    note,
    paragraph,
    pass_project,
    say,
    say_more,
)

if TYPE_CHECKING:
    from ..checks.results import Finding, Verdict
    from ..checks.verdict import Checker
    from ..project import Project

_MAX_FINDINGS = 20
# More findings than this with one cause are shown as the first of them.
_MAX_ALIKE = 3
_MAX_DOUBTS = 5
_COLOURS = {"error": "red", "warning": "yellow"}


@click.command()
@click.argument("files", nargs=-1, type=click.Path(path_type=Path), metavar="[FILE]...")
@click.option("--only", multiple=True, metavar="NAME", help="Run this check alone. Repeatable.")
@click.option("--list", "listing", is_flag=True, help="List the checks, and run none.")
@click.option(
    "--format",
    "form",
    type=click.Choice(["text", "json", "sarif", "github"]),
    default="text",
    help="github prints annotations for GitHub Actions.",
)
@click.option("--json", "as_json", is_flag=True, help="The same as --format json.")
@click.option("--strict/--no-strict", default=None, help="Fail if a check is inconclusive.")
@click.option(
    "--fail-on",
    type=click.Choice(["error", "warning"]),
    help="The least level that fails. By default, any finding does.",
)
@click.option(
    "--baseline",
    type=click.Path(path_type=Path),
    metavar="FILE",
    help="The accepted findings. By default konstruct-baseline.json, if it exists.",
)
@click.option("--no-baseline", is_flag=True, help="Report accepted findings too.")
@click.option("--update-baseline", is_flag=True, help="Accept all that is found now.")
@click.option(
    "--engine",
    type=click.Choice(["auto", "souffle", "duckdb"]),
    help="auto is Soufflé when it is on PATH.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 10**6, min_open=True),
    default=300,
    show_default=True,
    metavar="SECONDS",
    help="Stop a check after this long.",
)
@click.option(
    "--memory",
    type=click.IntRange(50, 10**8),
    default=2000,
    show_default=True,
    metavar="MB",
    help="Stop a check when it needs more than this.",
)
@all_option
@pass_project
def check(
    project: "Project",
    files: tuple[Path, ...],
    only: tuple[str, ...],
    listing: bool,
    form: str,
    as_json: bool,
    strict: bool | None,
    fail_on: str | None,
    baseline: Path | None,
    no_baseline: bool,
    update_baseline: bool,
    engine: str | None,
    timeout: float,
    memory: int,
    everything: bool,
) -> None:
    """Run the checks in checks/*.dl and konstruct.toml, or those in each FILE.

    Exits with 0 if all is well, 1 with findings, and 2 if a check could not run.
    """
    from ..checks import reports
    from ..checks.verdict import Checker, Request
    from ..datalog.adhoc import Limits

    form = "json" if as_json else form
    if no_baseline and (baseline or update_baseline):
        raise click.UsageError("--no-baseline goes with neither --baseline nor --update-baseline.")
    checker = Checker(project.root)
    if listing:
        _list(checker, form == "json")
        return
    strict = checker.declared.strict if strict is None else strict
    request = Request(
        files=files,
        only=only,
        strict=strict,
        fail_on=fail_on,
        baseline=baseline or not no_baseline,
        update_baseline=update_baseline,
        limits=Limits(timeout, memory),
    )
    verdict = checker.verdict(request, project._store, engine or project._engine)
    folder = reports.path_in_checkout(project.root)
    if form == "json":
        emit_json(verdict.to_dict())
    elif form == "sarif":
        emit_json(reports.sarif(verdict, folder, strict))
    elif form == "github":
        for line in reports.annotations(verdict, folder, strict):
            say(line)
        say(_summary(verdict))
    elif verdict.checks:
        _print(verdict, strict, everything)
    for text in verdict.notes:
        note(text)
    click.get_current_context().exit(0 if verdict.passed else 1)


def _list(checker: "Checker", as_json: bool) -> None:
    on = {assertion.check.name for assertion in checker.switched_on()}
    checks = [
        {
            "name": name,
            "on": name in on,
            "shipped": each.is_shipped,
            "question": each.header.get("question", ""),
        }
        for name, each in checker.available.items()
    ]
    if as_json:
        emit_json(checks)
    else:
        rows = [(str(c["name"]), "on" if c["on"] else "off", str(c["question"])) for c in checks]
        columns(rows, indent=0)


def _grouped(findings: list["Finding"]) -> list[list["Finding"]]:
    """One bad join can inflate fifty totals. Their proofs end in the same step."""
    alike = defaultdict(list)
    for each in findings:
        last = each.proof[-1] if len(each.proof) > 1 else None
        cause = (last.text, last.file, last.line) if last else id(each)
        alike[each.check, each.rule, cause].append(each)
    groups = [group for group in alike.values() if len(group) > _MAX_ALIKE]
    groups += [[each] for group in alike.values() if len(group) <= _MAX_ALIKE for each in group]
    position = {id(each): at for at, each in enumerate(findings)}
    return sorted(groups, key=lambda group: position[id(group[0])])


def _print_findings(findings: list["Finding"], everything: bool) -> None:
    from ..checks.reports import proof_lines

    groups = [[each] for each in findings] if everything else _grouped(findings)
    if not everything and len(groups) > _MAX_FINDINGS:
        groups = sorted(groups, key=lambda group: group[0].level != "error")[:_MAX_FINDINGS]
    for each, *alike in groups:
        line = f"{each.file}:{each.line}: {each.level}: {each.message} [{each.check}]"
        paragraph(line, 0, fg=_COLOURS[each.level])
        for step in proof_lines(each):
            paragraph(step.lstrip(), 4 + len(step) - len(step.lstrip()))
        say_more(len(alike), 4, "more whose proofs end in the same step")
        say()
    if left_out := len(findings) - sum(map(len, groups)):
        say_more(left_out, 0)
        say()


def _print(verdict: "Verdict", strict: bool, everything: bool) -> None:
    _print_findings(verdict.findings, everything)
    counts = Counter(each.check for each in verdict.findings)
    rows = [
        (each.name, counted(counts[each.name], "finding") if counts[each.name] else each.status)
        for each in verdict.checks
    ]
    columns(rows, indent=0)
    _print_doubts(verdict, everything)
    say()
    say(_summary(verdict), bold=True)
    if verdict.inconclusive and not strict and verdict.passed:
        say("With --strict, an inconclusive check fails.")
    if verdict.fixed:
        say(f"{counted(verdict.fixed, 'accepted finding')} went away: run --update-baseline.")


def _print_doubts(verdict: "Verdict", everything: bool) -> None:
    """Checks that have the same gaps share one list."""
    sharing = defaultdict(list)
    for each in verdict.checks:
        doubts = (doubt for doubt in verdict.inconclusive if doubt.check == each.name)
        if rows := tuple((f"{d.file}:{d.line}: {d.message}",) for d in doubts):
            sharing[rows].append(each.name)
    for rows, names in sharing.items():
        heading(f"What could hide a finding of {' or '.join(names)}", len(rows))
        cut_columns(rows, _MAX_DOUBTS, everything)


def _summary(verdict: "Verdict") -> str:
    parts = [counted(len(verdict.checks), "check"), counted(len(verdict.findings), "finding")]
    if doubted := sum(each.status == "inconclusive" for each in verdict.checks):
        parts.append(f"{doubted:,} inconclusive")
    if verdict.baselined:
        parts.append(f"{verdict.baselined:,} in the baseline")
    return f"{'Passed' if verdict.passed else 'Failed'}: {', '.join(parts)}."
