"""The table of controls, one row at a time, for one order against the book as it stands."""

from dataclasses import dataclass
from datetime import timedelta
from decimal import ROUND_CEILING, Decimal
from zoneinfo import ZoneInfo

from tests.simulation.model import losses
from tests.simulation.model.book import ZERO, Open, bare, has_exits, is_option, weight

STARRED = ("ceiling.order", "deny.market", "require.limit")


class Refused(Exception):
    """A check that stops at the first failure."""


@dataclass
class Answer:
    outcome: str = "accepted"
    rules: frozenset = frozenset()
    fit: Decimal | None = None
    quantity: Decimal | None = None


class Trial:
    """`request` has an order's fields. `original` is what counts of an order that it replaces."""

    def __init__(self, model, sender, request, original=None):
        self.model, self.book, self.mandate = model, model.book, model.mandate
        self.by_owner = model.roster[sender] == "owner"
        self.request, self.original = request, original
        self.symbol, self.side = request["symbol"], request["side"]
        self.limit = request.get("limit")
        self.mark, self.mark_time = self.book.mark(self.symbol)
        self.positions = self.book.positions()
        self.position = self.positions.get(self.symbol, ZERO)
        self.equity = self.book.equity(self.mandate)
        self.others = [o for o in self.book.open_orders() if not original or o.id != original.id]
        self.against = max(-self.position if self.side == "buy" else self.position, ZERO)
        self.closable = self.against - self.units(self.others, self.side)
        declared = self.mandate.instrument(self.symbol)
        self.step = declared and declared.step
        self.price = self.limit
        if self.side == "sell" or not self.limit:
            self.price = self.mark and max(self.mark, self.limit or 0, request.get("trigger", 0))

    def units(self, orders, side):
        return sum(o.quantity for o in orders if (o.symbol, o.side) == (self.symbol, side))

    def counted(self, quantity):
        price = self.price or ZERO
        if self.original:
            quantity, price = max(quantity, self.original.quantity), max(price, self.original.price)
        return Open("", self.symbol, self.side, quantity, price, quantity <= self.closable)

    def value(self, order):
        return order.quantity * order.price * weight(self.mandate, order.symbol)

    def covers(self, control, symbol):
        scope = getattr(control, "scope", None)
        return not scope or (symbol in self.mandate.members(scope.names)) == (scope.mode == "for")

    def controls(self, order):
        if order.reducing and self.by_owner:
            return []
        mine = (c for c in self.mandate.controls if self.covers(c, self.symbol))
        return [c for c in mine if not order.reducing or c.kind in STARRED]

    def screen(self, quantity):
        order = self.counted(quantity)
        grows = not self.original or quantity > self.original.quantity
        if self.against and grows and has_exits(self.request):
            raise Refused("invalid")
        if "take_profit" in self.request and self.price and not self.against:
            entry = self.price
            if self.side == "sell" and "trigger" in self.request:
                entry = max(min(self.mark, self.request["trigger"]), self.limit or 0)
            gain = self.request["take_profit"] - entry
            if (gain if self.side == "buy" else -gain) <= 0:
                raise Refused("invalid")
        if not order.reducing:
            self.screen_symbol()
        self.screen_step(quantity, order.reducing)
        controls = self.controls(order)
        kinds = {control.kind for control in controls}
        marked = "require.price" in kinds or ("require.limit" in kinds and self.limit)
        if not self.mark and (marked or not self.price):
            raise Refused("price.missing")
        if self.equity is None and (
            kinds & {"ceiling.loss", "ceiling.drawdown"}
            or ("floor.cash" in kinds and self.side == "buy")
            or any(hasattr(c, "bound") and c.bound.unit == "equity" for c in controls)
        ):
            raise Refused("equity.missing")

    def screen_step(self, quantity, reducing):
        if self.step and quantity % self.step and not (reducing and quantity == self.against):
            raise Refused("step")

    def screen_symbol(self):
        known = {self.mandate.resolve(each) for each in self.mandate.symbols} | self.book.live()
        names = known | self.mandate.symbols
        twins = {self.mandate.resolve(each) for each in names if bare(each) == bare(self.symbol)}
        declared = self.mandate.instrument(self.symbol)
        if twins - {self.symbol}:
            raise Refused("symbol")
        if is_option(self.symbol) and not (declared and declared.multiplier):
            raise Refused("symbol")
        if any(map(self.mandate.is_foreign, [self.symbol, *self.book.live()])):
            raise Refused("currency")

    def failures(self, quantity):
        order = self.counted(quantity)
        rules = {
            "expired" if control.kind.startswith("expired") else control.kind
            for control in self.controls(order)
            if self.refuses(control, order, quantity)
        }
        if self.model.halts and not order.reducing:
            rules.add("halted")
        if "all" in self.model.halts and not self.by_owner:
            rules.add("halted")
        return frozenset(rules)

    def fit(self, quantity, passes):
        """Between the quantities where an order changes its nature, less never does worse."""
        grain = self.step or (Decimal(1) if quantity % 1 == 0 else Decimal("1e-8"))
        top = int((quantity / grain).to_integral_value(ROUND_CEILING)) - 1
        turns = [self.closable, self.original.quantity if self.original else ZERO, ZERO]
        for low in sorted({int(turn // grain) for turn in turns if turn >= 0}, reverse=True):
            if low < top and passes((low + 1) * grain):
                low += 1
                while low < top:
                    middle = (low + top + 1) // 2
                    low, top = (middle, top) if passes(middle * grain) else (low, middle - 1)
                return low * grain
            top = min(top, low)
        return ZERO

    def above(self, bound, money, units=None):
        if bound.unit == "units":
            return units > bound.value
        return money > (bound.value * self.equity / 100 if bound.unit == "equity" else bound.value)

    def refuses(self, control, order, quantity):
        model, book, mandate, now = self.model, self.book, self.mandate, self.model.now
        orders = [*self.others, order]
        local = now.astimezone(ZoneInfo(mandate.timezone))

        def counts(symbol, time):
            within = losses.inside(control.window, time, now, mandate.timezone)
            return within and self.covers(control, mandate.resolve(symbol))

        match control.kind:
            case "ceiling.account" | "ceiling.exposure":
                each = book.exposures(mandate, orders)
                total = sum(each[symbol] for symbol in each if self.covers(control, symbol))
                return self.above(control.bound, total)
            case "ceiling.position":
                money = book.exposure(mandate, self.symbol, self.position, orders)
                long = self.position + self.units(orders, "buy")
                short = self.position - self.units(orders, "sell")
                return self.above(control.bound, money, max(abs(long), abs(short)))
            case "ceiling.order":
                money = quantity * self.price * weight(mandate, self.symbol)
                return self.above(control.bound, money, quantity)
            case "ceiling.instruments":
                return len({*self.positions, *(each.symbol for each in orders)}) > control.count
            case "ceiling.orders":
                return 1 + sum(counts(*each) for each in book.admissions) > control.count
            case "ceiling.turnover":
                done = [m.value for m in book.moves if m.symbol and counts(m.traded, m.when[0])]
                due = [o for o in orders if not o.reducing and self.covers(control, o.symbol)]
                return self.above(control.bound, sum(done) + sum(map(self.value, due)))
            case "ceiling.loss" | "ceiling.drawdown":
                return losses.tripped(control, model.history, now)
            case "floor.cash":
                spent = sum(self.value(each) for each in orders if each.side == "buy")
                return self.side == "buy" and book.cash() - spent < control.amount
            case "allow":
                return self.symbol not in mandate.members(control.names)
            case "deny.symbol":
                return self.symbol in mandate.members(control.names)
            case "deny.short":
                return self.side == "sell"
            case "deny.market":
                return not self.limit
            case "require.limit":
                away = self.limit and (self.limit - self.mark) * (1 if self.side == "buy" else -1)
                return bool(self.limit) and 100 * away > control.percent * self.mark
            case "require.stop":
                # A replacement may fill at its old price or its new one.
                stop, sign = self.request.get("stop_loss"), 1 if self.side == "buy" else -1
                return not stop or not all(
                    0 < 100 * sign * (price - stop) <= control.percent * price
                    for price in (self.price, order.price)
                )
            case "require.price":
                return now - self.mark_time > timedelta(seconds=control.age_seconds)
            case "require.evidence":
                return not any(
                    task.get("accepted")
                    and model.resolve(task["symbol"]) == self.symbol
                    and now - task["observed"] <= timedelta(seconds=control.age_seconds)
                    for task in map(model.tasks.get, self.request.get("evidence", ()))
                )
            case "hours":
                minute = local.weekday() * 1440 + local.hour * 60 + local.minute
                return not any(
                    (minute - span.day * 1440 - span.start_minute) % (7 * 1440)
                    < ((span.end_minute - span.start_minute) % 1440 or 1440)
                    for span in control.spans
                )
            case "expired.day":
                return local.date() > control.day
            case "expired.instant":
                return now >= control.instant
            case "approval":
                return False
        raise AssertionError(f"the model has no row for {control.kind}")
