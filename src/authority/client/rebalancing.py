"""Carries a plan out: the sales, a wait for their fills, and then the rest."""

from __future__ import annotations

import time
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass
from decimal import Decimal, localcontext

from authority.client.calls import Numeric
from authority.client.trading import TradingCalls
from authority.core import reads
from authority.core.format.commands import Order
from authority.core.reads.decision import Decision
from authority.errors import InputError
from mandate.numbers import ARITHMETIC

Weights = Mapping[str, Numeric]

_DUST = Decimal(10)
_PRICE_SECONDS = 5
_PRICE_PAUSE_SECONDS = 0.25
_WANTS_A_PRICE = frozenset({"price.missing", "require.price"})


@dataclass(frozen=True, slots=True)
class Rebalance:
    """How far a rebalance got. It is truthy once every order is accepted, filled or not.

    `decisions` are the answers to what this call sent, and `remaining` the orders that are not
    placed. `stopped` is the id of the order at which it stopped, and `reason` says why.
    """

    plan: reads.outcomes.Plan
    decisions: tuple[Decision, ...] = ()
    remaining: tuple[Order, ...] = ()
    stopped: str | None = None
    reason: str = ""

    def __bool__(self) -> bool:
        return not self.reason

    def __str__(self) -> str:
        return f"stopped: {self.reason}" if self.reason else "done"


class PlanCalls(TradingCalls):
    def plan(self, weights: Weights) -> reads.outcomes.Plan:
        """The orders that bring each symbol to its share of equity, and all others to zero.

        It sends nothing. A negative weight is a short position.
        """
        return self._read(reads.queries.ReadPlan, weights=weights)

    def rebalance(self, plan: reads.outcomes.Plan | Weights, *, wait: float = 30) -> Rebalance:
        """Send a plan's sales, `wait` this many seconds for them to fill, and send the rest.

        It sends nothing unless the whole plan would pass. Calling it again goes on from where it
        stopped, and never trades the same units twice.
        """
        return carry_out(self, plan, self._patience(wait), self.submit)


def carry_out(
    account: PlanCalls,
    given: reads.outcomes.Plan | Weights,
    wait: float,
    submit: Callable[[Order], Decision],
) -> Rebalance:
    deadline = time.monotonic() + wait
    plan = given if isinstance(given, reads.outcomes.Plan) else _priced_plan(account, given, wait)
    # A plan that has not been begun must still pass as a whole.
    is_old = plan is given and plan and plan.orders and not _is_sent(account, plan.orders[0])
    if not (present := _priced_plan(account, plan.weights, wait) if is_old else plan):
        stopped = next((x.id for x in present.decisions if not x), None)
        return Rebalance(plan, (), plan.orders, stopped, f"Nothing was sent. {present.reason}")

    sales, rest = plan.orders[: plan.sales], plan.orders[plan.sales :]
    sent: list[Decision] = []
    for number, order in enumerate(sales):
        sent.append(submit(order))
        if not _stands(sent[-1]):
            left = plan.orders[number:]
            return Rebalance(plan, tuple(sent), left, order.id, _why(order, sent[-1]))
    awaited = [*plan.awaits, *(order.id or "" for order in sales)]
    if rest:
        if unfilled := _first_unfilled(account, awaited, deadline):
            return Rebalance(plan, tuple(sent), rest, *unfilled)
        _await_spent_exits(account, deadline)
        if awaited and plan is not given:
            # Fees and slippage have changed what there is to share out.
            again = account.plan(plan.weights)
            rest = again.orders[again.sales :] if again.orders or again else rest
    # One refusal is no reason to leave the other instruments' money in cash.
    answers = [(order, submit(order)) for order in rest]
    sent += [decision for _, decision in answers]
    failed = [(order, decision) for order, decision in answers if not _stands(decision)]
    if not failed:
        return Rebalance(plan, tuple(sent))
    left = tuple(order for order, _ in failed)
    return Rebalance(plan, tuple(sent), left, left[0].id, _why(*failed[0]))


