"""One order, or one replacement, against every line."""

from dataclasses import replace
from decimal import ROUND_CEILING, Decimal

from tests.simulation.model.book import ZERO
from tests.simulation.model.controls import Answer, Refused
from tests.simulation.second import amounts, scopes, terms, watch

BINDS_EXITS = (
    *("ceiling.order", "floor.order", "floor.position", "floor.exposure"),
    *("deny.market", "require.limit"),
)


def priced(book, order):
    """The order with the price that it counts at, and the worst at which it can enter."""
    mark, limit, trigger = book.mark(order.symbol), order.limit, order.trigger
    highest = mark and max(mark, limit or 0, trigger or 0)
    if order.side == "buy":
        return replace(order, price=limit or highest, worst=limit or highest)
    return replace(order, price=highest, worst=limit or (mark and min(mark, trigger or mark)))


class Trial:
    """`asked` is the order as its sender wants it, and `former` the open one that it replaces."""

    def __init__(self, model, asked, former=None, first=None):
        self.first = first or asked
        self.model, self.book, self.former = model, model.book, former
        self.by_owner = model.roster[asked.sender] == "owner"
        self.others = [each for each in self.book.open() if each is not former]
        self.against = max(-asked.sign * self.book.position(asked.symbol), ZERO)
        taken = sum(
            each.most
            for each in self.others
            if (each.symbol, each.side) == (asked.symbol, asked.side)
            and not (asked.reduce_only and each.is_exit)
        )
        reducing = max(asked.left, (former or asked).left) <= self.against - taken
        self.asked = self.counted = replace(asked, reducing=reducing)
        if former:
            self.counted = replace(former, pending=self.asked, reducing=reducing)
        if asked.reduce_only and reducing:
            # It may not take the units that an entry order was counted as closing.
            before, after = (
                self.book.side(asked.symbol, asked.sign, orders)
                for orders in (self.book.open(), [*self.others, self.counted])
            )
            self.asked.reducing = self.counted.reducing = after <= before

    def answer(self, approved):
        self.screen()
        failed = self.failures(self.model.met)
        if rules := frozenset(rule for rule, holds in failed if not holds):
            return Answer("refused", rules, self.fit())
        if not approved and (failed or not self.model.may_execute(self.asked.sender)):
            return Answer("held", frozenset({"approval"}))
        return Answer()

    def lines(self, by_facts=False):
        """Those that concern the order, or `by_facts` those that would if the facts were others."""
        for line in self.model.lines:
            binds = watch.code(line) in BINDS_EXITS or getattr(line, "including_exits", False)
            if not (self.counted.is_entry or (binds and not self.by_owner)):
                continue
            if line.kind != "limit":
                if scopes.covers(self.model, line, self.asked.symbol):
                    yield line
            elif line.action != "warn" and amounts.concerns(self.model, line, self.asked, by_facts):
                is_floor = watch.code(line) in ("floor.position", "floor.exposure")
                if not (is_floor and self.by_owner and not self.counted.is_entry):
                    yield line

    def screen(self):
        asked, mark = self.asked, self.book.mark(self.asked.symbol)
        if asked.has_exits and self.against and (not self.former or asked.left > self.former.left):
            raise Refused("invalid")
        if asked.price and not self.against:
            likely = asked.price
            if asked.side == "sell" and asked.trigger:
                likely = max(min(mark, asked.trigger), asked.limit or 0)
            if asked.take_profit and asked.sign * (asked.take_profit - likely) <= 0:
                raise Refused("invalid")
            wrong = asked.stop_loss and asked.sign * (asked.worst - asked.stop_loss) <= 0
            if wrong and not self.model.says("require.stop"):
                raise Refused("invalid")
        if asked.reduce_only and not asked.reducing:
            raise Refused("reduce_only")
        self.screen_step()
        lines = list(self.lines())
        kinds = {line.kind for line in lines}
        marked = "require.price" in kinds or ("require.limit" in kinds and asked.limit)
        if not mark and (marked or not asked.price):
            raise Refused("price.missing")
        if self.book.equity() is None and any(map(watch.needs_equity, self.lines(by_facts=True))):
            raise Refused("equity.missing")

    def screen_step(self):
        step, asked = self.book.step(self.asked.symbol), self.asked
        if step and asked.left % step and not (asked.reducing and asked.left == self.against):
            raise Refused("step")

    def failures(self, met):
        """Each rule that fails, and whether it only holds the order."""
        model, failed = self.model, []
        for line in self.lines():
            if line.kind != "limit":
                # A fit is no way around a wait for repeating an order.
                order = self.first if getattr(line, "after", "") == "same order" else self.asked
                fails = terms.refuses(model, line, order, self.former)
            elif watch.is_watched(line):
                fails = watch.forbids(model, line, self.asked.symbol)
            else:
                orders = [*self.others, self.counted]
                fails = watch.holds(model, line) and amounts.crosses(
                    model, line, self.counted, orders, self.asked
                )
            met.append((line, "acts" if fails else "passes"))
            if fails:
                holds = line.kind == "approval" or getattr(line, "action", None) == "hold"
                failed.append((watch.code(line), holds))
        if (model.halts and self.counted.is_entry) or ("all" in model.halts and not self.by_owner):
            failed.append(("halted", False))
        closer = self.counted.is_entry and model.closes.get(self.asked.symbol)
        if closer and (closer in ("agent", "owner") or all(holds for _, holds in failed)):
            failed.append(("closing", False))
        return failed

    def only_lowers(self):
        former = self.former
        return former and self.asked.limit == former.limit and self.asked.left < former.left

    def fit(self):
        """Every smaller quantity is tried. None where that would take a hundred million tries."""
        step = self.book.step(self.asked.symbol)
        if not step and self.asked.left % 1:
            return None
        step = step or Decimal(1)
        for steps in reversed(range(1, int((self.asked.left / step).to_integral(ROUND_CEILING)))):
            less = Trial(
                self.model, replace(self.asked, left=steps * step), self.former, self.asked
            )
            if less.only_lowers() or all(holds for _, holds in less.failures([])):
                return steps * step
        return ZERO
