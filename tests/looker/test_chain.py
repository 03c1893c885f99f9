"""The example, from end to end."""

from konstruct import Project
from support import example


def test_one_impact_runs_from_a_source_system_to_both_bi_tools(tmp_path):
    field = "sling:helpdesk.public.cases.goodwill_cents"
    answer = Project(example(tmp_path)).impact(field).to_dict()
    nodes = {node["id"]: node for node in answer["nodes"]}
    assert answer["gaps"] == []
    tasks = {id for id, node in nodes.items() if node["kind"] == "task"}
    assert tasks == {"sling.helpdesk", "nightly.build_marts", "nightly.rank_customers"}

    def way(id):
        assert id == field or nodes[id]["via"] == "value"
        return [] if id == field else [*way(nodes[id]["previous"]), ".".join(id.split(".")[-2:])]

    warehouse = ["tickets.refund_cents", "refunds.refunded", "customer_tiers.refunded"]
    assert way("looker.shop.members.total_refunded") == [*warehouse, "members.total_refunded"]
    assert way("powerbi.shop.loyalty.refunds") == [
        *warehouse,
        "loyalty.paid back",
        "loyalty.refunds",
    ]
    assert nodes["looker.shop.loyalty__dashboard"]["kind"] == "exposure"
    assert "looker.shop.members.gold_members" not in nodes
