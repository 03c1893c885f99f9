"""The checks there are: one file each, in queries/checks/ or in the repository's checks/."""

import re
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ..datalog.adhoc import check_text
from ..datalog.language.reader import read_text
from ..datalog.language.syntax import Declaration, Program
from ..datalog.library import query_path
from ..errors import KonstructError

FOLDER = "checks"


@dataclass(frozen=True)
class CheckFile:
    path: Path
    is_shipped: bool

    @property
    def name(self) -> str:
        return self.path.stem

    @cached_property
    def header(self) -> dict[str, str]:
        """The tags of a doc comment that starts the file."""
        comment = re.match(r"\s*/\*\*(.*?)\*/", read_text(self.path), re.DOTALL)
        words = " ".join(re.sub(r"(?m)^\s*\*", "", comment[1] if comment else "").split())
        return dict(re.findall(r"@(\w+) (.*?)(?= @\w+|$)", words))

    @cached_property
    def program(self) -> Program:
        return check_text(read_text(self.path), self.path)

    @cached_property
    def keys(self) -> dict[str, Declaration]:
        """The inputs that konstruct.toml fills, by the `@key` of each."""
        if not self.is_shipped:
            return {}
        inputs = (self.program.relations[name] for name in self.program.input_names)
        return {each.tags["key"]: each for each in inputs if "key" in each.tags}


def shipped() -> dict[str, CheckFile]:
    paths = sorted(query_path(FOLDER).with_suffix("").glob("*.dl"))
    return {path.stem: CheckFile(path, is_shipped=True) for path in paths}


def support(name: str) -> CheckFile:
    return CheckFile(query_path(f"{FOLDER}/support/{name}"), is_shipped=True)


def own(root: Path) -> dict[str, CheckFile]:
    """Files in folders below checks/ are there to be included, and are not run."""
    folder = root / FOLDER
    try:
        # Not `glob`, which takes a folder that it may not read for an empty one.
        paths = sorted(folder.iterdir()) if folder.is_dir() else []
    except OSError as error:
        raise KonstructError(f"{folder} cannot be read: {error.strerror}.") from None
    return {
        path.stem: CheckFile(path, is_shipped=False)
        for path in paths
        if path.suffix.lower() == ".dl" and not path.name.startswith(".")
    }
