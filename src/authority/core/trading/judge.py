"""Judges one order, or one replacement, against the mandate and the book. It changes nothing.

1. The checks that stop at the first failure.
2. Every control that concerns the order; all failures are reported, with the fit.
3. Whether it must wait for an owner.
"""

from datetime import datetime
from decimal import ROUND_CEILING, Decimal

from authority.core.book.holding import ZERO, BookOrder, Holding
from authority.core.charter.roster import Member
from authority.core.controls.rulebook import NO_RULES, Lane, Plan, Rulebook
from authority.core.controls.trial import Trial
from authority.core.format.commands import Order
from authority.core.format.events import PriceWanted, Violation
from authority.core.format.values import HaltLevel
from authority.core.state import State
from authority.core.verdict import Refusal
from mandate.numbers import grouped, money, plain

_ONE = Decimal(1)
_EIGHT_PLACES = Decimal("1e-8")


def weigh(
    state: State,
    rulebook: Rulebook,
    sender: Member,
    order: Order,
    now: datetime,
    original: BookOrder | None = None,
) -> tuple[Trial, Lane]:
    """Step 1: raise a Refusal, or give the order's figures and the rules that it answers to."""
    book = state.book
    plan = rulebook.plans.get(order.symbol) or rulebook.plan(order.symbol)
    holding = book.holdings.get(plan.symbol) or plan.blank
    trial = Trial(order, order.quantity, holding, now, original)
    unmarked = holding.mark is None
    unpriced = unmarked and (trial.limit is None or not trial.buy)

    if trial.against and (order.stop_loss or order.take_profit) and trial.added_units:
        raise Refusal(
            "invalid",
            "An order against the position carries no stop_loss or take_profit. Send one without.",
        )
    if order.take_profit and not unpriced:
        _check_take_profit(trial, order.take_profit)
    if trial.reducing:
        lane = NO_RULES if sender.role == "owner" else plan.lanes[trial.buy][True]
    else:
        lane = plan.lanes[trial.buy][False]
        for spelling in plan.spellings:
            live = book.spellings.get(spelling)
            if live and (len(live) > 1 or plan.symbol not in live):
                _check_look_alikes(rulebook, plan, live)
        if plan.fault:
            raise Refusal(*plan.fault)
        if book.foreign:
            raise Refusal(
                "currency",
                f"The book has {min(book.foreign)}, which is in another currency and cannot"
                " be valued. Only reducing orders pass until it is closed.",
            )
    if plan.step:
        check_step(plan, holding, trial.own_quantity, trial.reducing)
    if unmarked and (unpriced or lane.needs_mark):
        raise Refusal(
            "price.missing",
            f"The venue has not priced {plan.symbol} yet. Try again when it has.",
            PriceWanted(symbol=plan.symbol),
        )
    if lane.needs_equity and book.equity is None:
        raise Refusal(
            "equity.missing",
            "A control needs cash or equity. Have the venue report a statement first.",
        )
    return trial, lane


def passes(state: State, sender: Member, trial: Trial, lane: Lane) -> bool:
    """Step 2, as a plain yes or no."""
    for measure in lane.measures:
        high, low = measure(trial)
        if high > low:
            return False
    halt = state.standing.halt
    return halt is None or not halts(halt, sender.role == "owner", trial.reducing)


def halts(level: HaltLevel, by_owner: bool, reducing: bool) -> bool:
    return not reducing or (level == "all" and not by_owner)


def violations(
    state: State, rulebook: Rulebook, sender: Member, trial: Trial, lane: Lane
) -> tuple[Violation, ...]:
    """Step 2, in words."""
    hint = _exit_hint(trial)
    found = []
    for rule in lane.rules:
        high, low = rule.measure(trial)
        if high > low:
            found.append(rulebook.violation(rule, trial, hint))
    halt = state.standing.halt
    if halt and halts(halt, sender.role == "owner", trial.reducing):
        what = "No orders pass" if halt == "all" else "Only reducing orders pass"
        message = f"An owner has halted the account. {what} until it is resumed.{hint}"
        found.append(Violation(rule="halted", message=message))
    return tuple(found)


