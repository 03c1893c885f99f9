"""Evaluates snippets, for the tests of the evaluator."""

from konstruct.extract.facts import Facts
from konstruct.extract.files.workspace import Workspace
from konstruct.extract.python.evaluator import Evaluator
from konstruct.extract.python.files import Files
from konstruct.extract.python.text import shown
from konstruct.extract.python.values import options
from support import write


def evaluated(root, code, others=None, file="main.py"):
    """Return the variables that `code` leaves, and the line and reason of each gap."""
    write(root, {file: code} | (others or {}))
    ev = Evaluator(Files(Workspace(root), Facts()))
    with ev.guarded():
        ev.load(file)
    return ev.modules[file].scope.names, [(place.line, reason) for place, _, reason in ev.gaps]


def texts(value):
    """Return each text that `value` may be, with its holes as `{name}`."""
    return sorted(shown(str(option)) for option in options(value))
