"""The README and docs/ say what the product does. In shown output, `...` or `…` is any text."""

import re
import shlex

import click
import pytest
from click.testing import CliRunner
from konstruct.cli import COMMANDS, konstruct
from support import ROOT

PAGES = {
    path: path.read_text(encoding="utf-8")
    for path in (ROOT / "README.md", *sorted(ROOT.glob("docs/*.md")))
}
SESSION = re.compile(r"^\$ konstruct -C examples/shop (.*)\n((?:(?!\$ |```).*\n)*)", re.MULTILINE)
SESSIONS = [(page, *found) for page, text in PAGES.items() for found in SESSION.findall(text)]
FENCED = re.compile(r"^```.*?^```", re.DOTALL | re.MULTILINE)
LINK = re.compile(r"\]\(([^)\s]+)\)|(?:src|href)=\"([^\"]+)\"")


def matches(shown, printed):
    """A line that holds only dots also stands for no line at all."""
    parts = re.split(r"(?m)^ *(?:\.\.\.|…)\n|\.\.\.|…", shown)
    return bool(re.fullmatch(".*".join(map(re.escape, parts)), printed, re.DOTALL))


def anchors(page):
    """As GitHub makes them from headings."""
    titles = re.findall(r"(?m)^#+ (.*)", FENCED.sub("", page.read_text(encoding="utf-8")))
    return {re.sub(r"[^\w\- ]", "", title.lower()).replace(" ", "-") for title in titles}


def test_dots_stand_for_any_text_and_nothing_else_does():
    assert matches("a\n...\nd … f\n", "a\nb\nc\nd e f\n")
    assert not matches("a\n...\nd\n", "a\nb\nd\ne\n")
    assert not matches("a.c\n", "abc\n")


def test_no_session_on_the_example_is_missed():
    assert len(SESSIONS) == sum(t.count("$ konstruct -C examples/shop") for t in PAGES.values()) > 0


@pytest.mark.parametrize(
    ("page", "arguments", "shown"), SESSIONS, ids=[f"{p.name} {a}" for p, a, _ in SESSIONS]
)
def test_a_command_prints_what_the_page_shows(built_shop, page, arguments, shown):
    words = ["-C", str(built_shop), *shlex.split(arguments, comments=True)]
    result = CliRunner().invoke(konstruct, words, catch_exceptions=False)
    assert result.exit_code in (0, 1), result.stderr
    assert not shown or matches(shown, result.stdout), f"{page.name} is outdated:\n{result.stdout}"


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.name)
def test_relative_links_lead_somewhere(page):
    prose = re.sub(r"`[^`\n]*`", "", FENCED.sub("", PAGES[page]))
    broken = []
    for link in map("".join, LINK.findall(prose)):
        if re.match(r"[a-z]+:", link):
            continue
        file, _, anchor = link.partition("#")
        target = page.parent / file if file else page
        if not target.exists() or (anchor and anchor not in anchors(target)):
            broken.append(link)
    assert broken == []


def test_the_readme_lists_every_page():
    readme = PAGES[ROOT / "README.md"]
    assert [p.name for p in ROOT.glob("docs/*.md") if f"(docs/{p.name})" not in readme] == []


@pytest.mark.parametrize("name", COMMANDS)
def test_a_command_and_its_flags_are_documented(name):
    assert re.search(rf"(?m)^\| `{name}\b", PAGES[ROOT / "docs/commands.md"])
    about = " ".join(text for text in PAGES.values() if re.search(rf"(`|konstruct ){name}\b", text))
    documented = set(re.findall(r"(?<![\w-])--?[A-Za-z][\w-]*", about))
    command = konstruct.get_command(click.Context(konstruct), name)
    options = [each for each in command.params if isinstance(each, click.Option)]
    spellings = [names for each in options for names in (each.opts, each.secondary_opts) if names]
    assert [names for names in spellings if documented.isdisjoint(names)] == []
