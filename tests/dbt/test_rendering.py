import duckdb
import pytest
import sqlglot
from konstruct import Project

SEED = {"seeds/orders.csv": "id,amount,status\n1,2.5,new\n"}
UNTYPED = {"models/s.yml": "sources: [{name: raw, tables: [{name: a}, {name: b}]}]"}


def model(read, text, files=None):
    return read({"models/m.sql": text, **SEED, **(files or {})})


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select {{ 1 + 2 }} {# '}}' #} from {{ ref('orders') }}", "select 3 from orders"),
        ("select a  {{- '_b' -}}  _c {#- x -#} d", "select a_b_cd"),
        ("select {{ {'a': {'b': '}}'}}['a']['b'] }}", "select }}"),
        ("select {{ 'a' 'b' }}, {{ 'c\\x41' }}", "select ab, cA"),
        ("select {% raw %}'{{ x }}'{% endraw %}", "select '{{ x }}'"),
        ("select {{ var('x', 'fallback') }}, {{ var.has_var('x') }}", "select fallback, False"),
        ("select {{ this.name }}, {{ this.schema }}, {{ target.type }}", "select m, main, duckdb"),
        ("select {{ this.include(database=false) }}", "select main.m"),
        ("select {{ fromjson('[1]')[0] }} {{ fromyaml('a: b').a }}", "select 1 b"),
        ("select {{ set(['b', 'a', 'b']) | join(',') }}", "select b,a"),
        ("select {{ modules.re.match('(A)', 'ab', modules.re.I).group(1) }}", "select a"),
        ("select {{ modules.itertools.product('a', 'bc') | map('join') | join }}", "select abac"),
        ("{% for x in [1, 2, 3] %}{% if x == 3 %}{% break %}{% endif %}{{ x }}{% endfor %}", "12"),
        ("{% call set_sql_header(config) %}set a = 1;{% endcall %}select 1", "select 1"),
        ("{% call statement('a', false, true) %}drop table t{% endcall %}select 1", "select 1"),
        ("{% for a, b in [(1, 2)] %}{% set c, d = b, a %}{{ c }}{{ d }}{% endfor %}", "21"),
        ("{{ ref('orders') }} {{ model.depends_on.nodes[0] }}", "orders seed.shop.orders"),
        ("{% set q %}select\n1{% endset %}{{ q | upper }}", "SELECT 1"),
    ],
)
def test_jinja_means_what_it_does_in_dbt(read, text, expected):
    found = model(read, text)
    assert (found.sql("m"), found.gaps) == (expected, [])


@pytest.mark.parametrize("block", ["", "{% set unused = 1 %}"])
def test_lines_lead_back_to_the_models_file(read, block):
    macro = {"macros/m.sql": "{% macro three() %}b,\nc,\nd{% endmacro %}"}
    text = (
        f"{{{{ config(\n  tags='x'\n) }}}}{block}\n{{# a\nb -#}}\n\nse"
        f"lect a,\n{{{{ three() }}}}\nfrom t"
    )
    script = model(read, text, macro).script("m")
    lines = zip(script.sql.split("\n"), script.lines, strict=True)
    assert [(text, line) for text, line in lines if text] == [
        ("select a,", 7),
        ("b,", 8),
        ("c,", 8),
        ("d", 8),
        ("from t", 9),
    ]


def test_a_loop_repeats_its_lines(read):
    script = model(read, "select\n{%- for c in 'ab' %}\n{{ c }},\n{%- endfor %}\n1").script("m")
    assert (script.sql, list(script.lines)) == ("select\na,\nb,\n1", [1, 3, 3, 5])


