"""A template reads no file and no environment, and cannot hang the build."""

import pytest
from konstruct import Project
from konstruct.extract.dbt.jinja import library, limits

DOUBLING = (
    "{% set n = namespace(v=START) %}{% for _ in range(99) %}{% set n.v ="
    " NEXT %}{% endfor %}{{ n.v }}"
)


def doubling(start, step):
    return DOUBLING.replace("START", start).replace("NEXT", step)


@pytest.mark.parametrize(
    "text",
    [
        "{% for a in range(99999) %}{% for b in range(99999) %}{% endfor %}{% endfor %}",
        "{% set l = [1] %}{% for x in l %}{% do l.append(1) %}{% endfor %}",
        "{% set l = [1] %}{% for x in range(99) %}{% do l.extend(l) %}{% endfor %}",
        "{{ forever() }}",
        "{{ 'a' * 10 ** 12 }}",
        "{{ 9 ** (9 ** 12) }}",
        "{{ 'a' | center(10 ** 12) }}",
        "{{ 'a'.ljust(10 ** 12) }}",
        "{{ '%99999999999s' % 'a' }}",
        "{{ '{:>99999999999}'.format('a') }}",
        "{{ ('a' * 10 ** 6).replace('a', 'b' * 10 ** 6) }}",
        "{{ (['a'] * 10 ** 5) | join('b' * 10 ** 6) }}",
        "{{ modules.itertools.product(range(99), repeat=9) | list }}",
        "{{ modules.re.match('(a|aa)+$', 'a' * 200 ~ '!') }}",
        doubling("'a'", "n.v ~ n.v"),
        doubling("'a'", "n.v + n.v"),
        doubling("3", "n.v * n.v"),
        doubling("[]", "[n.v, n.v]"),
        doubling("()", "(n.v, n.v)").replace("{{ n.v }}", "{{ set([n.v]) }}"),
        doubling("{}", "dict(a=n.v, b=n.v)").replace("{{ n.v }}", "{{ n }}"),
        pytest.param("{{ 1 }}" * 60_000, id="many tags"),
    ],
)
def test_a_runaway_template_is_stopped_with_the_limit_named(read, monkeypatch, text):
    monkeypatch.setattr(limits, "MAX_STEPS", 100_000)
    monkeypatch.setattr(library, "MAX_MATCH_SECONDS", 0.1)
    macro = "{% macro forever() %}{{ forever() }}{% endmacro %}"
    found = read({"models/m.sql": text, "models/fine.sql": "select 1", "macros/m.sql": macro})
    ((file, _, reason),) = found.gaps
    assert file == "models/m.sql" and "limit" in reason
    assert [script.sql for script in found.inputs.scripts] == ["select 1"]


@pytest.mark.parametrize(
    "text",
    [
        "{% include 'private.txt' %}",
        "{% import 'private.txt' as p %}{{ p }}",
        "{{ ref.__self__.project }}",
        "{{ adapter._rendering.project }}",
        "{{ adapter['_rendering'].project }}",
        "{{ (adapter | attr('_rendering')).project }}",
        "{{ '{0._rendering.project}'.format(adapter) }}",
        "{{ dbt._rendering.project }}",
        "{{ modules.re.compile.__init__.__globals__ }}",
        "{{ modules.os.environ }}",
    ],
)
def test_a_template_reaches_nothing_but_its_context(read, text):
    found = read({"models/m.sql": f"select 1 {text}", "private.txt": "hidden"})
    assert [script.sql.strip() for script in found.inputs.scripts] in ([], ["select 1"])
    assert "hidden" not in str(found.gaps)


def test_no_secret_or_environment_value_reaches_an_output(write, monkeypatch):
    monkeypatch.setenv("REGION", "value_from_environment")
    output = "{type: postgres, dbname: \"{{ env_var('REGION') }}\", schema: s, password: hunter2}"
    text = (
        "select '{{ env_var('REGION') }}' as a, '{{ env_var('REGION', 'eu') }}"
        " {{ target.password }}' as b"
    )
    root = write({"models/m.sql": text, "profiles.yml": f"shop: {{outputs: {{dev: {output}}}}}"})
    project = Project(root)
    assert project.explain("s.m.b").formula == "'eu '"
    for file in (root / "konstruct-out").rglob("*.*"):
        assert b"value_from_environment" not in file.read_bytes()
        assert b"hunter2" not in file.read_bytes()


def test_a_broken_profile_is_not_quoted(read):
    found = read({"profiles.yml": "shop:\n  password: hunter2: x\n", "models/m.sql": "select 1"})
    assert [gap[:2] for gap in found.gaps] == [("profiles.yml", 2)]
    assert "hunter2" not in str(found.gaps)


def test_a_yaml_alias_bomb_is_refused(read):
    levels = "".join(f"a{n + 1}: &a{n + 1} [{f'*a{n}, ' * 9}]\n" for n in range(12))
    found = read({"models/s.yml": f"a0: &a0 [x]\n{levels}models: *a12", "models/m.sql": "select 1"})
    assert "limit of 2,000,000 values" in found.gaps[0][2]
    assert found.sql("m") == "select 1"
