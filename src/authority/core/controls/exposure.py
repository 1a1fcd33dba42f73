"""Rules on what is held and on order. Open orders count at their worst."""

from collections.abc import Callable, Iterable, Iterator
from datetime import datetime
from decimal import Decimal
from functools import cache
from operator import attrgetter

from authority.core.book.book import EXPOSURE
from authority.core.book.groupings import Figure, Total, number
from authority.core.book.holding import Holding, OpenSide
from authority.core.book.orders import CENT, ONE, ZERO, nearer_stop
from authority.core.controls.limits import limit_rule, scope_of, summed
from authority.core.controls.rule import SMALLER, UNBOUNDED, Reached, Readings, Rule, rules_for
from authority.core.controls.trial import Trial
from authority.core.controls.watch import condition
from authority.core.format.editions import TRUE_WORTH
from mandate.controls import Limit

Added = Callable[[Trial], Decimal]


@rules_for("ceiling account", "ceiling exposure", "ceiling position")
def _exposure(limit: Limit, readings: Readings) -> Iterator[Rule]:
    in_units, single = limit.bound.unit == "units", limit.measure == "position"
    figure, added = _exposure_of(limit.side, in_units)
    grouping = scope_of(limit, readings, "instrument" if single or limit.above else None)
    reached = summed(readings, grouping, figure, added)
    what = f"{limit.side.title()} exposure" if limit.side else "Exposure"
    if single:
        message = what + " in {symbol} would be {reached}, above its {bound}. "
    elif limit.above:
        reached = _large_positions(limit, readings, figure, added)
        message = what + " in large positions would be {reached}, above {bound}. "
    else:
        where = f" in the {limit.each} of {{symbol}}" if limit.each else ""
        where = " in {symbol}" if limit.each == "instrument" else where
        message = what + where + " would be {reached}, above the ceiling of {bound}. "
    yield limit_rule(limit, readings, reached, message + SMALLER, cancels="newest")


@cache
def _exposure_of(side: str | None, in_units: bool) -> tuple[Figure, Added]:
    buy = side == "long"
    if side and in_units:
        return (lambda h: _side_units(h, buy)), (lambda t: _added_units(t, _side_units))
    if side:
        return (lambda h: h.side(buy).worst), (lambda t: t.worst - t.side.worst)
    if in_units:
        return _units, lambda t: max(
            _side_units(t.holding, t.buy, t.added_reach) - _units(t.holding), ZERO
        )
    return EXPOSURE, attrgetter("added_exposure")


def _net_units(holding: Holding, buy: bool, more: Decimal = ZERO) -> Decimal:
    """The position once one side's orders have filled, counted in that side's direction."""
    return (holding.position if buy else -holding.position) + holding.side(buy).reach + more


def _side_units(holding: Holding, buy: bool, more: Decimal = ZERO) -> Decimal:
    return max(_net_units(holding, buy, more), ZERO)


def _units(holding: Holding) -> Decimal:
    return max(_side_units(holding, True), _side_units(holding, False))


def _added_units(trial: Trial, units: Callable[[Holding, bool, Decimal], Decimal]) -> Decimal:
    holding, buy = trial.holding, trial.buy
    return units(holding, buy, trial.added_reach) - units(holding, buy, ZERO)


def _large_positions(limit: Limit, readings: Readings, figure: Figure, added: Added) -> Reached:
    """Nothing, unless the order's own instrument is large. Then the sum of all that are."""
    assert limit.above is not None
    book, above, grouping = readings.book, limit.above, scope_of(limit, readings, "instrument")
    summing = book.total(grouping, figure)
    size, grows = _exposure_of(limit.side, above.unit == "units")
    sizes = book.total(grouping, size)
    # The large ones are found again only when the book or the threshold has changed.
    known: dict[tuple[int, int, Decimal], Decimal] = {}

    def reached(trial: Trial) -> Decimal:
        large = (
            (book.equity or ZERO) * above.value * CENT if above.unit == "equity" else above.value
        )
        coin = trial.holding.coin
        before = sizes.parts.get(coin, ZERO)
        if before + grows(trial) <= large:
            return ZERO
        if (key := (summing.changes, sizes.changes, large)) not in known:
            known.clear()
            coins = (name for name, value in sizes.parts.items() if value > large)
            known[key] = sum((summing.parts.get(name, ZERO) for name in coins), ZERO)
        return (
            known[key] + added(trial) + (ZERO if before > large else summing.parts.get(coin, ZERO))
        )

    return reached


