"""Check a user's program, and run it within limits."""

from collections.abc import Callable, Collection
from pathlib import Path
from typing import TYPE_CHECKING

import duckdb

from ..engines.choice import choose_engine
from ..errors import DatalogError, NeedsSouffle, SouffleFailed
from ..evaluation import Inputs, refuse_unknown_inputs
from ..language.checker import HIDDEN, check
from ..language.reader import read_program, read_text
from ..language.strata import needed_for
from ..language.syntax import FLOAT, NUMBER, Cast, Directive, Program, atoms, walk
from ..language.types import PRIMITIVES
from ..library import is_library, library_with_places
from ..limits import Limits
from . import assertions, files, vocabulary
from .answers import Answer, Store
from .files import Given
from .job import Job

if TYPE_CHECKING:
    import pandas


def run(
    program: str | Path,
    open_store: Callable[[], Store],
    engine: str = "auto",
    *,
    name: str = "<query>",
    inputs: Inputs | None = None,
    fact_folder: Path = Path(),
    output_folder: Path | None = None,
    proofs: int | None = 0,
    limits: Limits | None = None,
    assertion: bool = False,
) -> Answer:
    """Run `program`, a text called `name` or a file, and return its output relations.

    An `.input` takes its rows from `inputs`, or else from a file in `fact_folder`. With an
    `output_folder`, each output is written there too. The first `proofs` rows of each output are
    proved, or all of them for None. `open_store` is called only if the program needs a build.
    In an `assertion`, a slip that could leave an output empty is an error and not a note.
    """
    limits = limits or Limits()
    text, path = (
        (read_text(program), program) if isinstance(program, Path) else (program, Path(name))
    )
    try:
        checked = check_text(text, path, assertion)
    except NeedsSouffle as beyond:
        if choose_engine(engine) != "souffle":
            raise
        if (proofs != 0 and not assertion) or inputs:
            raise DatalogError(
                "Proofs do not cover this part of Soufflé's language.", beyond.place
            ) from None
        from .native import run_natively

        return run_natively(text, path, open_store, fact_folder, output_folder, limits)

    refuse_unknown_inputs(checked, inputs or {})
    notes: list[str] = []
    given = _given_rows(checked, inputs or {}, fact_folder, notes)
    reads = _library_reads(checked)
    store = open_store() if reads else None

    def work(job: Job) -> None:
        job.resolve_names(strict=assertion)
        job.evaluate()
        if assertion:
            job.find_anchors()
        job.prove(proofs)

    answer = _answer(checked, given, store, engine, limits, work)
    answer.reads = reads
    answer.notes += notes
    if output_folder:
        for output in checked.outputs:
            answer.notes += files.write_output(
                answer.tables[output.relation], output.options, output_folder
            )
    return answer


def run_shipped(
    program: Program,
    store: Store,
    engine: str,
    inputs: Inputs,
    limits: Limits,
    proved: Collection[str] = (),
) -> Answer:
    """Run one of our own programs, whose `inputs` hold ids, and prove all rows of the `proved`."""
    given = {name: [Given(row) for row in inputs.get(name, ())] for name in program.input_names}

    def work(job: Job) -> None:
        job.evaluate()
        job.prove(None, proved)

    return _answer(program, given, store, engine, limits, work)


def _answer(
    program: Program,
    given: dict[str, list[Given]],
    store: Store | None,
    engine: str,
    limits: Limits,
    work: Callable[[Job], None],
) -> Answer:
    def answer_on(engine: str) -> Answer:
        answer = Answer({}, store=store, relations=program.relations)
        with store.connection.cursor() if store else duckdb.connect() as connection:
            connection.execute("SET enable_progress_bar = false")
            try:
                with limits.applied(connection):
                    work(Job(connection, program, given, answer, engine, limits))
            except (duckdb.Error, RecursionError) as error:
                cause = str(error).partition("\n")[0][:300]
                raise DatalogError(f"The program could not be run on {engine}: {cause}") from error
        return answer

    try:
        return answer_on(choose_engine(engine))
    except SouffleFailed as failure:
        # Soufflé 2.5 fails on some sound programs, and points at none of the user's lines.
        if engine != "auto":
            raise SouffleFailed(f"{failure}\nTry --engine duckdb.") from None
        return answer_on("duckdb")


