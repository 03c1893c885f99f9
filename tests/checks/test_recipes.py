"""docs/recipes.md, followed as a reader would. In the output that it shows, `…` is any text."""

import re
import shlex

from click.testing import CliRunner
from konstruct.cli import konstruct
from support import ROOT, example

PAGE = (ROOT / "docs/recipes.md").read_text(encoding="utf-8")
# A block, and the file that the sentence before it says to put it in.
BLOCK = re.compile(r"(?:`([\w./-]+)`:\n\n)?```(\w+)\n(.*?)```", re.DOTALL)
COMMAND = re.compile(r"^\$ konstruct (.*)\n((?:(?!\$ ).*\n)*)(?:\$ echo \$\?\n(\d))?", re.MULTILINE)


def run(session):
    commands = COMMAND.findall(session)
    for arguments, shown, status in commands:
        result = CliRunner().invoke(konstruct, shlex.split(arguments))
        printed = result.stdout or result.stderr
        assert re.fullmatch(".*".join(map(re.escape, shown.split("…"))), printed, re.DOTALL), (
            f"konstruct {arguments}\n{printed}"
        )
        assert result.exit_code == int(status or 0), arguments
    return len(commands)


def test_every_recipe_prints_what_the_page_shows(tmp_path, monkeypatch):
    folder = example(tmp_path)
    monkeypatch.chdir(folder)
    commands = []
    for recipe in PAGE.split("\n## ")[1:]:
        commands.append(0)
        for name, language, text in BLOCK.findall(recipe):
            if language == "console":
                commands[-1] += run(text)
            elif name:
                (folder / name).parent.mkdir(exist_ok=True)
                with (folder / name).open("a") as file:
                    file.write(text)
    assert len(commands) == 10
    assert all(commands)
    assert sum(commands) == PAGE.count("$ konstruct")
