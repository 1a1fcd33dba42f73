"""`authority execute` as users run it: in a process of its own, with nothing patched."""

import os
import subprocess
import sysconfig
import time
from contextlib import contextmanager
from pathlib import Path

from authority import Order, connect, create_account
from tests.venues.broker import ENVIRONMENT

AUTHORITY = Path(sysconfig.get_path("scripts"), "authority")


class Shipped:
    """An account in a folder, and the executor's command line for a loopback broker."""

    def __init__(self, folder, broker, *lines, currency=None, mandate=None):
        usual = f"currency {currency or broker.currency}", f"ceiling account 8000 {broker.currency}"
        mandate = mandate or "\n".join((*usual, *lines))
        self.folder, self.broker, self.log = folder, broker, folder.with_suffix(".log")
        self.owner = create_account(folder, mandate)
        self.agent = connect(folder, "agent")
        exchange = getattr(broker, "exchange", None)
        venue = ("--venue", f"ccxt:{exchange}", "--live") if exchange else ("--venue", "alpaca")
        self._command = [AUTHORITY, "execute", folder, *venue, "--broker-url", broker.url]
        self._environment = os.environ | ENVIRONMENT

    def close(self):
        self.owner.close()
        self.agent.close()

    def reach(self, account):
        """From now on the executor is given this folder or URL."""
        self._command[2] = account

    def run(self, *flags):
        command = [*self._command, *flags]
        return subprocess.run(command, env=self._environment, capture_output=True, text=True)

    def once(self):
        result = self.run("--once")
        assert result.returncode == 0, result.stdout + result.stderr

    @contextmanager
    def running(self, *flags):
        command = [*self._command, "--price-interval", "1s", *flags]
        with self.log.open("a") as log:
            output = {"stdout": log, "stderr": subprocess.STDOUT}
            with subprocess.Popen(command, env=self._environment, **output) as process:
                try:
                    yield
                finally:
                    process.kill()
        assert "Traceback" not in self.log.read_text()

    def until(self, condition):
        deadline = time.monotonic() + 40
        while not condition():
            assert time.monotonic() < deadline, self.log.read_text()
            time.sleep(0.1)

    def submit(self, side, quantity, symbol=None, **terms):
        order = Order(side=side, quantity=quantity, symbol=symbol or self.broker.symbol, **terms)
        decision = self.agent.submit(order)
        assert decision, decision

    @property
    def status(self):
        return self.owner.status()

    @property
    def positions(self):
        return {position.symbol: position.quantity for position in self.status.positions}

    @property
    def causes(self):
        return [cause for incident in self.owner.incidents() for cause in incident.causes]

    def agrees(self):
        held = {symbol: units for symbol, units in self.broker.positions.items() if units}
        return (self.positions, self.status.cash) == (held, self.broker.cash)
