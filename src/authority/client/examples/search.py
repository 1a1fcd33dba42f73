"""Looks for an order that one mandate stops and another lets through.

Nothing is claimed that the gate's own rules have not judged, under both mandates.
"""

from collections.abc import Iterator
from datetime import datetime, timedelta
from decimal import ROUND_DOWN, Decimal, localcontext
from itertools import islice, product

from authority.client.examples.situations import (
    PRICE,
    Situation,
    openings,
    situations,
    times,
    with_time,
)
from authority.core import decide
from authority.core.book.orders import CENT, ONE, ZERO
from authority.core.consequences import as_of, suppose
from authority.core.controls.terms import facts_used
from authority.core.format import events as e
from authority.core.format.commands import Order, Replace
from authority.core.format.editions import LATEST
from authority.core.format.entry import Moment
from authority.core.reads.words import terms
from authority.core.state import State
from authority.core.supposing import AGENT, blank_state
from authority.core.trading import orders
from authority.core.verdict import Refusal, Verdict
from mandate import controls as c
from mandate.compiled import Mandate
from mandate.diff import Change, Diff, diff_mandates
from mandate.numbers import ARITHMETIC, money, plain

_RANKS = {"refused": 0, "held": 1, "accepted": 2}
# The last is for a mandate that names all the others.
_USUAL = ("NVDA", "AAPL", "SPY", "XYZ")
_HUGE = Decimal(10**9)
_MOST_EXAMPLES = 20
_CALENDAR_RULES = frozenset({"hours", "closed", "require.flat", "expired"})


def loosenings(
    old: Mandate, new: Mandate, *, diff: Diff | None = None, edition: int = LATEST
) -> dict[Change, str]:
    """For each change that loosens, an example in words, where one is found."""
    changes = (diff or diff_mandates(old, new)).changes
    loosened = [change for change in changes if change.direction in ("looser", "mixed")]
    found = {}
    with localcontext(ARITHMETIC):
        search = _Search(old, new, edition)
        for change in loosened[:_MOST_EXAMPLES]:
            if example := search.example(change):
                found[change] = example
    return found


