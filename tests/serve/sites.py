"""An account in a folder, and ways to reach it as each of its principals."""

from contextlib import ExitStack

from authority import Key, connect, create_account
from tests.desk import START


class Site(ExitStack):
    """`site.agent` and so on are connected to `site.where`, which is at first the folder."""

    def __init__(self, folder, mandate="ceiling account $8,000", store=None, frozen=True):
        super().__init__()
        self.folder = self.where = folder
        self.now = START
        self.clock = (lambda: self.now) if frozen else None
        self._connected = {}
        with create_account(folder, mandate, cash=20_000, store=store, clock=self.clock) as owner:
            self.id = owner.id
            owner.acting_as(self.key("venue")).report_prices({"NVDA": 100})

    def key(self, name):
        return Key.load(self.folder / "keys" / f"{name}.key")

    def connect(self, key, **options):
        key = self.key(key) if isinstance(key, str) else key
        clock = self.clock if self.where == self.folder else None
        return self.enter_context(connect(self.where, key, clock=clock, **options))

    def local(self, name):
        return self.enter_context(connect(self.folder, name, clock=self.clock))

    def size(self):
        return self.local("auditor").status().entry

    def __getattr__(self, name):
        if name not in ("owner", "agent", "worker", "venue", "auditor"):
            raise AttributeError(name)
        if (name, self.where) not in self._connected:
            self._connected[name, self.where] = self.connect(name)
        return self._connected[name, self.where]
