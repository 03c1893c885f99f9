"""Python itself is the oracle: each snippet leaves a value in `x`."""

from pathlib import Path

import pytest
from python.evaluating import evaluated

SNIPPETS = Path(__file__).with_name("snippets.txt").read_text().split("---\n")


@pytest.mark.parametrize("code", SNIPPETS, ids=lambda code: code[2 : code.index("\n")])
def test_value_is_pythons_own(tmp_path, code):
    real = {"__name__": __name__}
    exec(code, real)
    names, gaps = evaluated(tmp_path, code)
    assert (repr(names["x"]), gaps) == (repr(real["x"]), [])