def frame(
    program: str, open_store: Callable[[], Store], engine: str, output: str | None = None
) -> "pandas.DataFrame":
    """The one output relation of `program`, or the one named `output`. Notes become warnings."""
    import warnings

    import pandas

    answer = run(program, open_store, engine)
    if output not in answer.tables and (output or len(answer.tables) != 1):
        raise DatalogError(
            f"A DataFrame holds one relation. Choose it with `output=`: {', '.join(answer.tables)}."
        )
    for note in (*answer.notes, *answer.caveats):
        warnings.warn(note, stacklevel=3)
    table = answer.tables[output or next(iter(answer.tables))]
    types = {NUMBER: "int64", FLOAT: "float64"}
    return pandas.DataFrame(table.rows, columns=table.columns).astype(
        {
            c: types[kind]
            for c, kind in zip(table.columns, table.kinds, strict=True)
            if kind in types
        }
    )


def check_text(text: str, path: Path, assertion: bool = False) -> Program:
    """The program with the library in scope. With no `.output`, the last rule's head is one."""
    try:
        text.encode()
        source = read_program(text, path, _is_in_scope)
        if assertion:
            source.outputs = source.outputs or assertions.unread_heads(source, path)
            assertions.refuse_slips(source, path)
        if not source.outputs:
            last = [rule for rule in source.rules if rule.body][-1:] or source.rules[-1:]
            source.outputs = [Directive(rule.head.place, rule.head.relation) for rule in last]
        if not source.outputs:
            raise DatalogError(
                f"{path} has no rule and no `.output`. Try `answer(r) :- relation(r, _).`"
            )
        files.refuse_foreign_options(source.inputs, source.outputs)
        program = check(source, None if _is_self_contained(source) else library_with_places())
    except UnicodeEncodeError:
        raise DatalogError("The program is not UTF-8 text.") from None
    except RecursionError:
        raise DatalogError("The program nests too deeply. Split its longest expression.") from None
    vocabulary.refuse_impossible_words(program)
    return program


def _is_in_scope(path: Path) -> bool:
    """rules/checks/ is no part of the library, so a program that includes it reads it."""
    return is_library(path) and not (path.exists() and path.resolve().parent.name == "checks")


def _is_self_contained(source: Program) -> bool:
    """Whether the library can go unread."""
    nodes = [node for rule in source.rules for node in walk((rule.head, *rule.body))]
    relations = {atom.relation for atom in atoms(nodes)} | {d.relation for d in source.outputs}
    types = {node.type for node in nodes if isinstance(node, Cast)}
    types |= {a.type for each in source.relations.values() for a in each.attributes}
    types |= {part for each in source.types.values() for part in each.parts}
    return relations <= source.relations.keys() and types <= {*PRIMITIVES, *source.types}


def _library_reads(program: Program) -> frozenset[str]:
    needed = needed_for(program, program.output_names)
    own = [rule for rule in needed.rules if not program.relations[rule.head.relation].in_library]
    read = {atom.relation for rule in own for atom in atoms(rule.body)} | {*program.output_names}
    return frozenset(n.removeprefix(HIDDEN) for n in read if program.relations[n].in_library)


def _given_rows(
    program: Program, inputs: Inputs, folder: Path, notes: list[str]
) -> dict[str, list[Given]]:
    given = {name: [Given(tuple(row)) for row in rows] for name, rows in inputs.items()}
    for each in program.inputs:
        if each.relation not in inputs:
            rows = files.read_input(each, program.relations[each.relation], folder, notes)
            given.setdefault(each.relation, []).extend(rows)
    return given
