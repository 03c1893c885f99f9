"""Small git repositories to compare."""

import os
import subprocess

from click.testing import CliRunner
from konstruct import Project, cli
from support import write

ENVIRONMENT = {"GIT_CONFIG_GLOBAL": os.devnull, "GIT_CONFIG_NOSYSTEM": "1"}


def git(root, *arguments, author="test", date="2024-01-01T12:00:00+00:00"):
    people = {"NAME": author, "EMAIL": "test@example.com", "DATE": date}
    named = {f"GIT_{role}_{key}": people[key] for role in ("AUTHOR", "COMMITTER") for key in people}
    environment = os.environ | ENVIRONMENT | named
    done = subprocess.run(["git", *arguments], cwd=root, env=environment, capture_output=True)
    assert done.returncode == 0, done.stderr.decode()
    return done.stdout.decode().strip()


def konstruct(root, *arguments):
    """Run a command in this process, which is quicker than starting one."""
    done = CliRunner().invoke(cli.konstruct, ["-C", root, *arguments], catch_exceptions=False)
    return subprocess.CompletedProcess(arguments, done.exit_code, done.stdout, done.stderr)


def edit(root, files):
    """Write `files`, and remove those given as None."""
    for name in (name for name, text in files.items() if text is None):
        (root / name).unlink()
    return write(root, {name: text for name, text in files.items() if text is not None})


def commit(root, files, subject="Edit", **about):
    edit(root, files)
    if not (root / ".git").exists():
        git(root, "init", "-q", "-b", "main")
    git(root, "add", "-A")
    git(root, "commit", "-q", "-m", subject, **about)
    return git(root, "rev-parse", "HEAD")


def compared(root, before, after, **options):
    commit(root, before)
    return Project(edit(root, after)).diff(**options)


def by_relation(diff):
    """Return each relation's changes, as `rows` or as the kind and the column."""
    found = {}
    for change in diff.changes:
        column = change.column.removeprefix(f"{change.relation}.") if change.column else ""
        found.setdefault(change.relation.rpartition(".")[2], set()).add(
            f"{change.change} {column}".strip()
        )
    return found
