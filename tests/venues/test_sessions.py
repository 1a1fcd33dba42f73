"""Seeded days of orders, faults, outages and restarts, after which the book is the venue's."""

import random
from decimal import Decimal

from tests.desk import buy, sell


def act(floor, chance):
    broker, agent = floor.broker, floor.desk.agent
    some_order = chance.choice([*floor.reserved, "none"])
    match chance.choice("bbbsttttccrrdfok"):
        case "b":
            exits = chance.choice(
                [{}, {}, {"stop_loss": 96}, {"stop_loss": 96, "take_profit": 103}]
            )
            agent.submit(buy(chance.randint(1, 9), broker.symbol, chance.randint(98, 101), **exits))
        case "s":
            agent.submit(sell(chance.randint(1, 9), broker.symbol, chance.randint(99, 102)))
        case "t":
            broker.trade(chance.randint(95, 104), chance.choice([None, 1, 3]))
        case "c":
            broker.fill_on_cancel = chance.choice([None, (99, 2)])
            agent.cancel(some_order)
        case "r":
            agent.replace(some_order, quantity=chance.randint(1, 9), limit=chance.randint(98, 101))
        case "d":
            broker.deposit(chance.choice([-50, 70]))
        case "f":
            broker.faults.append(chance.choice(["504", "lost", "429", "reject"]))
        case "o":
            broker.down = True
            floor.run()
            broker.down = False
        case "k":
            floor.restart()


def test_the_book_ends_as_the_venues_with_no_incident(floor, broker):
    chance = random.Random(7)
    broker.fee_rate = Decimal("0.001" if "/" in broker.symbol else 0)
    for _ in range(100):
        act(floor, chance)
        floor.run(chance.choice([0, 1, 1]), seconds=chance.choice([1, 1, 5, 31]))
    broker.fill_on_cancel = None
    for _ in range(3):
        for order in floor.reserved:
            floor.desk.agent.cancel(order)
        floor.settle()
    assert floor.reports("fill")
    assert (floor.reserved, len(floor.reports("statement"))) == ({}, 1)
    floor.assert_book_is_the_venues()
