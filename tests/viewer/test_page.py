import re
from xml.etree import ElementTree

import pytest
from konstruct import Project

REVENUE = "shop.main.orders.revenue"
ODD = "</script><b>t.<img src=y> & 'c'#1"
LONG = "a_name_that_is_far_too_long_for_one_line_and_still_goes_on_to_its_very_end"

# The wires that have a point inside a box, and the texts that stick out of theirs.
FAULTS = """() => {
    const cards = [...document.querySelectorAll("#stage .card")];
    const boxes = cards.map((card) => card.getBoundingClientRect());
    const inside = ({x, y}) =>
        boxes.some((b) => x > b.left + 1 && x < b.right - 1 && y > b.top && y < b.bottom);
    const behind = [...document.querySelectorAll("#stage .wire .line")].filter((line) => {
        const [length, matrix] = [line.getTotalLength(), line.getScreenCTM()];
        return Array.from({length: 41}, (_, at) => line.getPointAtLength(length * at / 40))
            .some((point) => inside(point.matrixTransform(matrix)));
    });
    const cut = cards.flatMap((card, at) => [...card.parentNode.querySelectorAll("text")]
        .filter((text) => text.getBoundingClientRect().right > boxes[at].right));
    const overlapping = cards.filter((_, at) => boxes.some((b, other) => other !== at &&
        b.left === boxes[at].left && b.top <= boxes[at].top && b.bottom > boxes[at].top));
    return [...behind, ...cut, ...overlapping].map((element) => element.parentNode.textContent);
}"""


def test_search_select_switch_follow_and_go_back(view, shop):
    viewer = view(shop).go()
    page = viewer.page
    assert "shop" in viewer.text("#overview h1")
    page.evaluate("document.activeElement.blur()")
    page.keyboard.press("/")
    page.keyboard.type("raw status")
    page.keyboard.press("Enter")
    assert viewer.settled().text("#answer h1").startswith("raw_orders.status changes ")
    assert page.url.endswith("#node=shop.main.raw_orders.status")
    assert viewer.wires()["shop.main.stg_orders.status", "shop.main.orders"] == "filter"

    viewer.click("[data-kind=filter]")
    assert viewer.text("#answer h1") == (
        "raw_orders.status changes 1 column in 1 model, leaving out filter edges"
    )
    assert list(viewer.wires().values()) == ["copy"]

    viewer.click('#stage a[data-id="shop.main.stg_orders.status"]')
    assert viewer.text("#answer h1").startswith("stg_orders.status comes from 1 column in 1 source")
    assert viewer.text("#panel .formula") == "raw_orders.status"

    page.go_back()
    page.go_back()
    assert "leaving out" not in viewer.settled().text("#answer h1")
    assert viewer.each("[data-kind]", "ariaPressed") == ["true"] * 5
    page.go_back()
    assert viewer.settled().page.is_visible("#overview")


@pytest.mark.parametrize("name", ["shop", "hard"])
def test_it_draws_and_counts_what_trace_and_impact_give(view, request, name):
    root = request.getfixturevalue(name)
    project, viewer = Project(root), view(root)
    columns = project.table("column")
    owners = dict(zip(columns["id"], columns["relation"], strict=True))
    kinds = dict(project.table("relation").values.tolist())
    ids = [id for id in owners if not id.startswith(("hub", "reader"))]
    for id in ids[:: 9 if name == "shop" else 2]:
        viewer.go(node=id, rows="all")
        up, down = project.trace(id).nodes, project.impact(id).nodes
        reached = [node for node in (*up, *down) if node.id in owners or node.id in kinds]
        assert set(viewer.each("#stage .box:not(.task, .loader)", "dataset.id")) == {
            owners.get(each, each) for each in (id, *(node.id for node in reached))
        }, id
        by_value = {node.id for node in reached if node.via == "value" and node.id in owners}
        assert set(viewer.each("#stage .valued", "dataset.id")) == by_value - {id}, id
        changed = {n.id for n in down if n.id in owners and kinds[owners[n.id]] != "exposure"}
        claim = viewer.text("#answer h1").partition(" changes ")[2]
        counted = sum(map(int, re.findall(r"(\d+) (?:column|BI field)", claim)))
        assert counted == len(changed - {id}), id
        assert viewer.page.evaluate(FAULTS) == [], id


def test_the_panel_shows_what_python_composed(view, shop):
    viewer = view(shop).go(node="customers.lifetime_value")
    found = Project(shop).explain("customers.lifetime_value", english=True)
    formulas = [found.formula, found.composed, *(f"= {step.formula}" for step in found.steps)]
    assert sorted(viewer.each("#panel .formula")) == sorted(formulas)
    assert viewer.text("#panel .english") == found.english.sentence
    panel = viewer.text("#panel")
    assert found.english.grain in panel
    assert "stg_orders.status <> 'cancelled'" in panel
    assert "All that a customer has spent" in viewer.text("#panel .term")
    assert viewer.each("#panel .english span.name") == []
    viewer.page.fill("#search", "LTV")
    assert viewer.text("#results a b") == "lifetime_value"


