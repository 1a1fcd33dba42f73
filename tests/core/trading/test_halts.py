import pytest

from authority import Key
from tests.desk import sell


@pytest.mark.parametrize("rules", [1, 2])
def test_a_halt_spares_owners_sales_but_not_those_of_a_retired_key(make_desk, rules):
    desk = make_desk("ceiling account $8,000", rules, partner="owner")
    assert desk.venue.report_statement(0, {"NVDA": {"quantity": 10, "price": 100}})
    assert desk.owner.submit(sell(1, limit=100, id="kept"))
    assert desk.partner.submit(sell(1, limit=100, id="doubtful"))
    desk.keys["partner"] = Key.generate()
    assert desk.owner.rotate("partner", desk.keys["partner"])
    assert desk.partner.submit(sell(1, limit=100, id="new"))

    def cancelling():
        return [order.id for order in desk.owner.status().orders if order.cancel_requested]

    assert cancelling() == []
    assert desk.owner.halt("all")
    assert cancelling() == ["doubtful"]
