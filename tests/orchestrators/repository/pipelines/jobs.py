from dagster import DynamicOut, GraphOut, In, Nothing, Out, graph, job, op


@op(out={"rows": Out(), "count": Out()})
def read():
    return [], 0


@op
def clean(rows):
    return rows


@op(name="store", ins={"start": In(Nothing)})
def write(rows):
    return rows


@op(out=DynamicOut())
def split():
    yield from ()


@op
def gather(parts):
    return parts


@graph(out={"once": GraphOut(), "twice": GraphOut()})
def scrub(rows):
    once = clean(rows)
    return {"twice": clean(once), "once": once}


@graph
def outer(rows):
    return scrub.alias("inner")(rows).twice


def make_op(name):
    @op(name=f"check_{name}")
    def check(rows):
        return rows

    return check


@job
def nested():
    rows, count = read()
    once, twice = scrub(rows)
    write(outer(once), start=count)
    gather([make_op(name)(twice) for name in ("a", "b")])


@graph
def fan():
    gather(split().map(clean).collect())


fanned = fan.to_job(name="fanned")