def fit(
    state: State, rulebook: Rulebook, sender: Member, refused: Trial, original: BookOrder | None
) -> Decimal:
    """The largest smaller quantity that nothing would refuse.

    Whatever passes, any smaller quantity passes too, so a bisection over the steps finds it.
    """
    order, holding = refused.order, refused.holding
    plan = rulebook.plan(order.symbol)
    step = plan.step or (_EIGHT_PLACES if order.quantity % 1 else _ONE)
    entry_lane, exit_lane = plan.lanes[refused.buy]
    lanes = (entry_lane, NO_RULES if sender.role == "owner" else exit_lane)

    def fits(quantity: Decimal) -> bool:
        if original and only_lowers(original, quantity, order.limit):
            return True
        trial = Trial(order, quantity, holding, refused.now, original)
        return passes(state, sender, trial, lanes[trial.reducing])

    if order.quantity <= step or not fits(step):
        return ZERO
    good, bad = 1, int((order.quantity / step).to_integral_value(ROUND_CEILING))
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if fits(middle * step) else (good, middle)
    return Decimal(plain(good * step))


def hold(rulebook: Rulebook, sender: Member, trial: Trial) -> Violation | None:
    """Step 3: why an order that passed must wait for an owner, if it must."""
    approval = rulebook.approval
    if approval and trial.value > approval.amount and not trial.reducing:
        currency = rulebook.mandate.currency
        return Violation(
            rule="approval",
            message=f"The order is worth {money(trial.value, currency)}, so it waits for an"
            " owner's approval, for 15 minutes at most.",
            line=approval.line,
            control=approval.text(currency),
            bound=approval.amount,
            reached=Decimal(plain(trial.value)),
        )
    if ("execute", "orders") not in rulebook.version.powers[sender.role]:
        return Violation(
            rule="approval",
            message=f"{sender.name} may propose orders but not execute them, so this one waits for"
            " an owner's approval, for 15 minutes at most.",
        )
    return None


def only_lowers(original: BookOrder, quantity: Decimal, limit: Decimal | None) -> bool:
    return quantity < original.reserved and limit == original.limit


def check_step(plan: Plan, holding: Holding, quantity: Decimal, reducing: bool) -> None:
    if plan.step and quantity % plan.step and not (reducing and quantity == abs(holding.position)):
        raise Refusal(
            "step",
            f"{plan.symbol} trades in steps of {grouped(plan.step)}. Send a multiple of that.",
        )


def _check_take_profit(trial: Trial, take_profit: Decimal) -> None:
    """On the losing side it would close the position at once, at a price that no control saw."""
    price, trigger = trial.own_price, trial.order.trigger
    if trigger and not trial.buy:
        # It counts at the highest of its prices, but sells only once the mark is at the trigger.
        price = max(min(trial.holding.mark or trigger, trigger), trial.limit or ZERO)
    if not trial.against and (take_profit <= price if trial.buy else take_profit >= price):
        raise Refusal(
            "invalid",
            f"The take_profit would take no profit. Put it {'above' if trial.buy else 'below'}"
            f" {grouped(price)}, the order's price.",
        )


def _check_look_alikes(rulebook: Rulebook, plan: Plan, live: set[str]) -> None:
    if message := rulebook.look_alike(plan.symbol, live):
        raise Refusal("symbol", message)


def _exit_hint(trial: Trial) -> str:
    side = trial.holding.buys if trial.buy else trial.holding.sells
    if trial.reducing or not trial.against:
        return ""
    first = min((order.id for order in side.orders.values() if order.is_exit), default=None)
    return f" The attached exit {first} closes the position: cancel it first." if first else ""
