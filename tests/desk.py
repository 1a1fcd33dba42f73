"""A throwaway account with one principal of each role and a clock that tests move."""

from datetime import UTC, datetime, timedelta

from authority import Account, Key, Order
from authority.client.founding import found_account
from authority.client.link import LocalLink
from authority.core.format.editions import LATEST
from authority.gate.folder import keyring
from authority.gate.gate import Gate
from authority.store.sqlite import open_sqlite

START = datetime(2026, 3, 9, 14, tzinfo=UTC)
ROLES = ("owner", "agent", "worker", "venue", "auditor")


def buy(quantity, symbol="NVDA", limit=None, **more):
    return Order(side="buy", quantity=quantity, symbol=symbol, limit=limit, **more)


def sell(quantity, symbol="NVDA", limit=None, **more):
    return Order(side="sell", quantity=quantity, symbol=symbol, limit=limit, **more)


class Desk:
    """`desk.agent`, `desk.owner` and so on are the account under each key of `desk.keys`."""

    def __init__(self, folder, mandate="ceiling account $8,000", rules=LATEST, **cast):
        folder.mkdir(parents=True, exist_ok=True)
        self.path = folder / "log.sqlite"
        self.now = START
        self.gate_key = Key.generate()
        self.gate_keys = [self.gate_key]
        roles = {role: role for role in ROLES} | cast
        self.keys = {name: Key.generate() for name in roles}
        self.store = open_sqlite(self.path, create=True, durable=False)
        members = {name: (role, self.keys[name]) for name, role in roles.items()}
        self.id = found_account(self.store, mandate, members, self.gate_key, self.now, rules)
        self.reopen()

    def reopen(self, **options):
        self.gate = self.another_gate(**options)

    def another_gate(self, **options):
        keys = keyring(self.gate_keys)
        return Gate(self.store, self.id, keys, clock=lambda: self.now, **options)

    def wait(self, **duration):
        self.now += timedelta(**duration)

    def signing_with(self, key):
        return Account(LocalLink(self.gate), key)

    def __getattr__(self, name):
        if name not in self.__dict__.get("keys", ()):
            raise AttributeError(name)
        return self.signing_with(self.keys[name])

    def export(self, path):
        path.write_text("".join(f"{line}\n" for line in self.auditor.entries()))
        return path
