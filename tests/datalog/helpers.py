import pytest
from konstruct.datalog import DatalogError
from konstruct.datalog.adhoc import run


def no_build():
    pytest.fail("a program that uses no library relation asked for a build")


def only_table(answer):
    (table,) = answer.tables.values()
    return table


def rows(program, engine="duckdb", store=no_build, **options):
    return only_table(run(program, store, engine, **options)).rows


def proofs(program, engine="duckdb", store=no_build, **options):
    """The lines of each row's proof."""
    table = only_table(run(program, store, engine, proofs=None, **options))
    return {row: proof.lines() for row, proof in table.proofs.items()}


def failure(program, engine="duckdb", store=no_build, **options):
    with pytest.raises(DatalogError) as raised:
        run(program, store, engine, **options)
    return raised.value
