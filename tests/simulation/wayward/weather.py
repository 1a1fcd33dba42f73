"""What goes wrong between honest parties: outages, lost answers, slow cancels and kills."""

from decimal import Decimal

from authority.errors import UnavailableError
from authority.venues import PaperPrice
from authority.venues.protocol import BusyError, VenueError

# Prices stay within these, in units from before any split, except to try the stops.
LOW, HIGH = 98, 106

_PLAIN = """name access pace_seconds is_remote check send find cancel cancel_exit replace prices
    balances transfers""".split()  # noqa: SIM905


class Killed(BaseException):
    pass


class Market:
    def __init__(self, paper, symbols):
        self._paper = paper
        self.level = dict.fromkeys(symbols, 102)
        self.scale = dict.fromkeys(symbols, Decimal(1))

    def least(self):
        return {symbol: LOW / scale for symbol, scale in self.scale.items()}

    def near(self, symbol, steps, *, bounded=True):
        level = self.level[symbol] + steps
        return (min(max(level, LOW), HIGH) if bounded else level) / self.scale[symbol]

    def trade(self, symbol, level, size=None):
        self.level[symbol] = level
        self._paper.quote(PaperPrice(symbol=symbol, price=level / self.scale[symbol], size=size))


class Line:
    """The executor's line to the venue. `trouble` is the chance that a request meets any."""

    def __init__(self, paper, rng, *, is_plain):
        self._paper, self._rng, self._is_plain = paper, rng, is_plain
        self.trouble, self.slow, self.fills = 0, [], []

    def __getattr__(self, name):
        if self._is_plain and name not in _PLAIN:
            raise AttributeError(name)
        found = getattr(self._paper, name)
        return (lambda *args: self._request(name, found, args)) if callable(found) else found

    def deliver(self):
        while self.slow:
            call, args = self.slow.pop(0)
            call(*args)

    def _request(self, name, call, args):
        if name == "check" or self._rng.random() >= self.trouble:
            answer = call(*args)
            if name == "find" and answer:
                self.fills += answer.fills[-1:]
            return answer
        trouble = self._rng.choice(["lost", "unanswered", "busy", "killed", "killed after", "slow"])
        if trouble == "slow" and name.startswith("cancel"):
            return self.slow.append((call, args))
        if trouble in ("unanswered", "killed after"):
            call(*args)
        if trouble == "busy":
            raise BusyError("too many requests", 1)
        raise Killed if trouble.startswith("killed") else VenueError("no answer")


class Gateway:
    """The executor's line to the gate, which is up, `full` (it takes no writes) or `down`."""

    def __init__(self, account):
        self.state = "up"
        account.send = self._failing(account.send, ("full", "down"))
        account.feed = self._failing(account.feed, ("down",))
        self.account = account

    def _failing(self, call, states):
        def failing(*args, **options):
            if self.state in states:
                raise UnavailableError(f"the gate is {self.state}")
            return call(*args, **options)

        return failing