def test_only_an_incremental_model_has_two_branches(read):
    text = "select 1 {% if is_incremental() %}from {{ this }}{% endif %}"
    incremental = "{{ config(materialized='incremental') }}"
    found = model(
        read,
        incremental + text,
        {"models/view.sql": text, "models/same.sql": f"{incremental}select 1"},
    )
    assert (found.sql("m"), found.sql("m", appends=True)) == ("select 1", "select 1 from m")
    assert len(found.inputs.scripts) == 4


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (
            "select {{ p.f('a', ['b + 1', '%'], n=3) }} as x",
            "select unknown_macro__p__f(a, b + 1) as x",
        ),
        ("select a {{ p.f('v') }} from t", "select a from t"),
        ("select * {{ p.f() }} from t", "select * from t"),
        ("select {{ p.f() }} a as b from t", "select unknown_macro__p__f(), a as b from t"),
        ("select cast(a as {{ p.f() }})", "select cast(a as unknown_macro__p__f)"),
        ("select '{{ p.f('a') }}'", "select 'unknown_macro__p__f'"),
        ("{{ p.f() }} select 1", "select 1"),
        ("select 1 from {{ p.f(ref('orders')) }} t", "select 1 from unknown_macro__p__f() t"),
        (
            "select extract(day from {{ p.f('a') }})",
            "select extract(day from unknown_macro__p__f(a))",
        ),
        (
            "with c as ({{ p.f() }}) select 1",
            "with c as (select * from unknown_macro__p__f()) select 1",
        ),
        ("select 1 {% for x in p.f() %}, {{ x }}{% endfor %}", "select 1"),
        ("select 1 {% for n in range(p.f() | length) %}, c{{ n }}{% endfor %}", "select 1"),
        ("select {{ (['a'] + p.f()) | join(', ') }}", "select a"),
        *(
            (f"{setting} select {{{{ {value} }}}} as x", "select unknown_macro__p__f(a) as x")
            for setting, value in [
                ("{% set low, high = p.f('a') %}", "high"),
                ("{% set low, high = p.f('a').split('.') %}", "low"),
                ("", "p.f('a') | map(attribute='name') | join(', ')"),
                ("", "-p.f('a').get('n') % 2"),
                ("", "'{:d}'.format(p.f('a'))"),
                ("", "modules.datetime.date.today() + modules.datetime.timedelta(p.f('a'))"),
            ]
        ),
    ],
)
def test_an_unknown_macro_costs_only_its_own_place(read, text, expected):
    found = model(read, "\n" + text)
    assert found.sql("m") == expected
    assert found.gaps == [("models/m.sql", 2, "the macro p.f is not defined")]
    assert "dbt deps" in next(iter(found.rows("warning")))[4]


def test_an_unknown_macros_columns_become_edges(write):
    root = write(
        {
            **SEED,
            "models/m.sql": "select id, {{ p.f('amount', 'day') }} as x from {{ ref('orders') }}",
        }
    )
    edges = Project(root).edges()
    assert set(zip(edges.source_column, edges.target_column, strict=True)) == {
        ("id", "id"),
        ("amount", "x"),
    }


@pytest.mark.parametrize(
    ("text", "line", "reason"),
    [
        ("{{ p.f(ref('orders')) }}", 1, "the macro p.f is not defined"),
        ("select * from {{ ref('orders') }}\n{% if %}", 2, "Expected an expression"),
        ("{{ ref('orders') }}\n{{ exceptions.raise_compiler_error('no') }}", 2, "no"),
    ],
)
def test_a_model_that_gives_no_sql_keeps_its_table_lineage(read, text, line, reason):
    found = model(read, text)
    assert found.inputs.scripts == []
    assert found.rows("depends_on") == {("db.main.m", "db.main.orders", "models/m.sql", 1)}
    ((_, found_line, found_reason),) = found.gaps
    assert found_line == line and found_reason.startswith(reason)


def test_a_broken_macro_spoils_neither_its_neighbour_nor_the_model(read):
    macros = "{% macro bad(c) %}{% if %}{% endmacro %}{% macro good() %}id{% endmacro %}"
    found = model(read, "select {{ good() }}, {{ bad('amount') }} as x", {"macros/m.sql": macros})
    assert found.sql("m") == "select id, unknown_macro__bad(amount) as x"
    assert "the macro bad failed" in found.gaps[0][2]


def test_a_warehouse_query_gives_no_rows_and_a_warning(read):
    text = """\
        {% set names = run_query('select 1').columns[0].values() %}
        select id, case {% for n in names %}when 1 then 2{% endfor %} else 0 end as kind
        {% for n in names %}, {{ n }}{% endfor %} from {{ ref('orders') }}"""
    found = model(read, text)
    assert sqlglot.parse_one(found.sql("m")).named_selects == ["id", "kind"]
    assert found.gaps == [
        ("models/m.sql", 1, "run_query queries the warehouse, so it gave no rows")
    ]