@rules_for("ceiling net exposure")
def _net_exposure(limit: Limit, readings: Readings) -> Iterator[Rule]:
    for side, way in (("buy", "long"), ("sell", "short")):
        figure, added = _net_of(side == "buy", limit.bound.unit == "units")
        reached = summed(readings, scope_of(limit, readings), figure, added)
        message = (
            f"Net exposure would be {{reached}} {way}, above {{bound}}. Hedge it, or send less."
        )
        yield limit_rule(limit, readings, reached, message, side=side, cancels="newest")


@cache
def _net_of(buy: bool, in_units: bool) -> tuple[Figure, Added]:
    def net(holding: Holding, worst: Decimal, more: Decimal) -> Decimal:
        left_on_other_side = min(_net_units(holding, buy, more), ZERO)
        price = max(holding.mark or ZERO, holding.strike if buy else ZERO)
        return worst + left_on_other_side * price * holding.multiplier

    def figure(holding: Holding) -> Decimal:
        return net(holding, holding.side(buy).worst, ZERO)

    if in_units:
        return (lambda h: _net_units(h, buy)), attrgetter("added_reach")
    return figure, lambda t: net(t.holding, t.worst, t.added_reach) - figure(t.holding)


@rules_for("ceiling instruments")
def _instruments(limit: Limit, readings: Readings) -> Iterator[Rule]:
    figure = _holds_a_slot if readings.edition >= TRUE_WORTH else _one
    taken = readings.book.total(scope_of(limit, readings, "instrument"), figure).parts
    reached: Reached = lambda t: len(taken) + (0 if t.holding.coin in taken else t.count)  # noqa: E731
    if limit.each:
        grouping = scope_of(limit, readings)
        reached = summed(readings, grouping, figure, lambda t: 0 if figure(t.holding) else t.count)
    message = "That makes {reached} instruments, and {bound} {are} allowed. Close one first."
    yield limit_rule(limit, readings, reached, message)


def _one(holding: Holding) -> Decimal:
    return ONE


def _holds_a_slot(holding: Holding) -> Decimal:
    is_dust = abs(holding.position) < holding.step
    entering = holding.buys.entry_amount or holding.sells.entry_amount
    return ONE if entering or (holding.live and not is_dust) else ZERO


@rules_for("ceiling risk")
def _risk(limit: Limit, readings: Readings) -> Iterator[Rule]:
    reached = summed(readings, scope_of(limit, readings), risk_of, _added_risk)

    def message(trial: Trial) -> str:
        if reached(trial) >= UNBOUNDED:
            return "A short with no stop has no bound on its risk. Give every short a stop_loss."
        fix = "Keep the stop nearer." if trial.restopped else "Send less, or put the stop nearer."
        return "The way to the stops would risk {reached}, above {bound}. " + fix

    yield limit_rule(limit, readings, reached, message, reads_stops=True)


def risk_of(holding: Holding) -> Decimal:
    """Units times the distance to their stop."""
    long, mark, bare = holding.position > ZERO, holding.mark or ZERO, abs(holding.position)
    risk = ZERO
    for order in holding.against.exits.values():
        if order.armed and (stop := order.stop):
            risk += _units_risk(long, order.armed, mark, stop) * holding.multiplier
            bare -= order.armed
    if bare > ZERO:
        risk += _risk_of_units(holding, long, bare, mark, None)
    for order in holding.orders():
        if order.is_entry:
            new = order.replacement
            lowest = min(order.worst_price, (new and new.limit) or order.worst_price)
            price = order.reserved_price if order.buys else lowest
            stop = nearer_stop(order.buys, order.stop_loss, order.trail, price)
            risk += _risk_of_units(holding, order.buys, order.reserved, price, stop)
    return risk


def _units_risk(long: bool, units: Decimal, price: Decimal, stop: Decimal) -> Decimal:
    return units * max(price - stop if long else stop - price, ZERO)


def _risk_of_units(
    holding: Holding, long: bool, units: Decimal, price: Decimal, stop: Decimal | None
) -> Decimal:
    if stop is None and not long:
        return UNBOUNDED
    return _units_risk(long, units, price, stop or ZERO) * holding.multiplier


def _added_risk(trial: Trial) -> Decimal:
    holding, order, buy, old = trial.holding, trial.order, trial.buy, trial.original
    if trial.restopped:
        return risk_of(trial.restopped) - risk_of(holding)
    if trial.reducing or not trial.count:
        return ZERO

    def risk(units: Decimal, price: Decimal) -> Decimal:
        stop = nearer_stop(buy, order.stop_loss, order.trail, price)
        return _risk_of_units(holding, buy, units, price, stop)

    if old is None:
        return risk(trial.added_units, trial.price if buy else trial.worst_price())
    price = trial.price if buy else min(trial.worst_price(), old.worst_price)
    before = risk(old.reserved, old.price if buy else old.worst_price) if old.is_entry else ZERO
    return risk(old.reserved + trial.added_units, price) - before