def test_the_lines_that_matter_are_marked_and_secrets_left_out(view, hard):
    viewer = view(hard).go(node="pipeline.net")
    assert viewer.each("#panel .line.value", "dataset.line") == ["5", "6", "7"]
    assert viewer.each("#panel .line.rows", "dataset.line") == ["10", "11"]
    assert viewer.each("#panel .line")[-1].strip() == "and region <> 'x';"
    assert "hunter" not in viewer.text("#panel")


def test_kinds_assumptions_and_verified_edges_are_marked(view, hard):
    viewer = view(hard).go(node="pipeline.id")
    wires = viewer.wires()
    assert wires["base.id", "pipeline.id"] == "copy filter"
    assert wires["base.region", "pipeline"] == "filter"
    assert sorted(viewer.each("#stage .badge", "classList[1]")) == ["copy", "filter", "filter"]
    dashes = "ownerDocument.defaultView.getComputedStyle(e).strokeDasharray"
    assert set(viewer.each("#stage .wire .line", dashes)) == {"none"}

    viewer.go(node="guessed.x")
    assert set(viewer.each("#stage .assumed .line", dashes)) == {"6px, 4px"}
    viewer.go(node="wrong.nowhere")
    assert "could hide more" in viewer.text("#answer p")

    viewer.go(node="unpacked.first")
    [verified] = viewer.each("#stage .badge.verified", "parentNode.firstChild.textContent")
    assert verified == "base.id → packed.s: modify; verified on synthetic data"


def test_names_and_sql_stay_text(view, hard):
    viewer = view(hard).go(node=ODD)
    assert viewer.text("#answer h1").startswith(ODD)
    assert "<img src=x onerror=alert(1)>" in viewer.text("#panel .formula")
    assert "</script><script>document.title" not in viewer.page.title()
    assert viewer.each("img, #lineage b") == []
    viewer.click("#stage .anchor .toggle-row")
    assert viewer.each("#stage .anchor .column-row") == ["<img src=y> & 'c'#1", LONG]
    assert viewer.page.evaluate(FAULTS) == []
    with viewer.page.expect_download() as download:
        viewer.page.click("#save")
    saved = ElementTree.parse(download.value.path()).getroot()
    texts = list(saved.iter("{http://www.w3.org/2000/svg}text"))
    assert texts[0].text == viewer.text("#answer h1")
    assert all(text.get("fill").startswith("rgb") for text in texts)
    assert {"amount", "modify", "selected"} <= {text.text for text in texts}


def test_a_hub_is_collapsed_until_asked(view, hard):
    viewer = view(hard).go(node="hub.k")
    assert viewer.text("#answer h1") == "hub.k changes 40 columns in 40 models"
    for shown, rest in ((8, ["32 more models"]), (24, ["16 more models"]), (40, [])):
        assert len(viewer.each("#stage .box.model")) == shown
        assert viewer.each("#stage .bundle .title") == rest
        if rest:
            viewer.page.press("#stage .bundle [role=button]", "Enter")


def test_the_overview_has_coverage_warnings_and_findings(view, hard):
    viewer = view(hard).go(node="gone.column")
    built = Project(hard).build()
    assert viewer.each(".share strong") == [
        f"{built.complete} complete",
        f"{built.partial} partial",
        f"{built.none} none",
    ]
    overview = viewer.text("#overview")
    [finding] = Project(hard).check().findings
    assert built.gaps
    assert all(text in overview for text in (finding.message, *(g.reason for g in built.gaps)))
    assert viewer.text("[role=alert]") == "Nothing in this build is called gone.column."


def test_the_table_view_has_tasks_loaders_and_dashboards(view, shop):
    viewer = view(shop).go().click("#to-tables")
    assert set(viewer.wires()) == {
        (upstream, relation)
        for upstream, relation in Project(shop).table("feeds").values.tolist()
        if upstream != relation
    }
    assert {"sling.helpdesk", "nightly.build_marts"} <= set(viewer.each("#stage .task-row"))
    assert "sales_overview" in viewer.each("#stage .dashboard .title")
    assert viewer.page.evaluate(FAULTS) == []
    viewer.click('#stage a[data-id="nightly.rank_customers"]')
    assert viewer.text("#answer h1") == "nightly.rank_customers builds 1 model"
    assert ("nightly.build_marts", "nightly.rank_customers") in viewer.wires()


def test_pan_zoom_fit_and_theme(view, shop):
    page = view(shop).go(node=REVENUE).page
    anchor = page.locator("#stage .anchor .card")
    page.click("#fit")
    start, url = anchor.bounding_box(), page.url
    # A drag that starts on a link does not follow it.
    page.mouse.move(start["x"] + 30, start["y"] + 10)
    page.mouse.down()
    page.mouse.move(start["x"] + 90, start["y"] + 30, steps=3)
    page.mouse.up()
    assert anchor.bounding_box()["x"] == pytest.approx(start["x"] + 60, abs=1)
    assert page.url == url
    page.click("#zoom-in")
    assert anchor.bounding_box()["width"] == pytest.approx(start["width"] * 1.25, abs=1)
    page.press("#stage", "0")
    assert anchor.bounding_box() == pytest.approx(start, abs=1)
    background = "getComputedStyle(document.body).backgroundColor"
    assert page.evaluate(background) == "rgb(255, 255, 255)"
    page.click("#theme")
    assert page.evaluate(background) == "rgb(15, 18, 26)"
