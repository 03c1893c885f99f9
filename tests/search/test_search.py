"""`search` and `query`, on the example."""

import json
import subprocess
import sys

import pytest
from konstruct import KonstructError, Project
from konstruct.search import finder
from konstruct.search.questions import read_question
from support import example, printed

LIFETIME_VALUE = ["Lifetime value", "customers.lifetime_value"]


@pytest.fixture(scope="module")
def shop(tmp_path_factory):
    return Project(example(tmp_path_factory.mktemp("search")))


def names(project, text, limit, embeddings=False):
    return [m.name for m in project.search(text, limit=limit, embeddings=embeddings).matches]


@pytest.mark.parametrize(
    "text",
    [
        *("lifetime value", "lifetime_values", "LifetimeValue", "lifetimevalue"),
        *("life time value", "lifteime vaule", "LTV"),
    ],
)
def test_a_name_is_found_however_it_is_spelled(shop, text):
    assert sorted(names(shop, text, 2)) == LIFETIME_VALUE


@pytest.mark.parametrize(
    ("text", "first", "field"),
    [
        ("brought in", "orders.revenue", "description"),
        ("md5", "ad_audience.email_hash", "formula"),
        ("buyers", "customers.customer_id", "term"),
        ("stg_orders.customer_id", "stg_orders.customer_id", "relation"),
    ],
)
def test_each_field_is_searched(shop, text, first, field):
    matches = shop.search(text, embeddings=False).matches
    best = next(match for match in matches if match.kind == "column")
    assert (best.name, field in best.found_in) == (first, True)


def test_a_search_says_how_much_it_left_out(shop):
    found, everything = (shop.search("id", limit=n, embeddings=False) for n in (2, None))
    assert (len(found.matches), found.total) == (2, len(everything.matches))
    assert found.total > 2
    assert shop.search("zebra", embeddings=False).matches == []


def test_words_alone_say_when_they_may_have_missed_a_paraphrase(shop):
    (note,) = shop.query("how much a customer is worth", embeddings=False).notes
    assert "by words, not meaning" in note
    assert shop.search("lifetime value", embeddings=False).notes == []


@pytest.mark.parametrize("text", ["", "?!", "a" * 1001])
def test_no_words_or_too_many_are_refused(shop, text):
    with pytest.raises(KonstructError):
        shop.search(text)


@pytest.mark.parametrize(
    ("question", "intent", "subjects"),
    [
        ("Where does net revenue come from?", "trace", ["net revenue"]),
        ("what does revenue depend on", "trace", ["revenue"]),
        ("What affects revenue?", "trace", ["revenue"]),
        ("What depends on revenue?", "impact", ["revenue"]),
        ("what does revenue affect", "impact", ["revenue"]),
        ("Which dashboards use revenue?", "impact", ["revenue"]),
        ("What breaks if I drop raw_orders.status?", "impact", ["raw_orders.status"]),
        ("what happens when status is renamed", "impact", ["status"]),
        ("How is lifetime value calculated?", "explain", ["lifetime value"]),
        ("How does quantity reach revenue?", "path", ["quantity", "revenue"]),
        ("What does LTV mean?", "define", ["LTV"]),
        ("monthly revenue", "explain", ["monthly revenue"]),
    ],
)
def test_what_a_question_asks(question, intent, subjects):
    assert read_question(question) == (intent, subjects)


def test_a_query_adds_the_lineage_that_is_asked_for(shop):
    def ask(question):
        return shop.query(question, embeddings=False)

    traced = ask("Where does LTV come from?")
    assert (traced.term.name, shop._names.short(traced.subject)) == tuple(LIFETIME_VALUE)
    assert any(node.id.endswith("raw_order_lines.quantity") for node in traced.reach.nodes)
    affected = ask("What breaks if I drop raw_customers.email?").reach
    assert any(node.id.endswith("ad_audience.email_hash") for node in affected.nodes)
    assert (
        ask("how is orders.items computed").explanation.composed == "SUM(raw_order_lines.quantity)"
    )
    assert len(ask("How does raw_order_lines.quantity reach lifetime value?").route.hops) == 3
    assert ask("What does LTV mean?").explanation is None
    assert ask("zebra").subject is None


def test_the_commands(shop):
    shown = printed(shop.root, "query", "--no-embeddings", "what uses the email address?")
    assert "customers.email can change" in shown
    found = printed(shop.root, "search", "--no-embeddings", "--json", "--limit=1", "md5")
    assert [match["name"] for match in json.loads(found)["matches"]] == ["ad_audience.email_hash"]


def test_without_the_extra_nothing_of_it_is_imported(shop):
    code = f"""
import sys
sys.modules["onnxruntime"] = None
from konstruct import Project
assert not Project({str(shop.root)!r}).search("value").by_meaning
assert "huggingface_hub" not in sys.modules
Project({str(shop.root)!r}).search("value", embeddings=True)"""
    finished = subprocess.run([sys.executable, "-c", code], capture_output=True, text=True)
    assert "pip install '.[embeddings]'" in finished.stderr.splitlines()[-1]


def test_a_folder_without_a_model_is_an_error_only_when_asked_for(shop, tmp_path, monkeypatch):
    with pytest.raises(KonstructError, match=r"must hold tokenizer\.json"):
        shop.search("value", embeddings=tmp_path)
    monkeypatch.setattr(finder, "DEFAULT_MODEL", str(tmp_path))
    found = shop.search("value")
    assert found.matches
    assert "by words alone" in found.notes[0]


def test_the_model_finds_what_shares_no_word(shop, monkeypatch, caplog):
    found = shop.search("nationality", limit=1)
    if "could not be downloaded" in "".join(found.notes):
        pytest.skip("The Hugging Face hub cannot be reached")
    assert names(shop, "nationality", 1) == []
    assert (found.matches[0].name.rpartition(".")[2], found.matches[0].found_in) == (
        "country",
        ["meaning"],
    )
    shop.close()
    (shop.root / "konstruct-out/embeddings.npz").write_bytes(b"damaged")
    monkeypatch.setattr("konstruct.search.meaning.ANNOUNCED_TEXTS", 10)
    assert set(names(shop, "how much a customer is worth", 3, True)) & set(LIFETIME_VALUE)
    assert "Later searches reuse them" in caplog.text