@rules_for("ceiling volatility")
def _volatility(limit: Limit, readings: Readings) -> Iterator[Rule]:
    def added(trial: Trial) -> Decimal:
        daily = number(trial.holding, "volatility")
        return UNBOUNDED * trial.count if daily is None else trial.added_exposure * abs(daily)

    reached = summed(readings, scope_of(limit, readings), _swing, added)

    def message(trial: Trial) -> str:
        if reached(trial) >= UNBOUNDED:
            return "The volatility of {symbol}, or of a holding, is not known. Have it reported."
        return "A usual day would move this by {reached}, above {bound}. " + SMALLER

    yield limit_rule(limit, readings, reached, message)


def _swing(holding: Holding) -> Decimal:
    daily = number(holding, "volatility")
    if daily is None:
        return UNBOUNDED if holding.exposure else ZERO
    return holding.exposure * abs(daily)


@rules_for("floor cash")
def _cash(limit: Limit, readings: Readings) -> Iterator[Rule]:
    book = readings.book
    buying = summed(readings, scope_of(limit, readings), _buying, attrgetter("added_value"))
    message = "Cash would be {reached} after all open buys, below {bound}. " + SMALLER
    yield limit_rule(
        limit, readings, lambda t: book.cash - buying(t), message, side="buy", needs_equity=True
    )


def _buying(holding: Holding) -> Decimal:
    return holding.buys.amount * holding.multiplier


@rules_for("floor position", "floor exposure")
def _holdings(limit: Limit, readings: Readings) -> Iterator[Rule]:
    others, in_units = _other_holdings(limit, readings), limit.bound.unit == "units"

    def reached(trial: Trial) -> Decimal:
        holding = trial.holding
        sales = _sales(holding.sells, with_exits=not trial.order.reduce_only) + trial.added_units
        return others(holding) + (holding.position - sales) * _unit_value(holding, in_units)

    what = "of {symbol} " if limit.measure == "position" else ""
    message = "That would leave {reached} " + what + "held, below the floor of {bound}. Sell less."
    yield limit_rule(limit, readings, reached, message, side="sell", needs_mark=not in_units)


def kept_units(
    holding: Holding, floors: Iterable[Limit], readings: Readings, now: datetime
) -> Decimal:
    """How much of a long position the floors on holdings keep the agent from selling."""
    kept, equity = ZERO, readings.book.equity
    for limit in floors:
        holds = condition(limit, readings)
        if limit.action == "warn" or (holds and not holds(now)):
            continue
        if holding.position > ZERO and scope_of(limit, readings).covers(holding):
            bound, value = limit.bound, _unit_value(holding, limit.bound.unit == "units")
            if not value or (bound.unit == "equity" and equity is None):
                return holding.position
            floor = (equity or ZERO) * bound.value * CENT if bound.unit == "equity" else bound.value
            kept = max(kept, (floor - _other_holdings(limit, readings)(holding)) / value)
    if not kept or kept >= holding.position:
        return min(kept, max(holding.position, ZERO))
    step = holding.step or (Decimal("1e-8") if holding.position % 1 or "/" in holding.coin else ONE)
    return holding.position - (holding.position - kept) // step * step


def _other_holdings(limit: Limit, readings: Readings) -> Figure:
    """What the other instruments in a holding's part of the scope bring toward a floor."""
    if limit.measure == "position":
        return lambda holding: ZERO
    book, figure = readings.book, _left_of(limit.bound.unit == "units")
    grouping = book.grouping(
        readings.mandate, limit.scope, limit.each, exact=True, doubt_covers=False
    )
    total: Total = book.total(grouping, figure)

    def others(holding: Holding) -> Decimal:
        own = figure(holding) if grouping.covers(holding) else ZERO
        return total.parts.get(grouping.label(holding), ZERO) - own

    return others


@cache
def _left_of(in_units: bool) -> Figure:
    return lambda h: (
        max(h.position - _sales(h.sells, with_exits=True), ZERO) * _unit_value(h, in_units)
    )


def _sales(sells: OpenSide, *, with_exits: bool) -> Decimal:
    """Exits and reduce-only sales sell the same units."""
    shared = max(sells.exit_units if with_exits else ZERO, sells.reduce_only_units)
    return sells.units - sells.exit_units - sells.reduce_only_units + shared


def _unit_value(holding: Holding, in_units: bool) -> Decimal:
    return ONE if in_units else (holding.mark or ZERO) * holding.multiplier
