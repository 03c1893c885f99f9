import pytest
from datalog.helpers import failure, rows
from datalog.oracle import ENGINES
from konstruct.datalog.adhoc import Limits
from konstruct.datalog.errors import LimitExceeded

pytestmark = pytest.mark.parametrize("engine", ENGINES)


def test_endless_recursion_stops_at_the_time_limit(engine):
    error = failure("n(0). n(x + 1) :- n(x).", engine, limits=Limits(seconds=0.3))
    assert isinstance(error, LimitExceeded)
    assert "time limit of 0.3 s" in str(error)


@pytest.mark.parametrize(
    "program",
    [
        'w("ab"). w(cat(x, x)) :- w(x).',
        "n(range(0, 100000)). pair(a, b) :- n(a), n(b).",
        "n(range(0, 1100000)).",
    ],
    ids=["long text", "many rows", "large answer"],
)
def test_growth_stops_at_the_memory_limit(engine, program):
    error = failure(program, engine, limits=Limits(megabytes=100))
    assert isinstance(error, LimitExceeded)
    assert "memory limit of 100 MB" in str(error)


def test_a_small_query_fits_small_limits(engine):
    assert rows("n(0). n(x + 1) :- n(x), x < 1.", engine, limits=Limits(20, 100)) == [(0,), (1,)]