def await_prices(account: TradingCalls, orders: Iterable[Order], wait: float) -> None:
    """An executor fetches the price of a new symbol once a logged refusal has asked for it."""

    def lacks_one(order: Order, record: bool = False) -> bool:
        rules = account.check(order, record=record).rules
        return not _WANTS_A_PRICE.isdisjoint(rules)

    deadline = time.monotonic() + min(wait, _PRICE_SECONDS)
    unpriced = [order for order in orders if lacks_one(order) and lacks_one(order, record=True)]
    while unpriced and time.monotonic() < deadline:
        time.sleep(_PRICE_PAUSE_SECONDS)
        unpriced = list(filter(lacks_one, unpriced))


def _priced_plan(account: PlanCalls, weights: Weights, wait: float) -> reads.outcomes.Plan:
    plan = account.plan(weights)
    if plan:
        return plan
    probes = [Order(side="buy", quantity=Decimal(1), symbol=symbol) for symbol in plan.unpriced]
    await_prices(account, [*probes, *plan.orders], wait)
    return account.plan(weights)


def _stands(decision: Decision) -> bool:
    """On a retry the first answer is old: an owner or the venue may have spoken since."""
    return decision.status in ("open", "filled") if decision.status else bool(decision)


def _is_sent(account: TradingCalls, order: Order) -> bool:
    try:
        account.order(order.id or "")
    except InputError:
        return False
    return True


def _first_unfilled(
    account: TradingCalls, names: Sequence[str], deadline: float
) -> tuple[str, str] | None:
    """The id of an order that has ended unfilled or is still open at the deadline, and why."""
    status = account.status()
    seen = status.entry
    while True:
        unfilled = [view for view in map(account.order, names) if not _is_done(view, status)]
        if not unfilled:
            return None
        names = [view.id for view in unfilled]
        ended = [view for view in unfilled if view.status not in ("open", "held")]
        left = deadline - time.monotonic()
        if ended or left <= 0:
            view = (ended or unfilled)[0]
            what = f"{view.side} {view.quantity:f} {view.symbol} ({view.id})"
            fate = f"is {view.status} with {view.filled:f} filled"
            fix = "Plan again." if ended else "Call rebalance again to go on."
            return view.id, " ".join(filter(None, (f"{what} {fate}.", view.reason, fix)))
        seen = max([seen, *(event.entry for event in account.events(seen, left))])


def _is_done(sale: reads.outcomes.OrderView, status: reads.views.Status) -> bool:
    """A venue cuts a sale down to its step, and rejects what is below its least size. To stop at
    such a remainder would leave the account in cash, however often it tried again.
    """
    if sale.status in ("open", "held", "filled"):
        return sale.status == "filled"
    position = next((x for x in status.positions if x.symbol == sale.symbol), None)
    if position is None or sale.quantity is None or status.equity is None:
        return False
    with localcontext(ARITHMETIC):
        left = (sale.quantity - sale.filled) * position.value / position.quantity
        return left <= max(status.equity / 1000, min(status.equity / 100, _DUST))


def _await_spent_exits(account: TradingCalls, deadline: float) -> None:
    """The exit of a position that is sold counts as exposure until the venue has cancelled it."""
    while (left := deadline - time.monotonic()) > 0:
        status = account.status()
        if not any(x.is_exit and x.cancel_requested and not x.armed for x in status.orders):
            return
        account.events(status.entry, left)


def _why(order: Order, decision: Decision) -> str:
    if decision.rules == ["duplicate"]:
        return f"Another rebalance has traded {order.symbol} since this plan. Plan again."
    if decision.status not in (None, "held"):
        what = f"{order.side} {order.quantity:f} {order.symbol} ({order.id}) is {decision.status}."
        return " ".join(filter(None, (what, decision.reason, "Plan again.")))
    return reads.planning.obstacle(order, decision) + " Plan again." * decision.replayed
