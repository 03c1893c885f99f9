"""`konstruct trace`, `impact` and `path`."""

from collections import Counter

import click

from ..names import Names
from ..project import Project
from ..results import Node, Reach
from .common import (
    all_option,
    columns,
    counted,
    cut_columns,
    emit_json,
    heading,
    json_option,
    pass_project,
    say,
    say_more,
    show_gaps,
)

MAX_LISTED = 20
MAX_TESTS = 8
_USERS = {"exposure": "Dashboards and other exposures", "task": "Tasks", "test": "Tests"}


@click.command()
@click.argument("name")
@all_option
@json_option
@pass_project
def trace(project: Project, name: str, everything: bool, as_json: bool) -> None:
    """Show what a column or relation comes from."""
    reach = project.trace(name)
    if as_json:
        emit_json(reach.to_dict())
        return
    names = project._names
    values, rows = _split(reach)
    # A column decides rows by a condition, and a relation by having them.
    deciding = [node for node in rows if node.kind == "column"] or rows
    say(
        f"{names.short(reach.id)} {_headline('comes from', reach, values or deciding, names)}",
        bold=True,
    )
    # The nearest steps can fill the list, and its far end is what people ask for.
    if len(values) > MAX_LISTED:
        _section("Its sources", _origins(project, values), names, None, everything)
    _section("Its value comes from", values, names, "into", everything)
    _section("Its rows are decided by", deciding, names, "in", everything)
    _finish(reach, names, everything)


@click.command()
@click.argument("name")
@all_option
@json_option
@pass_project
def impact(project: Project, name: str, everything: bool, as_json: bool) -> None:
    """Show what a change to a column or relation can change."""
    reach = project.impact(name)
    if as_json:
        emit_json(reach.to_dict())
        return
    names = project._names
    values, rows = _split(reach)
    say(
        f"{names.short(reach.id)} {_headline('can change', reach, [*values, *rows], names)}",
        bold=True,
    )
    _section("Its value reaches", values, names, "from", everything)
    relations = [node for node in rows if node.kind != "column"]
    _section("Rows change, and so can any column, in", relations, names, "by", everything)
    _finish(reach, names, everything)


@click.command()
@click.argument("one", metavar="A")
@click.argument("other", metavar="B")
@all_option
@json_option
@pass_project
def path(project: Project, one: str, other: str, everything: bool, as_json: bool) -> None:
    """Show how two columns or relations connect."""
    route = project.path(one, other)
    short = project._names.short
    if as_json:
        emit_json(route.to_dict())
    elif not route.hops:
        say(f"No path is known between {short(route.source)} and {short(route.target)}.", bold=True)
        show_gaps("Gaps that could hide one", route.gaps, everything)
    else:
        verb = "flows into" if route.via == "value" else "decides rows behind"
        say(f"{short(route.source)} {verb} {short(route.target)}", bold=True)
        say(f"\n  {short(route.source)}")
        columns(
            [
                (
                    f"-> {short(hop.target)}",
                    ", ".join([*hop.kinds, *["assumed"] * hop.assumed]),
                    f"{hop.file}:{hop.line}" if hop.file else "",
                )
                for hop in route.hops
            ]
        )


def _split(reach: Reach) -> tuple[list[Node], list[Node]]:
    data = [node for node in reach.nodes if node.kind not in _USERS]
    return [n for n in data if n.via == "value"], [n for n in data if n.via == "rows"]


def _origins(project: Project, nodes: list[Node]) -> list[Node]:
    built = set(project._answering.values("SELECT relation FROM coverage"))
    owner = project._names.split
    found = [n for n in nodes if (owner(n.id)[0] if n.kind == "column" else n.id) not in built]
    return sorted(found, key=lambda node: node.id)


def _headline(verb: str, reach: Reach, nodes: list[Node], names: Names) -> str:
    owners = [names.split(node.id)[0] for node in nodes if node.kind == "column"]
    relations = counted(len({*owners, *(n.id for n in nodes if n.kind != "column")}), "relation")
    found = [f"{counted(len(owners), 'column')} in {relations}" if owners else relations] * bool(
        nodes
    )
    users = Counter(node.kind for node in reach.nodes if node.kind in _USERS)
    found += [counted(users[kind], kind) for kind in _USERS if users[kind]]
    nothing = "nothing that could be followed" if reach.gaps else "nothing else in this repository"
    return f"{verb} {', '.join(found) or nothing}."


def _row(node: Node, names: Names, word: str | None) -> list[str]:
    """`word` leads to the node before. Without one, the row is the name alone."""
    if word is None:
        return [names.short(node.id)]
    previous = f"{word} {names.short(node.previous)}" + " (assumed)" * node.assumed
    return [counted(node.hops, "hop"), names.short(node.id), previous]


def _section(
    title: str, nodes: list[Node], names: Names, word: str | None, everything: bool
) -> None:
    if nodes:
        limit = MAX_TESTS if nodes[0].kind == "test" else MAX_LISTED
        shown = nodes if everything else nodes[:limit]
        heading(title, len(nodes))
        cut_columns([_row(node, names, word) for node in shown], limit, everything)
        say_more(len(nodes) - len(shown))


def _finish(reach: Reach, names: Names, everything: bool) -> None:
    for kind, title in _USERS.items():
        users = sorted((n for n in reach.nodes if n.kind == kind), key=lambda n: n.hops)
        _section(title, users, names, "on", everything)
    show_gaps("Gaps that could hide more", reach.gaps, everything)
