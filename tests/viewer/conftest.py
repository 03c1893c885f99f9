"""A real headless Chromium. Every test fails on a console error, or a request out of the file."""

import shutil
from urllib.parse import urlencode

import pytest
from konstruct import Project
from playwright.sync_api import sync_playwright
from support import example, printed, write

QUIET = [
    *("--disable-gpu", "--disable-quic", "--no-first-run", "--disable-sync"),
    *("--disable-background-networking", "--disable-component-update"),
]

HARD = {
    "konstruct.toml": 'dialect = "duckdb"\n[checks]\nmissing-column = true\n',
    "schema.sql": "create table base (id int, amount int, region text, flag boolean);",
    "pipeline.sql": """
        create user loader with password 'hunter2';
        create table pipeline as
        select id,
            case when flag then amount
                else 0
            end as net,
            region -- see postgres 'host=db password=hunter3'
        from base
        where id = 1
            and region <> 'x'; create user other with password 'hunter4';
    """,
    "odd.sql": """
        -- </script><script>document.title = 'broken'</script><!--
        create table "</script><b>t" as
        select amount || '</script><img src=x onerror=alert(1)>' as "<img src=y> & 'c'#1",
            id as a_name_that_is_far_too_long_for_one_line_and_still_goes_on_to_its_very_end
        from base;
    """,
    "nested.sql": """
        create table packed as select {'a': id, 'b': amount} as s from base;
        create table unpacked as select s.a as first, s.b as second from packed;
        create table counted as select count(*) as n from pipeline;
        create table far as select b.amount, c.n from base b, counted c;
    """,
    "cycle.sql": """
        create table ping (v int, w int); create table pong (v int);
        insert into ping select v + 1, v from pong;
        insert into pong select v from ping;
        update ping set w = w + v;
    """,
    "guess.sql": "insert into guessed select x from unknown;",
    "wrong.sql": "create table wrong as select nowhere from pipeline;",
    "hub.sql": "create table hub (k int);"
    + "".join(f"create view reader_{n} as select k from hub;" for n in range(40)),
}


class Viewer:
    def __init__(self, page, root):
        self.page = page
        self.root = root
        self.url = (root / "konstruct-out/graph.html").as_uri()

    def go(self, **address):
        self.page.goto(f"{self.url}#{urlencode(address)}")
        return self.settled()

    def settled(self):
        self.page.evaluate("""async () => {
            while (document.body.dataset.shown !== location.hash) {
                await new Promise((resolve) => setTimeout(resolve, 5));
            }
        }""")
        return self

    def click(self, selector):
        self.page.click(selector)
        return self.settled()

    def text(self, selector):
        return self.page.text_content(selector)

    def each(self, selector, expression="textContent"):
        return self.page.eval_on_selector_all(selector, f"all => all.map(e => e.{expression})")

    def wires(self):
        """Return the kinds of each wire, by the ids of its ends."""
        found = self.each("#stage .wire[data-source][data-target]", "dataset && {...e.dataset}")
        return {(wire["source"], wire["target"]): wire["kinds"] for wire in found}


@pytest.fixture(scope="session")
def browser():
    path = shutil.which("chromium") or shutil.which("chromium-browser")
    if not path:
        pytest.skip("Chromium is not on PATH")
    return path


@pytest.fixture(scope="module")
def context(browser):
    with sync_playwright() as playwright:
        launched = playwright.chromium.launch(executable_path=browser, args=QUIET)
        context = launched.new_context(viewport={"width": 1600, "height": 900})
        context.set_default_timeout(120_000)
        yield context
        launched.close()


@pytest.fixture
def view(context):
    page, problems = context.new_page(), []
    page.on("console", lambda message: problems.append(message.text))
    page.on("pageerror", lambda error: problems.append(error.stack))
    page.on("dialog", lambda dialog: (problems.append(dialog.message), dialog.dismiss()))
    requests = []
    page.on("request", lambda request: requests.append(request.url))
    yield lambda root: Viewer(page, root)
    page.close()
    assert problems == []
    own = ("graph.html", ".open.html")
    assert [url for url in requests if not url.endswith(own) and not url.startswith("blob:")] == []


@pytest.fixture(scope="session")
def shop(tmp_path_factory):
    """The example, as `konstruct build` alone leaves it."""
    root = example(tmp_path_factory.mktemp("shop"))
    printed(root, "build")
    return root


@pytest.fixture(scope="session")
def hard(tmp_path_factory):
    root = write(tmp_path_factory.mktemp("hard"), HARD)
    Project(root).verify(synthetic=True, select="packed")
    printed(root, "open", "--no-browser")
    return root
