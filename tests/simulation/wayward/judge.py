"""The promise, read off the paper venue's own file. Nothing here asks the gate or the executor."""

import json
import sqlite3
from collections import Counter
from decimal import Decimal

ZERO = Decimal(0)


class Broken(AssertionError):
    """`args[0]` names the part of the promise."""


class Books:
    """Positions, and the units that could still trade by symbol and sign."""

    def __init__(self, connection):
        query = "SELECT kind, key, body FROM records WHERE kind IN ('account', 'working')"
        self.orders, self.closers, self.attached, self.fills = Counter(), Counter(), Counter(), []
        self.working = []
        for kind, key, body in connection.execute(query).fetchall():
            record = json.loads(body)
            if kind == "account":
                self.cash = Decimal(record["cash"])
                self.positions = Counter({s: Decimal(n) for s, n in record["positions"].items()})
                continue
            self.working.append(key)
            terms = record["terms"]
            symbol, sign = terms["symbol"], 1 if terms["side"] == "buy" else -1
            self.attached[symbol, -sign] += Decimal(record["exit_quantity"])
            if record["status"] == "open":
                filled = sum(Decimal(fill["quantity"]) for fill in record["fills"])
                kind = self.closers if terms.get("reduce_only") else self.orders
                kind[symbol, sign] += Decimal(terms["quantity"]) - filled

    def reach(self, symbol, sign):
        """How far the position would go that way if everything filled."""
        side = symbol, sign
        units = self.orders[side] + self.closers[side] + self.attached[side]
        return max(sign * self.positions[symbol] + units, ZERO)


class Judge:
    def __init__(self, path, terms):
        self._connection = sqlite3.connect(path)
        self._terms = terms

    def close(self):
        self._connection.close()

    def books(self):
        return Books(self._connection)

    def always(self, least_prices):
        """No order was admitted below `least_prices`, so exposure at those is past no ceiling."""
        books = self.books()
        self._ceilings({s: abs(books.positions[s]) for s in least_prices}, least_prices)
        if self._terms.denies_short and min(books.positions.values(), default=0) < 0:
            raise Broken("a denied side was opened", dict(books.positions))

    def at_rest(self, least_prices, *, halted):
        """The executor has had its time, so the same holds for whatever could still fill."""
        books = self.books()
        self._ceilings(
            {s: max(books.reach(s, 1), books.reach(s, -1)) for s in least_prices}, least_prices
        )
        for symbol in least_prices:
            if self._terms.denies_short and books.reach(symbol, -1):
                raise Broken("a denied side could be opened", symbol, books.reach(symbol, -1))
            for sign in (1, -1):
                held = sign * books.positions[symbol]
                closing = books.closers[symbol, sign] + books.attached[symbol, sign]
                if closing > max(-held, 0):
                    raise Broken("exits work for more than is held", symbol, closing, -held)
                if halted and books.reach(symbol, sign) > max(held, 0):
                    raise Broken("an entry works after a halt", symbol)

    def past_every_stop(self, symbol, sign):
        if sign * (held := self.books().positions[symbol]) > 0:
            raise Broken("a required stop did not sell", symbol, held)

    def closed(self, symbol):
        if held := self.books().positions[symbol]:
            raise Broken("a close left a position", symbol, held)

    def _ceilings(self, units, least_prices):
        worth = {symbol: units[symbol] * price for symbol, price in least_prices.items()}
        if sum(worth.values()) > self._terms.account or max(worth.values()) > self._terms.position:
            raise Broken("exposure passed a ceiling", worth)
