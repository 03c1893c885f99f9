"""Every way to order tasks."""

from datetime import datetime
from functools import reduce
from itertools import pairwise

from airflow import DAG
from common.compat import EmptyOperator, Label, TaskGroup, chain, chain_linear, cross_downstream

START = datetime(2024, 1, 1)


def empty(*names):
    return [EmptyOperator(task_id=name) for name in names]


with DAG("shifts", start_date=START, schedule=None):
    a, b, c, d, e, f, g = empty(*"abcdefg")
    a >> [b, c] >> d
    f << e << d
    [b, c] >> Label("both") >> g
    g.set_upstream(a)
    f.set_downstream(empty("h", "i"))

with DAG("helpers", start_date=START, schedule=None):
    chain(*empty("a"), empty("b1", "b2"), empty("c1", "c2"), *empty("d"))
    cross_downstream(empty("e1", "e2"), empty("f1", "f2"))
    chain_linear(empty("g1", "g2"), empty("h1", "h2", "h3"), empty("i")[0])
    reduce(lambda earlier, later: earlier >> later, empty("j", "k", "l"))
    for earlier, later in pairwise(empty("m", "n", "o")):
        earlier >> later

with DAG("groups", start_date=START, schedule=None) as dag:
    start, end = empty("start", "end")
    with TaskGroup("outer") as outer:
        first, alone = empty("first", "alone")
        with TaskGroup("inner") as inner:
            x, y = empty("x", "y")
            x >> y
        first >> inner
    with TaskGroup("plain", prefix_group_id=False) as plain:
        empty("unprefixed")
    with TaskGroup("resources") as resources:
        create, use, drop = empty("create", "use", "drop")
        create >> use >> drop.as_teardown(setups=create)
    given = TaskGroup("given")
    EmptyOperator(task_id="member", task_group=given)
    start >> outer >> plain >> resources >> [given, end]
    dag.leaves >> EmptyOperator(task_id="watcher")

variable = DAG(dag_id="variable", start_date=START, schedule=None)
joined = EmptyOperator(task_id="joined_by_shift")
EmptyOperator(task_id="given_the_dag", dag=variable) >> joined
