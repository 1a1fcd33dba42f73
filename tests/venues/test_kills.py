"""The executor dies just before and just after every call it makes, and starts again.

Its calls are those to the venue, its reports to the gate, and the writes to its journal. Nothing
else outlives it, so these are all the states that a kill can leave. test_cli.py sends a real one.
"""

import itertools
from contextlib import closing, suppress

import pytest

from tests.venues.floor import Floor, desk_for
from tests.venues.paper_broker import PaperBroker


class Killed(BaseException):
    pass


class Fuse:
    """Counts the points on either side of the calls it guards, and blows at one of them."""

    def __init__(self, point):
        self.left = point

    def guard(self, target, *names):
        for name in names:
            setattr(target, name, self._guarded(getattr(target, name)))

    def _guarded(self, call):
        def guarded(*args, **options):
            self._burn()
            result = call(*args, **options)
            self._burn()
            return result

        return guarded

    def _burn(self):
        self.left -= 1
        if self.left == -1:
            raise Killed


def fill_then_cancel(floor):
    yield floor.buy()
    yield floor.broker.trade(100, 4)
    yield floor.desk.agent.cancel("o1")


def fill_at_once(floor):
    yield floor.buy()
    yield floor.broker.trade(100)
    # For an order that went out only after the restart.
    yield floor.broker.trade(100)


def replace_then_stop_out(floor):
    yield floor.buy(stop_loss=95)
    yield floor.desk.agent.replace("o1", quantity=12)
    yield floor.broker.trade(100)
    yield floor.broker.trade(94)


def replace_then_fill(floor):
    yield floor.buy()
    yield floor.desk.agent.replace("o1", quantity=12)
    yield floor.broker.trade(100)


@pytest.mark.parametrize(
    ("broker", "story", "orders"),
    [
        ("paper", fill_then_cancel, 1),
        ("paper", replace_then_stop_out, 1),
        ("alpaca", fill_then_cancel, 1),
        # Alpaca keeps a replacement as an order of its own.
        ("alpaca", replace_then_fill, 2),
        # Binance would take the client id of a filled order again.
        ("binance", fill_at_once, 1),
        ("okx", fill_at_once, 1),
    ],
    indirect=["broker"],
)
def test_a_kill_at_any_point_leaves_one_order_and_a_true_book(
    broker, story, orders, make_desk, tmp_path
):
    for point in itertools.count():
        state = tmp_path / f"state-{point}"
        fresh = PaperBroker(state) if isinstance(broker, PaperBroker) else type(broker)()
        desk = desk_for(broker, make_desk)
        fuse, account = Fuse(point), desk.venue
        with closing(fresh), closing(Floor(desk, fresh, state)) as floor:
            fresh.trade(101)
            venue = fresh.venue()
            floor.restart(account, venue)
            floor.run()
            fuse.guard(venue, "find", "send", "cancel", "replace")
            fuse.guard(account, "report_fill", "report_closed", "report_replaced")
            fuse.guard(floor.executor._journal, "save", "forget")
            steps = story(floor)
            with suppress(Killed):
                for _ in steps:
                    floor.run()
            survived = fuse.left >= 0
            # The market does not wait for the restart.
            next(steps, None)
            floor.restart()
            floor.run()
            for _ in steps:
                floor.run()
            floor.run(seconds=61)
            assert fresh.taken <= orders, point
            assert (floor.reserved, len(floor.reports("statement"))) == ({}, 1), point
            floor.assert_book_is_the_venues()
        if survived:
            assert (fresh.taken, point >= 20) == (orders, True)
            break