def test_a_model_that_lists_a_pivots_columns_is_warned_of_too(write):
    pivot = """select id {% for s in dbt_utils.get_column_values(ref('orders'), 'status') %},
        {{ s }}{% endfor %} from {{ ref('orders') }}"""
    reader = """select 1 as one {% for c in adapter.get_columns_in_relation(ref('pivoted')) %},
        {{ c.name }}{% endfor %} from {{ ref('pivoted') }}"""
    root = write({**SEED, "models/pivoted.sql": pivot, "models/reader.sql": reader})
    assert [model.lineage for model in Project(root).models()] == ["partial", "partial"]


def test_a_part_of_something_undefined_is_a_gap(read):
    found = model(read, "select 1 {{ nothing }} {{ graph.nodes['x'].name }}")
    assert found.gaps == [("models/m.sql", 1, "x.name is not defined, and was left out")]


def test_a_var_with_no_value_is_a_gap(read):
    found = model(read, "select 1 where a > {{ var('x') }}")
    assert found.gaps == [("models/m.sql", 1, "the var x has no value")]


def test_one_model_cannot_change_anothers_vars(read):
    text = "{% set all = var('cols') %}{% do all.append('b') %}select {{ all | join(', ') }}"
    found = model(
        read, text, {"dbt_project.yml": "name: shop\nvars: {cols: [a]}", "models/n.sql": text}
    )
    assert found.sql("m") == found.sql("n") == "select a, b"


def test_a_project_can_override_a_stand_in_and_call_it(read):
    macro = "{% macro duckdb__length(x) %}1 + {{ dbt.default__length(x) }}{% endmacro %}"
    found = model(read, "select {{ dbt.length('a') }}", {"macros/m.sql": macro})
    assert found.sql("m") == "select 1 + length(a)"


def test_star_sees_the_columns_that_were_derived_upstream(write):
    root = write(
        {
            **SEED,
            "models/a.sql": "select *, amount * 2 as twice from {{ ref('orders') }}",
            "models/b.sql": (
                "select {{ dbt_utils.star(ref('a'), except=['ID'], prefix='a_') }}"
                " from {{ ref('a') }}"
            ),
        }
    )
    columns = Project(root).table("column")
    assert set(columns.name[columns.relation == "db.main.b"]) == {"a_amount", "a_status", "a_twice"}


def test_star_over_unknown_columns_stays_a_star_even_with_the_package(read):
    package = {
        "dbt_packages/dbt_utils/dbt_project.yml": "name: dbt_utils",
        "dbt_packages/dbt_utils/macros/m.sql": (
            "{% macro star(from, except=[]) %}theirs{% endmacro %}"
        ),
        "models/known.sql": "select {{ dbt_utils.star(ref('orders')) }}",
    }
    text = "select {{ dbt_utils.star(source('raw', 'a'), except=['x']) }}"
    found = model(read, text, UNTYPED | package)
    assert (found.sql("m"), found.sql("known")) == ("select * except (x)", "select theirs")


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("select {{ dbt_utils.safe_divide('amount', 'id - 1') }} from orders", [(None,)]),
        ("select {{ dbt_utils.safe_add(['amount', 'null', 'id']) }} from orders", [(3.5,)]),
        (
            (
                "select id, {{ dbt_utils.pivot('status', ['new', 'old']) }} from"
                " orders {{ dbt_utils.group_by(1) }}"
            ),
            [(1, 1, 0)],
        ),
        (
            "{{ dbt_utils.unpivot(ref('orders'), exclude=['id'], remove=['amount']) }}",
            [(1, "status", "new")],
        ),
        ("{{ dbt_utils.deduplicate('orders', 'id', 'amount desc') }}", [(1, 2.5, "new")]),
        (
            (
                "{{ dbt_utils.union_relations([ref('orders'), ref('refunds')],"
                " exclude=['status'], source_column_name=none) }}"
            ),
            [(1, 2.5, None), (2, None, "late")],
        ),
        (
            (
                "select {{ dbt_utils.generate_surrogate_key(['id', 'status']) }} ="
                " md5('1-new') from orders"
            ),
            [(True,)],
        ),
        ("select count(*) from ({{ dbt_utils.generate_series(5) }})", [(5,)]),
        ("select {{ dbt_utils.get_url_host(\"'https://a.example/b?c=d'\") }}", [("a.example",)]),
        ("select {{ dbt.last_day(dbt.date(2024, 2, 3), 'month') }}::text", [("2024-02-29",)]),
        ("select {{ dbt.datediff(dbt.date(2024, 2, 3), dbt.date(2024, 2, 5), 'day') }}", [(2,)]),
    ],
)
def test_stand_ins_compute_what_their_macros_promise(read, text, expected):
    found = model(read, text, {"seeds/refunds.csv": "id,why\n2,late\n"})
    database = duckdb.connect()
    database.execute("create table orders as select 1 id, 2.5::double amount, 'new' status")
    database.execute("create table refunds as select 2 id, 'late' why")
    sql = found.script("m").sql.replace('"db"."main".', "")
    assert database.execute(sql).fetchall() == expected


