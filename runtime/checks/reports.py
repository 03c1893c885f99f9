"""A verdict as SARIF 2.1.0 and as GitHub Actions annotations."""

import posixpath
from collections.abc import Iterator
from importlib.metadata import version
from pathlib import Path
from typing import Any
from urllib.parse import quote

from .results import Finding, Verdict

_SARIF_SCHEMA = (
    "https://docs.oasis-open.org/sarif/sarif/v2.1.0/errata01/os/schemas/sarif-schema-2.1.0.json"
)
_IN_MESSAGES = str.maketrans({"%": "%25", "\r": "%0D", "\n": "%0A"})
_IN_PROPERTIES = _IN_MESSAGES | str.maketrans({":": "%3A", ",": "%2C"})


def path_in_checkout(root: Path) -> str:
    """Code hosts count paths from the top of the checkout, where `root` may be a folder in it."""
    top = next((folder for folder in (root, *root.parents) if (folder / ".git").exists()), root)
    return root.relative_to(top).as_posix()


def proof_lines(finding: Finding) -> list[str]:
    """Return the proof, without repeating the finding's own words or file."""
    lines = []
    steps = finding.proof
    steps = steps[1:] if steps[1:] and finding.message.startswith(steps[0].text) else steps
    for step in steps:
        place = f"{step.file}:{step.line}" if step.line else step.file
        place = f"line {step.line}" if step.line and step.file == finding.file else place
        indent = "  " * (step.depth - steps[0].depth)
        lines.append(indent + step.text + (f"  ({place})" if place else ""))
    return lines


def annotations(verdict: Verdict, folder: str, strict: bool) -> Iterator[str]:
    def command(level: str, file: str, line: int, title: str, message: str) -> str:
        properties = {"file": _from_top(folder, file), "line": str(line), "title": title}
        listed = ",".join(f"{k}={v.translate(_IN_PROPERTIES)}" for k, v in properties.items())
        return f"::{level} {listed}::{message.translate(_IN_MESSAGES)}"

    for each in verdict.findings:
        message = "\n".join([each.message, *proof_lines(each)])
        yield command(each.level, each.file, each.line, each.check, message)
    for doubt in verdict.inconclusive:
        title = f"{doubt.check} is inconclusive"
        yield command("error" if strict else "notice", doubt.file, doubt.line, title, doubt.message)


def sarif(verdict: Verdict, folder: str, strict: bool) -> dict[str, Any]:
    def location(file: str, line: int | None) -> dict[str, Any]:
        artifact = {"uri": quote(_from_top(folder, file)), "uriBaseId": "%SRCROOT%"}
        region = {"startLine": line or 1}
        return {"physicalLocation": {"artifactLocation": artifact, "region": region}}

    def result(finding: Finding) -> dict[str, Any]:
        steps = [
            {
                "location": (location(step.file, step.line) if step.file else {})
                | {"message": _message(step.text)},
                "nestingLevel": step.depth,
            }
            for step in finding.proof
        ]
        return {
            "ruleId": finding.check,
            "ruleIndex": indexes[finding.check],
            "level": finding.level,
            "message": _message(finding.message),
            "locations": [location(finding.file, finding.line)],
            "partialFingerprints": {"konstruct/v1": finding.fingerprint},
        } | ({"codeFlows": [{"threadFlows": [{"locations": steps}]}]} if steps else {})

    indexes = {check.name: index for index, check in enumerate(verdict.checks)}
    rules = [
        {"id": check.name, "shortDescription": _message(check.question or check.name)}
        for check in verdict.checks
    ]
    notifications = [
        {
            "level": "error" if strict else "warning",
            "message": _message(f"{doubt.check} is inconclusive: {doubt.message}"),
            "associatedRule": {"id": doubt.check, "index": indexes[doubt.check]},
            "locations": [location(doubt.file, doubt.line)],
        }
        for doubt in verdict.inconclusive
    ]
    run = {
        "tool": {"driver": {"name": "Konstruct", "version": version("konstruct"), "rules": rules}},
        "invocations": [{"executionSuccessful": True, "toolExecutionNotifications": notifications}],
        "results": [result(finding) for finding in verdict.findings],
    }
    return {"$schema": _SARIF_SCHEMA, "version": "2.1.0", "runs": [run]}


def _from_top(folder: str, file: str) -> str:
    return posixpath.normpath(posixpath.join(folder, file))


def _message(text: str) -> dict[str, str]:
    """In SARIF, `{0}` is a placeholder and `[words](target)` a link."""
    return {"text": text.replace("{", "{{").replace("}", "}}").replace("](", "] (")}