class _Search:
    def __init__(self, old: Mandate, new: Mandate, edition: int) -> None:
        # An invented account has done no research, so it is taken to have the evidence.
        self.new = _without_evidence(new)
        self.old = old if len(self.new.controls) == len(new.controls) else _without_evidence(old)
        self.edition = edition
        sums = [
            x.bound.value
            for x in (*old.uniform, *new.uniform)
            if isinstance(x, c.Limit) and x.bound.unit == "money"
        ]
        # With too much equity only the bounds in money bind, and with too little only the others.
        ample = Decimal(10) ** max(5, max(sums, default=ONE).adjusted() + 1)
        self._equities = list(dict.fromkeys((ample, ample / 10, ample / 100, ample / 1000)))
        self.equity = ample
        self._sizes = [x.amount for x in new.uniform if isinstance(x, c.RequireApproval)] + [
            x.bound.value * (PRICE if x.bound.unit == "units" else ONE)
            for x in new.uniform
            if isinstance(x, c.Limit) and (x.action == "hold" or x.title == "floor order")
        ]

    def example(self, change: Change) -> str | None:
        by_line = [{x.line: x for x in each.uniform} for each in (self.old, self.new)]
        old, new = by_line[0].get(change.old_line or -1), by_line[1].get(change.new_line or -1)
        if isinstance(old, c.Closed):
            # Each date of a line is a change of its own.
            days = tuple(day for day in old.days if str(day) in change.text)
            old = old.model_copy(update={"days": days or old.days})
        if isinstance(old, c.DenySymbols) or (old is None and change.old_line is not None):
            old = next((x for x in self.old.uniform if isinstance(x, c.DenySymbols)), None)
        if old is None:
            return None
        equities = self._equities if "equity" in old.reads() else self._equities[:1]
        for self.equity in dict.fromkeys((*openings(old), *equities)):
            if found := self._example(old, new):
                return found
        return None

    def _example(self, old: c.Uniform, new: c.Uniform | None) -> str | None:
        """An order that nothing else stops shows best what a change allows."""
        symbols, second_best = self._symbols(old), list[str]()
        for number, symbol in enumerate(symbols[:4]):
            first = [symbol, *symbols[:number], *symbols[number + 1 :]]
            if (when := self._time(old, symbol)) is None:
                continue
            for situation in situations(old, new, first, self.old, self.equity):
                for alone, words in self._try(old, with_time(situation, when[1]), first, when[0]):
                    if alone:
                        return words
                    second_best.append(words)
            if second_best:
                return second_best[0]
        return None

    def _symbols(self, control: c.Uniform) -> list[str]:
        """Those that the control is about and the new mandate allows come first."""
        old, new = self.old, self.new
        scope = getattr(control, "scope", None)
        names = getattr(scope or control, "names", ())
        inside = scope.mode == "for" if scope else isinstance(control, c.DenySymbols)
        listed = old.members(names)
        lists = [
            (x, new.members(x.names)) for x in new.uniform if isinstance(x, c.Allow | c.DenySymbols)
        ]

        def rank(symbol: str) -> tuple[bool, bool, bool, str]:
            barred = any((symbol in members) != isinstance(x, c.Allow) for x, members in lists)
            return (symbol in listed) != inside, barred, symbol not in _USUAL, symbol

        known = {old.resolve(symbol) for symbol in (*old.symbols, *new.symbols, *_USUAL)}
        return sorted(known, key=lambda s: (*rank(s)[:3], s != _USUAL[0], s))[:320]

    def _time(self, control: c.Uniform, symbol: str) -> tuple[datetime, str] | None:
        """When the new mandate is open, and the old is too unless this control shuts it."""
        order = Order(side="buy", quantity=self._step(symbol), symbol=symbol, limit=PRICE)
        candidates = list(times(control, self.old))
        start = min(time for time, _ in candidates)
        states = [self._state(m, Situation(), [symbol], start) for m in (self.old, self.new)]
        for time, words in candidates:
            before, after = (
                {
                    v.line
                    for v in decide.check(s, AGENT, order, time).violations
                    if v.rule in _CALENDAR_RULES
                }
                for s in states
            )
            if not after and (control.line in before if words else not before):
                return time, words
        return None

    def _try(
        self, control: c.Uniform, situation: Situation, symbols: list[str], now: datetime
    ) -> Iterator[tuple[bool, str]]:
        """Each example, and whether this control alone stops its order."""
        old, new = (self._state(m, situation, symbols, now) for m in (self.old, self.new))
        if situation.replacements is not None:
            before, after = (_one_more_replacement(state, now) for state in (old, new))
            if _RANKS[after.outcome] > _RANKS[before.outcome] and _blames(before, control):
                answers = f"{before.outcome} now, {after.outcome} after"
                yield True, f"replace an order in {symbols[0]}, {situation.words}: {answers}"
            return
        for order in self._orders(new, symbols[0], situation.mark, now):
            before, after = (decide.check(state, AGENT, order, now) for state in (old, new))
            if _RANKS[after.outcome] > _RANKS[before.outcome] and _blames(before, control):
                assert order.quantity is not None
                price, currency = order.limit or situation.mark, self.new.currency
                value = order.quantity * price * self.new.multiplier(order.symbol)
                bare = order.model_copy(update={"limit": None})
                head, _, exits = terms(bare).partition(order.symbol)
                at = money(price, currency) if order.limit else "the market"
                parts = (f"{head}{order.symbol} at {at} ({money(value, currency)})", exits.strip())
                start = f"starting from {money(self.equity, currency)}" * _turns_on_equity(control)
                said = ", ".join(filter(None, (*parts, start, situation.words)))
                alone = len(before.violations) == 1
                yield alone, f"{said}: {before.outcome} now, {after.outcome} after"

    def _orders(self, new: State, symbol: str, mark: Decimal, now: datetime) -> Iterator[Order]:
        """The largest round order that the new mandate takes, and smaller ones, on many terms."""
        lines = new.enforced.lines
        far = (lines.required_stop.percent if lines.required_stop else Decimal(10)) * CENT
        reach = (Decimal(10) if lines.collar_percent is None else lines.collar_percent) * CENT
        times_risk = max(
            (x.times for x in self.new.uniform if isinstance(x, c.RequireReward)), default=None
        )
        step = self._step(symbol)
        for side, away, gap in product(("buy", "sell"), (ZERO, None, reach), (None, far, CENT)):
            sign = 1 if side == "buy" else -1
            price = mark * (ONE + sign * (away or ZERO))
            fields: dict[str, object] = {"side": side, "symbol": symbol}
            fields["limit"] = None if away is None else price
            if gap:
                fields["stop_loss"] = price * (ONE - sign * gap)
                fields["take_profit"] = times_risk and price * (ONE + sign * gap * times_risk)
            try:
                huge = Order.model_validate(fields | {"quantity": _HUGE * step})
            except ValueError:
                continue
            fit = decide.check(new, AGENT, huge, now).fit or ZERO
            # What is held has no fit, and nor has what is too small.
            bounds = (value / price for value in self._sizes)
            smaller = (_round(fit / part, 1) // step * step for part in (2, 10))
            sizes = (_round(fit, 2), _round(fit, 3), fit, *bounds, *smaller, step)
            for quantity in dict.fromkeys(sizes):
                if quantity > ZERO:
                    yield huge.model_copy(update={"quantity": Decimal(plain(round(quantity, 8)))})

    def _step(self, symbol: str) -> Decimal:
        declared = self.new.instrument(symbol)
        return declared.step if declared and declared.step else ONE

    def _state(
        self, mandate: Mandate, situation: Situation, symbols: list[str], now: datetime
    ) -> State:
        start = now - max(situation.later, situation.stale)
        state = blank_state(mandate, start, self.edition)

        def happen(time: datetime, *events: e.Event) -> None:
            state.exactly(suppose, state, Moment(state.position + 1, time), events, real=True)

        names = [mandate.resolve(s) for s in (symbols[0], *(x.symbol for x in situation.trades))]
        happen(start, e.Stated(cash=self.equity, positions={}, time=start))
        for number, trade in enumerate(situation.trades):
            common = {"symbol": names[number + 1], "side": trade.side, "quantity": trade.quantity}
            terms = {"sender": AGENT.name, "multiplier": ONE, "currency": "", "version": 1}
            reducing = trade.side == "sell" and number > 0 and trade.filled_at is not None
            order = {"order": str(number), "price": PRICE, "reducing": reducing}
            stop = {"trigger": trade.filled_at} if reducing else {}
            happen(start, e.Admitted.model_validate(common | terms | order | stop))
            if trade.filled_at:
                fill = {"fill": str(number), "digest": "", "order": str(number), "fee": ZERO}
                happen(
                    start,
                    e.Filled.model_validate(
                        common | fill | {"price": trade.filled_at, "time": start}
                    ),
                )
        for _ in range(situation.replacements or 0):
            change = {"quantity": situation.trades[0].quantity, "price": PRICE, "counted": True}
            fields = {"order": "0", "sender": AGENT.name, "reducing": False, "version": 1}
            asked = e.ReplacementAdmitted.model_validate(change | fields)
            happen(start, asked, e.ReplacementSettled(order="0", rejected=False))
        seen = now - situation.stale
        facts = dict.fromkeys(names, self._facts())
        marks = dict.fromkeys(names, PRICE) | {names[0]: situation.mark}
        happen(seen, e.FactsReported(facts=facts, time=seen), e.Marked(prices=marks, time=seen))
        happen(now + timedelta(0))
        return state

    def _facts(self) -> dict[str, str]:
        """Facts that put an instrument just inside the new mandate's groups."""
        facts = dict.fromkeys(facts_used(self.old) | facts_used(self.new), "0.02")
        allowed = [name for x in self.new.uniform if isinstance(x, c.Allow) for name in x.names]
        for test in (test for tests in islice(self.new.tests(tuple(allowed)), 1) for test in tests):
            if test.value is not None:
                nudge = (abs(test.value) or ONE) * CENT
                facts[test.fact] = plain(
                    test.value + (nudge if test.comparison == "above" else -nudge)
                )
            elif test.comparison == "is":
                facts[test.fact] = test.words[0]
        return facts


def _without_evidence(mandate: Mandate) -> Mandate:
    fields = {name: getattr(mandate, name) for name in Mandate.model_fields}
    fields["controls"] = tuple(x for x in mandate.controls if not isinstance(x, c.RequireEvidence))
    return Mandate.model_construct(**fields)


def _one_more_replacement(state: State, now: datetime) -> Verdict:
    body = Replace(order="0", quantity=2 * state.book.orders["0"].reserved)
    try:
        return orders.replace(as_of(state, now), AGENT, body, now)
    except Refusal as refusal:
        return Verdict("refused", (refusal.violation,))


def _turns_on_equity(control: c.Uniform) -> bool:
    if not isinstance(control, c.Limit):
        return False
    return any(
        part.measure in ("equity", "cash")
        or part.bound.unit == "equity"
        or (part.bound.unit == "percent" and part.window != "position")
        for part in (control, control.when)
        if part
    ) or bool(control.up_to or (control.above and control.above.unit == "equity"))


def _blames(verdict: Verdict, control: c.Uniform) -> bool:
    denies = isinstance(control, c.DenySymbols)
    return any(
        x.line == control.line or (denies and x.rule == "deny.symbol") for x in verdict.violations
    )


def _round(quantity: Decimal, digits: int) -> Decimal:
    if not quantity:
        return quantity
    return quantity.quantize(ONE.scaleb(quantity.adjusted() - digits + 1), ROUND_DOWN)
