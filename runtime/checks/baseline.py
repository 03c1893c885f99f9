"""The findings that a repository has accepted for now."""

import os
from collections import Counter
from collections.abc import Collection
from pathlib import Path

import msgspec

from ..errors import KonstructError
from .results import Finding

DEFAULT_FILE = "konstruct-baseline.json"
FORMAT_VERSION = 1


class Entry(msgspec.Struct, frozen=True, order=True):
    """Only `check` and `fingerprint` are matched. The rest is for whoever reviews the file."""

    check: str
    file: str
    message: str
    fingerprint: str


class _Baseline(msgspec.Struct):
    format_version: int
    findings: list[Entry]


def read(path: Path) -> list[Entry]:
    try:
        baseline = msgspec.json.decode(path.read_text("utf-8-sig"), type=_Baseline)
    except OSError as error:
        raise KonstructError(
            f"{path} cannot be read: {error.strerror}. `check --update-baseline` writes it."
        ) from None
    except UnicodeDecodeError:
        raise KonstructError(f"{path} is not UTF-8. Save it as UTF-8.") from None
    except msgspec.DecodeError as error:
        raise KonstructError(f"{path} is not a baseline: {error}. Mend it or delete it.") from None
    if baseline.format_version > FORMAT_VERSION:
        raise KonstructError(f"{path} was written by a later Konstruct. Upgrade to read it.")
    return baseline.findings


def write(path: Path, kept: list[Entry], findings: list[Finding]) -> None:
    entries = [*kept, *(Entry(f.check, f.file, f.message, f.fingerprint) for f in findings)]
    text = msgspec.json.format(msgspec.json.encode(_Baseline(FORMAT_VERSION, sorted(entries))))
    draft = path.with_name(f".{path.name}.{os.getpid()}")
    try:
        draft.write_bytes(text + b"\n")
        draft.replace(path)
    except OSError as error:
        raise KonstructError(f"{path} cannot be written: {error.strerror}.") from None


def apply(
    entries: list[Entry], findings: list[Finding], ran: Collection[str]
) -> tuple[list[Finding], int]:
    """The new findings, and how many entries are left over. Each entry accepts one finding."""
    unused = Counter(entry.fingerprint for entry in entries if entry.check in ran)
    new = []
    for finding in findings:
        if unused[finding.fingerprint]:
            unused[finding.fingerprint] -= 1
        else:
            new.append(finding)
    return new, unused.total()
