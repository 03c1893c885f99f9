"""PyYAML's own loader is the oracle for our quicker way through its events."""

from random import Random

import pytest
import yaml
from konstruct.extract.dbt.documents import parse_yaml
from konstruct.extract.dbt.folding import fold

VALUES = [
    *("id", "Net price, in €.", "préféré", "\"{{ doc('a') }}\"", "'a: b'", '""', "yes", "Null"),
    *("12", "a # note", "a: b", "'it''s'", r'"a\tb"', "padded ", "|", ">-", "~", "[a, b]"),
    *('"open', 'shut"', "a\u2028b"),
]
LINES = [
    *["  - name: {}"] * 6,
    *["    description: {}"] * 4,
    *("    data_type: {}", "    tests: {}", "      {}", "    - name: {}", "", "  # {}", "more:"),
]


def test_folded_text_gives_what_pyyaml_gives():
    random, folded = Random(0), 0
    for _ in range(1500):
        lines = [random.choice(LINES) for _ in range(random.randint(1, 6))]
        values = random.choices(VALUES, [12, 4, 4, 4] + [1] * (len(VALUES) - 4), k=len(lines))
        text = "\n".join(["columns:", *map(str.format, lines, values), ""])
        try:
            expected = yaml.load(text, yaml.CSafeLoader)
        except yaml.YAMLError:
            with pytest.raises(yaml.YAMLError):
                parse_yaml(text)
        else:
            assert parse_yaml(text) == expected, text
            folded += bool(fold(text).runs)
    assert folded > 100


def test_folded_items_and_those_after_them_keep_their_lines():
    text = "columns:\n- name: a\n  description: A\n\n- name: b\n- name: c\n  tests: []\n- name: d\n"
    columns = parse_yaml(text)["columns"]
    assert [column.line for column in columns] == columns.lines == [2, 5, 6, 8]


def test_a_list_that_is_written_inside_a_string_stays_text():
    text = "description: |\n  - name: a\n  - name: b\ncolumns:\n  - name: c\n"
    assert parse_yaml(text) == {"description": "- name: a\n- name: b\n", "columns": [{"name": "c"}]}
