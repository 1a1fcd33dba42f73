import json
from decimal import Decimal

import pytest

from authority.serve.mcp.arguments import schema_of
from authority.serve.mcp.toolbox import Toolbox
from tests.serve.mcp.calls import terms

MARKET = {"id": "o1", "side": "buy", "quantity": 1, "symbol": "NVDA"}
TASK = {"task": "t", "symbol": "NVDA", "goal": "Find out."}
SOURCE = {"name": "q3", "text": "Revenue rose."}


@pytest.mark.parametrize(
    ("tool", "given", "message"),
    [
        ("submit", MARKET | {"limt": 120}, "limt: no such argument. Did you mean `limit`?"),
        ("submit", MARKET | {"price": 120}, "Did you mean `limit`?"),
        ("submit", MARKET | {"qty": 2}, "Did you mean `quantity`?"),
        ("submit", MARKET | {"exchange": "NYSE"}, "no such argument. There are: side,"),
        ("submit", terms(), "id: this is required."),
        ("submit", MARKET | {"side": "long"}, "side: Input should be 'buy' or 'sell'."),
        ("submit", MARKET | {"quantity": 0.1 + 0.2}, "Round it"),
        ("submit", MARKET | {"quantity": True}, "expected a number"),
        ("submit", MARKET | {"quantity": float("nan")}, "not a usable number"),
        ("submit", MARKET | {"quantity": -1}, "must be above zero"),
        ("submit", MARKET | {"limit": "$1,200"}, "write one such as 120 or 118.50"),
        ("submit", MARKET | {"evidence": "news"}, "evidence: give a JSON array."),
        ("replace", {"id": "r", "order": "o1"}, "give a new quantity, a new limit, or both"),
        ("cancel", {"id": "o1"}, "order: this is required."),
        ("headroom", {"symbol": "NVDA"}, "symbol: no such argument. There are none."),
        ("dispatch", TASK | {"sources": [SOURCE | {"privat": True}]}, "Did you mean `private`?"),
        ("dispatch", TASK | {"sources": [SOURCE, SOURCE]}, "two sources have one name"),
        ("dispatch", TASK | {"sources": ["q3"]}, "sources.0: give a JSON object."),
        ("dispatch", TASK | {"fresh_seconds": 10**30}, "fresh_seconds"),
        (
            "check_draft",
            {"task": "t", "claims": [{"text": "Up."}, {"text": "Up.", "qoute": "Up"}]},
            "claims.1.qoute: no such argument. Did you mean `quote`?",
        ),
        ("submit_draft", {"task": "t"}, "exactly one of `claims` and `text`"),
    ],
)
def test_a_wrong_call_sends_nothing_and_says_how_to_mend_it(desk, tool, given, message):
    before = desk.owner.status().entry
    reply = Toolbox(desk.agent).call(tool, given)
    assert reply.failed and message in reply.text
    assert desk.owner.status().entry == before


@pytest.mark.parametrize(
    ("quantity", "exact"),
    [(0.1, "0.1"), (1e-8, "0.00000001"), (3.0, "3"), ("0.300000000000000004", None)],
)
def test_numbers_arrive_as_they_were_written(desk, quantity, exact):
    assert not Toolbox(desk.agent).call("submit", terms(quantity, id="o1", limit=118.1)).failed
    (order,) = desk.owner.status().orders
    assert (order.quantity, order.limit) == (Decimal(exact or quantity), Decimal("118.1"))


def test_schemas_are_closed_and_stand_alone(desk):
    for tool in Toolbox(desk.agent).offered + Toolbox(desk.worker).offered:
        schema = schema_of(tool.arguments)
        assert schema["additionalProperties"] is False
        assert set(schema["properties"]) == set(tool.arguments.model_fields)
        assert "$ref" not in json.dumps(schema)
