from authority import Key
from tests.desk import buy


def test_a_halt_spares_owners_orders_but_not_those_of_a_retired_key(make_desk):
    desk = make_desk("ceiling account $8,000", partner="owner")
    assert desk.owner.submit(buy(1, limit=100, id="kept"))
    assert desk.partner.submit(buy(1, limit=100, id="doubtful"))
    desk.keys["partner"] = Key.generate()
    assert desk.owner.rotate("partner", desk.keys["partner"])
    assert desk.partner.submit(buy(1, limit=100, id="new"))

    def cancelling():
        return [order.id for order in desk.owner.status().orders if order.cancel_requested]

    assert cancelling() == []
    assert desk.owner.halt()
    assert cancelling() == ["doubtful"]
