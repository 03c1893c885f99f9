"""Choose the assertions, run them, and weigh what they find."""

from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any

from ..datalog.adhoc import Limits
from ..errors import KonstructError
from ..extraction import SETTINGS_FILE, read_settings
from ..store import Store
from . import baseline, catalog
from .catalog import CheckFile
from .declarations import LEVELS, Assertion, Declarations, read_declarations, undeclared, unknown
from .evaluation import Evaluator
from .results import Check, Doubt, Finding, Verdict

NOTHING_TO_RUN = (
    f"Nothing was checked: there is no {catalog.FOLDER}/*.dl, and {SETTINGS_FILE} switches no "
    "check on. `konstruct check --list` shows the shipped checks, and `--only NAME` runs one."
)


@dataclass(frozen=True, kw_only=True)
class Request:
    """What is asked for. None leaves a choice to konstruct.toml."""

    files: Sequence[Path] = ()
    only: Sequence[str] = ()
    strict: bool | None = None
    fail_on: str | None = None
    # A file, or whether to use the repository's own.
    baseline: Path | bool = True
    update_baseline: bool = False
    limits: Limits = Limits(seconds=300)  # noqa: RUF009


class Checker:
    """The checks of the repository at `root`; with None, of SQL that was analysed in memory."""

    def __init__(self, root: Path | None) -> None:
        if root and not root.is_dir():
            raise KonstructError(f"{root} is not a folder.")
        self._root = root
        self.available = catalog.shipped()
        for name, check in catalog.own(root).items() if root else ():
            # It hides a shipped namesake, so that a new release cannot break the repository.
            self.available[name] = check
        self.declared = self._declarations()

    def switched_on(self) -> list[Assertion]:
        unmentioned = [
            undeclared(check)
            for name, check in self.available.items()
            if not check.is_shipped and name not in self.declared.mentioned
        ]
        return [*self.declared.assertions, *unmentioned]

    def verdict(self, request: Request, open_store: Callable[[], Store], engine: str) -> Verdict:
        strict = self.declared.strict if request.strict is None else request.strict
        fail_on = request.fail_on or self.declared.fail_on
        if fail_on not in LEVELS:
            raise KonstructError(f"There is an {unknown('level', fail_on, LEVELS)}")
        assertions = self._chosen(request)
        if not assertions and (strict or request.update_baseline):
            raise KonstructError(NOTHING_TO_RUN)
        path, accepted = self._baseline(request)

        evaluator = Evaluator(open_store, self._root or Path(), engine, request.limits)
        outcomes = [evaluator.outcome(assertion) for assertion in assertions]
        findings = _distinct([finding for each in outcomes for finding in each.findings])
        doubts = list(dict.fromkeys(doubt for each in outcomes for doubt in each.doubts))
        notes = [note for each in outcomes for note in each.notes]
        ran = {assertion.name: assertion.check for assertion in assertions}
        # With every check run, an entry of any other is of one that is gone.
        covered = {*ran} if request.files or request.only else {*ran, *(e.check for e in accepted)}
        if request.update_baseline and path:
            baseline.write(path, [e for e in accepted if e.check not in covered], findings)
            accepted = baseline.read(path)
            notes.append(f"Wrote {path}.")
        new, fixed = baseline.apply(accepted, findings, covered)
        fails = any(fail_on == "warning" or finding.level == "error" for finding in new)
        return Verdict(
            passed=not fails and not (strict and doubts),
            findings=new,
            inconclusive=doubts,
            checks=[_summary(name, check, new, doubts) for name, check in ran.items()],
            baselined=len(findings) - len(new),
            fixed=fixed,
            notes=notes if assertions else [NOTHING_TO_RUN],
        )

    def _declarations(self) -> Declarations:
        table: Mapping[str, Any] = read_settings(self._root).checks if self._root else {}
        text = (self._root / SETTINGS_FILE).read_text("utf-8-sig") if self._root and table else ""
        return read_declarations(table, text, self.available)

    def _chosen(self, request: Request) -> list[Assertion]:
        if not request.files and not request.only:
            return self.switched_on()
        chosen = [each for file in request.files for each in self._of_file(file)]
        if request.files and all(name in {a.name for a in chosen} for name in request.only):
            return [each for each in chosen if not request.only or each.name in request.only]
        return chosen + [each for name in dict.fromkeys(request.only) for each in self._named(name)]

    def _of_file(self, file: Path) -> list[Assertion]:
        inside = (self._root or Path()) / file
        path = (inside if inside.exists() else file).resolve()
        if not path.exists() and str(file) in self.available:
            raise KonstructError(f"There is no file {file}. For the check, write --only {file}.")
        if path.is_dir():
            raise KonstructError(f"{file} is a folder. Name its files: {file / '*.dl'}.")
        if path.suffix.lower() == ".sql":
            raise KonstructError(f"{file} is SQL. `check` takes the .dl files of checks.")
        known = self.available.get(path.stem)
        if known and known.path.resolve() == path:
            return self._named(known.name)
        return [undeclared(CheckFile(path, is_shipped=False))]

    def _named(self, name: str) -> list[Assertion]:
        declared = self.declared.assertions
        if found := [each for each in declared if name in (each.name, each.check.name)]:
            return found
        if name in self.available:
            return [undeclared(self.available[name])]
        names = dict.fromkeys([*(each.name for each in declared), *self.available])
        raise KonstructError(f"--only: {unknown('check', name, names)}")

    def _baseline(self, request: Request) -> tuple[Path | None, list[baseline.Entry]]:
        if isinstance(request.baseline, Path):
            path, is_named = (self._root or Path()) / request.baseline, True
        elif request.baseline and self._root:
            path = self._root / (self.declared.baseline or baseline.DEFAULT_FILE)
            is_named = self.declared.baseline is not None
        elif request.update_baseline:
            raise KonstructError("To update a baseline, name its file.")
        else:
            return None, []
        must_exist = is_named and not request.update_baseline
        return path, baseline.read(path) if must_exist or path.exists() else []


def _distinct(findings: list[Finding]) -> list[Finding]:
    """In order of place. Two declarations of one check may find the same."""
    by_place = {(f.file, f.line, f.check, f.message, repr(f.row)): f for f in findings}
    return [by_place[place] for place in sorted(by_place)]


def _summary(name: str, file: CheckFile, findings: list[Finding], doubts: list[Doubt]) -> Check:
    has_findings = any(each.check == name for each in findings)
    has_doubts = any(each.check == name for each in doubts)
    status = "failed" if has_findings else "inconclusive" if has_doubts else "passed"
    return Check(name=name, question=file.header.get("question", ""), status=status)
