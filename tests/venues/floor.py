"""An account, an executor and a broker, wired together under the account's movable clock."""

import json
from datetime import UTC, datetime

from authority.venues import Executor
from tests.desk import buy


def desk_for(broker, make_desk):
    """Its clock starts now, or adapters would read the broker's history back to a fixed day."""
    desk = make_desk(f"currency {broker.currency}\nceiling account 8000 {broker.currency}")
    desk.now = max(desk.now, datetime.now(UTC))
    return desk


class Floor:
    def __init__(self, desk, broker, state):
        self.desk, self.broker, self.state = desk, broker, state
        self.executor = None
        self.restart()

    def restart(self, account=None, venue=None):
        self.close()
        venue = venue or self.broker.venue()
        self.executor = Executor(account or self.desk.venue, venue, self.state)

    def close(self):
        if self.executor:
            self.executor.close()

    def run(self, steps=1, seconds=2):
        for _ in range(steps):
            self.desk.wait(seconds=seconds)
            self.executor.step()

    def settle(self):
        """Long enough for every wait to end and for a statement to be confirmed."""
        self.run(3, seconds=61)

    def buy(self, quantity=10, limit=100, id="o1", **more):
        decision = self.desk.agent.submit(buy(quantity, self.broker.symbol, limit, id=id, **more))
        assert decision, decision

    @property
    def status(self):
        return self.desk.owner.status()

    @property
    def reserved(self):
        return {order.id: order.reserved for order in self.status.orders}

    def reports(self, kind):
        """The bodies of the commands of one kind in the log."""
        entries = [json.loads(line) for line in self.desk.auditor.entries()]
        commands = [json.loads(line["entry"]["command"]["payload"]) for line in entries]
        return [command["body"] for command in commands if command["kind"] == kind]

    def assert_book_is_the_venues(self, incidents=0):
        status = self.status
        held = {symbol: units for symbol, units in self.broker.positions.items() if units}
        assert {position.symbol: position.quantity for position in status.positions} == held
        assert status.cash == self.broker.cash, (status.cash, self.broker.cash)
        assert status.incidents == incidents, self.desk.owner.incidents()