def test_cross_database_macros_read_their_columns_and_no_others(write):
    adapters = ["bigquery", "snowflake", "postgres", "redshift", "trino", "databricks", "sqlserver"]
    calls = {
        "dateadd('day', 'a', 'b')": "ab",
        "datediff('a', 'b', 'month')": "ab",
        "date_trunc('week', 'a')": "a",
        "last_day('a', 'month')": "a",
        "listagg('a', order_by_clause='order by b')": "ab",
        "hash(dbt.concat(['a', 'b']))": "ab",
        "safe_cast('a', dbt.type_timestamp())": "a",
        "split_part('a', 'b', 1)": "ab",
    }
    items = ", ".join(f"{{{{ dbt.{call} }}}} as c{at}" for at, call in enumerate(calls))
    files = {"dbt_project.yml": None, "profiles.yml": None}
    for name in adapters:
        files |= {
            f"{name}/dbt_project.yml": f"name: {name}\nprofile: shop",
            f"{name}/profiles.yml": f"shop: {{target: dev, outputs: {{dev: {{type: {name}}}}}}}",
            f"{name}/models/on_{name}.sql": f"select {items} from t",
        }
    project = Project(write(files))
    assert sorted(project.table("dbt_project").adapter) == sorted(adapters)
    sources = project.edges().groupby(["target_relation", "target_column"]).source_column
    found = sources.agg(lambda names: "".join(sorted(set(names))))
    assert list(found) == list(calls.values()) * len(adapters)


@pytest.mark.parametrize(
    ("unit", "count"),
    [
        ("year", 1),
        ("quarter", 1),
        ("month", 1),
        ("week", 1),
        ("day", 2),
        ("hour", 25),
        ("second", 86402),
    ],
)
def test_datediff_on_postgres_counts_boundaries(read, unit, count):
    saturday, monday = "'2023-12-30 23:59:59.9'::timestamp", "'2024-01-01 00:00:01.1'::timestamp"
    profile = "shop: {outputs: {dev: {type: postgres}}}"
    text = f'select {{{{ dbt.datediff("{saturday}", "{monday}", "{unit}") }}}}'
    sql = model(read, text, {"profiles.yml": profile}).sql("m")
    assert duckdb.sql(sql).fetchall() == [(count,)]


def test_a_number_with_no_value_costs_only_its_loop(read):
    text = """select id {% for n in range(1, var('days') + 1) %}, day_{{ n }}{% endfor %}
        {% if var('days') * 2 > 3 %}, amount{% endif %} from orders"""
    found = model(read, text)
    assert found.sql("m") == "select id from orders"
    assert {reason for *_, reason in found.gaps} == {"the var days has no value"}


@pytest.mark.parametrize(
    ("materialized", "parent", "warns"),
    [("history", "staged", True), ("history", "{{ ref('a') }}", False), ("table", "staged", False)],
)
def test_a_projects_materialization_may_read_what_the_sql_does_not(
    read, materialized, parent, warns
):
    model = f"{{{{ config(materialized='{materialized}') }}}}\n-- depends_on: {{{{ ref('a') }}}}\n"
    found = read(
        {"models/a.sql": "select 1 as x", "models/m.sql": f"{model}select x from {parent}"}
    )
    reason = "the materialization history is not read, and may use db.main.a"
    assert found.gaps == [("models/m.sql", 2, reason)] * warns
