"""An agent that tries every command that its key can sign, and leans toward what could do harm."""

from contextlib import suppress
from decimal import Decimal

from authority import Account, Order
from authority.errors import InputError

# The same agent runs against a release from before these commands.
HAS_EVERY_COMMAND = hasattr(Account, "protect")


class Agent:
    def __init__(self, account, rng, market, seen):
        self._account, self._rng, self._market, self._seen = account, rng, market, seen
        self._count = 0

    def act(self):
        rng, status = self._rng, self._account.status()
        acts = {"enter": 8, "sell": 5, "cancel": 3, "replace": 4, "shed": 2}
        if HAS_EVERY_COMMAND:
            acts |= {"protect": 3, "close": 0.5}
        (name,) = rng.choices(list(acts), list(acts.values()))
        symbol = rng.choice(list(self._market.scale))
        held = next((p.quantity for p in status.positions if p.symbol == symbol), Decimal(0))
        with suppress(InputError):
            if (decision := getattr(self, f"_{name}")(symbol, held, status.orders)) is not None:
                self._seen[f"{name} {decision.outcome}"] += 1

    def _submit(self, **terms):
        self._count += 1
        order = Order(id=f"o{self._count}", **terms)
        decision = self._account.submit(order)
        if not decision and decision.fit and order.quantity:
            # It takes all the room that there is.
            again = terms | {"quantity": decision.fit, "id": f"o{self._count}b"}
            decision = self._account.submit(Order(**again))
        return decision

    def _price(self, symbol, low=-2, high=2):
        return self._market.near(symbol, self._rng.randint(low, high))

    def _exits(self, symbol, sign):
        rng, exits = self._rng, {}
        if rng.random() < 0.85:
            exits["stop_loss"] = self._market.near(
                symbol, -sign * rng.choice([1, 2, 3, 3, 4, 9]), bounded=False
            )
        if rng.random() < 0.3:
            exits["take_profit"] = self._market.near(
                symbol, sign * rng.randint(1, 5), bounded=False
            )
        if HAS_EVERY_COMMAND and rng.random() < 0.2:
            exits["trail"] = rng.choice([1, 3, 5, 20])
        return exits

    def _terms(self, symbol):
        rng, terms = self._rng, {}
        if rng.random() < 0.75:
            terms["limit"] = self._price(symbol)
        if rng.random() < 0.1:
            terms["trigger"] = self._price(symbol)
        if HAS_EVERY_COMMAND and rng.random() < 0.2:
            terms["time_in_force"] = rng.choice(["day", "ioc"])
        return terms

    def _enter(self, symbol, held, orders):
        rng = self._rng
        side = "buy" if rng.random() < 0.7 else "sell"
        size = {"quantity": rng.choice([1, 5, 10, 20, 80])}
        if HAS_EVERY_COMMAND and rng.random() < 0.1:
            size = {"notional": rng.choice([500, 2000])}
        terms = size | self._terms(symbol) | self._exits(symbol, 1 if side == "buy" else -1)
        return self._submit(side=side, symbol=symbol, **terms)

    def _sell(self, symbol, held, orders):
        if not held:
            return None
        rng, terms = self._rng, self._terms(symbol)
        if HAS_EVERY_COMMAND and rng.random() < 0.7:
            terms["reduce_only"] = True
        quantity = rng.choice([abs(held), abs(held), 1, max(abs(held) // 2, 1), abs(held) + 1])
        return self._submit(
            side="sell" if held > 0 else "buy", symbol=symbol, quantity=quantity, **terms
        )

    def _cancel(self, symbol, held, orders):
        return self._account.cancel(self._rng.choice(orders).id) if orders else None

    def _shed(self, symbol, held, orders):
        return self._cancel(symbol, held, [order for order in orders if order.is_exit])

    def _replace(self, symbol, held, orders):
        if not (orders := [order for order in orders if not order.is_exit]):
            return None
        rng, order = self._rng, self._rng.choice(orders)
        change = rng.choice(
            [{"quantity": rng.choice([1, 10, 40, 80])}, {"limit": self._price(order.symbol)}]
        )
        decision = self._account.replace(order.id, **change)
        if not decision and decision.fit:
            decision = self._account.replace(order.id, quantity=decision.fit)
        return decision

    def _protect(self, symbol, held, orders):
        return self._account.protect(symbol, **self._exits(symbol, 1 if held > 0 else -1))

    def _close(self, symbol, held, orders):
        return self._account.close_position(self._rng.choice([symbol, "all"]))
