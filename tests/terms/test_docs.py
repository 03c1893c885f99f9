"""The sessions in the pages on terms and search."""

import re
import shlex

from click.testing import CliRunner
from konstruct.cli import konstruct
from support import ROOT, example

SESSION = re.compile(r"^\$ konstruct -C examples/shop (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)


def test_each_command_prints_what_the_page_shows(tmp_path):
    folder = str(example(tmp_path))
    pages = "".join((ROOT / "docs" / name).read_text("utf-8") for name in ("terms.md", "search.md"))
    sessions = SESSION.findall(pages)
    assert len(sessions) == 5
    for arguments, shown in sessions:
        printed = CliRunner().invoke(konstruct, ["-C", folder, *shlex.split(arguments)]).stdout
        pattern = ".*".join(re.escape(part.strip("\n")) for part in shown.split("…"))
        assert re.fullmatch(pattern, printed.strip("\n"), re.DOTALL), printed
