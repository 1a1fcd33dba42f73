"""Judges one order, or one replacement, against the mandate and the book. It changes nothing.

1. The checks that stop at the first failure.
2. Every control that concerns the order; all failures are reported, with the fit.
3. Whether it must wait for an owner.
"""

from collections.abc import Callable, Iterable
from datetime import datetime
from decimal import ROUND_CEILING, Decimal

from authority.core.book.holding import Holding
from authority.core.book.orders import ONE, ZERO, BookOrder
from authority.core.charter.matrix import EXECUTE
from authority.core.charter.roster import Member
from authority.core.controls.rule import Rule
from authority.core.controls.rulebook import NO_RULES, Lane, Rulebook, SymbolRules
from authority.core.controls.trial import Trial
from authority.core.format.commands import Order
from authority.core.format.events import PriceWanted, Violation
from authority.core.format.values import HaltLevel
from authority.core.state import State
from authority.core.verdict import Refusal
from mandate.numbers import grouped, money, plain
from mandate.times import duration_text

EIGHT_PLACES = Decimal("1e-8")


def in_units(state: State, rulebook: Rulebook, order: Order) -> Order:
    """An order in money, with the quantity that it comes to."""
    assert order.notional is not None
    plan = rulebook.plan(order.symbol)
    holding = state.book.holdings.get(plan.symbol) or plan.blank
    if not (holding.mark or (order.limit and order.side == "buy")):
        raise unpriced(plan.symbol)
    price = Trial(order, ZERO, holding, state.time).own_price
    step = plan.step or (EIGHT_PLACES if "/" in plan.symbol + holding.coin else ONE)
    lot = price * rulebook.mandate.multiplier(plan.symbol) * step
    if order.notional < lot:
        raise Refusal(
            "invalid",
            f"That buys nothing: the least quantity of {plan.symbol}, {grouped(step)}, costs"
            f" {money(lot, rulebook.mandate.currency)}. Send at least that.",
        )
    try:
        fields = {"quantity": plain(order.notional // lot * step), "notional": None}
        return Order.model_validate(dict(order) | fields)
    except ValueError:
        raise Refusal("invalid", "That comes to too many units. Send less.") from None


def unpriced(symbol: str) -> Refusal:
    message = f"The venue has not priced {symbol} yet. Try again when it has."
    return Refusal("price.missing", message, PriceWanted(symbol=symbol))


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
    trial = Trial(order, order.quantity or ZERO, holding, now, original)
    unmarked = holding.mark is None
    has_no_price = unmarked and (trial.limit is None or not trial.buy)

    if order.stop_loss or order.take_profit or order.trail:
        _check_exits(rulebook, trial, has_no_price)
    if trial.reducing:
        lane = NO_RULES if sender.role == "owner" else plan.lanes[trial.buy][True]
    else:
        if order.reduce_only:
            raise _not_reducing(trial)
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
    # A holding that was stated at 0 can be sold, but nothing can be valued at that.
    if not holding.mark and (has_no_price or lane.needs_mark if unmarked else not trial.reducing):
        raise unpriced(plan.symbol)
    if lane.needs_equity and book.equity is None:
        raise Refusal(
            "equity.missing",
            "A control needs cash or equity. Have the venue report a statement first.",
        )
    return trial, lane


def passes(state: State, sender: Member, trial: Trial, lane: Lane) -> bool:
    """Step 2, as a plain yes or no."""
    for reached, bound in lane.tests:
        if reached(trial) > bound:
            return False
    standing = state.standing
    if standing.closes and not trial.reducing and trial.holding.symbol in standing.closes:
        return False
    return standing.halt is None or not halts(standing.halt, sender.role == "owner", trial.reducing)


def halts(level: HaltLevel, by_owner: bool, reducing: bool) -> bool:
    return not reducing or (level == "all" and not by_owner)


def violations(
    state: State, rulebook: Rulebook, sender: Member, trial: Trial, lane: Lane
) -> tuple[Violation, ...]:
    """Step 2, in words."""
    hint = _exit_hint(trial)
    found = [
        rulebook.violation(rule, trial, hint)
        for rule, (reached, bound) in zip(lane.refusing, lane.tests, strict=True)
        if reached(trial) > bound
    ]
    halt, close = state.standing.halt, state.standing.closes.get(trial.holding.symbol)
    if halt and halts(halt, sender.role == "owner", trial.reducing):
        what = "No orders pass" if halt == "all" else "Only reducing orders pass"
        message = f"An owner has halted the account. {what} until it is resumed.{hint}"
        found.append(Violation(rule="halted", message=message))
    if close and not trial.reducing and not (found and close.by is None):
        found.append(being_closed(close.symbol).violation)
    return tuple(found)


def being_closed(symbol: str) -> Refusal:
    return Refusal("closing", f"{symbol} is being closed. Wait until the position is flat.")


def fit(state: State, rulebook: Rulebook, sender: Member, refused: Trial) -> Decimal:
    """The largest smaller quantity that nothing would refuse."""
    order, holding, original = refused.order, refused.holding, refused.original
    plan, asked = rulebook.plan(order.symbol), refused.own_quantity
    step = plan.step or (EIGHT_PLACES if asked % 1 else ONE)
    entry_lane, exit_lane = plan.lanes[refused.buy]
    lanes = (entry_lane, NO_RULES if sender.role == "owner" else exit_lane)

    def fits(quantity: Decimal, lanes: tuple[Lane, ...]) -> bool:
        if original and only_lowers(original, quantity, order.limit):
            return True
        trial = Trial(order, quantity, holding, refused.now, original)
        return passes(state, sender, trial, lanes[trial.reducing])

    if all(rule.monotone for rule in entry_lane.refusing):
        return largest(lambda quantity: fits(quantity, lanes), asked, step)
    monotone = tuple(Lane.of(rule for rule in lane.refusing if rule.monotone) for lane in lanes)
    found = largest(lambda quantity: fits(quantity, monotone), asked, step)
    return found if found and fits(found, lanes) else ZERO


def largest(fits: Callable[[Decimal], bool], above: Decimal, step: Decimal) -> Decimal:
    """The largest multiple of a step that fits and is below `above`, where all smaller ones fit."""
    if above <= step or not fits(step):
        return ZERO
    good, bad = 1, int((above / step).to_integral_value(ROUND_CEILING))
    while bad - good > 1:
        middle = (good + bad) // 2
        good, bad = (middle, bad) if fits(middle * step) else (good, middle)
    return Decimal(plain(good * step))


def hold(
    rulebook: Rulebook, sender: Member, trial: Trial | None = None, rules: Iterable[Rule] = ()
) -> Violation | None:
    """Step 3: why what has passed must wait for an owner, if it must."""
    seconds = rulebook.mandate.approval_seconds
    wait = f"an owner's approval, for {'15 minutes' if seconds == 900 else duration_text(seconds)}"
    for rule in rules:
        if trial and rule.is_broken(trial):
            found = rulebook.violation(rule, trial)
            message = f"{found.message.partition('. ')[0]}, so it waits for {wait} at most."
            return found.model_copy(update={"rule": "approval", "message": message})
    if EXECUTE not in rulebook.version.powers[sender.role]:
        return Violation(
            rule="approval",
            message=f"{sender.name} may propose orders but not execute them, so this one waits for"
            f" {wait} at most.",
        )
    return None


def only_lowers(original: BookOrder, quantity: Decimal | None, limit: Decimal | None) -> bool:
    return quantity is not None and quantity < original.reserved and limit == original.limit


def check_step(plan: SymbolRules, holding: Holding, quantity: Decimal, reducing: bool) -> None:
    if plan.step and quantity % plan.step and not (reducing and quantity == abs(holding.position)):
        raise Refusal(
            "step",
            f"{plan.symbol} trades in steps of {grouped(plan.step)}. Send a multiple of that.",
        )


def _check_exits(rulebook: Rulebook, trial: Trial, has_no_price: bool) -> None:
    order = trial.order
    if trial.against and trial.added_units:
        raise Refusal(
            "invalid",
            "An order against the position carries no stop_loss or take_profit. Send one without.",
        )
    if has_no_price or trial.against:
        return
    if order.take_profit:
        _check_take_profit(trial, order.take_profit)
    # Where the mandate requires a stop, that rule refuses this one, beside all others.
    if order.stop_loss and trial.holding.shares_units and not rulebook.version.lines.required_stop:
        price = trial.worst_price()
        if price and (order.stop_loss >= price if trial.buy else order.stop_loss <= price):
            raise Refusal(
                "invalid",
                f"The stop_loss would stop at once. Put it {'below' if trial.buy else 'above'}"
                f" {grouped(price)}, the order's price.",
            )


def _check_take_profit(trial: Trial, take_profit: Decimal) -> None:
    """On the losing side it would close the position at once, at a price that no control saw."""
    price, trigger = trial.own_price, trial.order.trigger
    if trigger and not trial.buy:
        # It counts at the highest of its prices, but sells only once the mark is at the trigger.
        price = max(min(trial.holding.mark or trigger, trigger), trial.limit or ZERO)
    if take_profit <= price if trial.buy else take_profit >= price:
        raise Refusal(
            "invalid",
            f"The take_profit would take no profit. Put it {'above' if trial.buy else 'below'}"
            f" {grouped(price)}, the order's price.",
        )


def _not_reducing(trial: Trial) -> Refusal:
    symbol, most = trial.holding.symbol, trial.reducible_units()
    if trial.original:
        most += trial.original.reserved
    if not trial.against:
        fix = f"There is no position in {symbol} for a {trial.order.side} to reduce."
    elif ZERO < most < trial.own_quantity:
        fix = f"At most {grouped(most)} of {symbol} are left to reduce. Send that or less."
    else:
        fix = f"Other open orders {trial.order.side} this position in {symbol}. Cancel them first."
    return Refusal("reduce_only", fix)


def _check_look_alikes(rulebook: Rulebook, plan: SymbolRules, live: frozenset[str]) -> None:
    if message := rulebook.look_alike(plan.symbol, live):
        raise Refusal("symbol", message)


def _exit_hint(trial: Trial) -> str:
    if trial.reducing or not trial.against or not trial.side.exits:
        return ""
    first = min(trial.side.exits)
    if trial.holding.shares_units:
        return f" The exit {first} closes the position already: send this with reduce_only."
    return f" The attached exit {first} closes the position: cancel it first."
