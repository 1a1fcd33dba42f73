"""The book, and what stands against it, as of a state and a time."""

from collections.abc import Iterator
from datetime import datetime
from decimal import Decimal, localcontext

from authority.core.book.holding import Holding
from authority.core.book.orders import ZERO, rounded
from authority.core.consequences import as_of
from authority.core.controls.loss import until_when, what_happened
from authority.core.controls.rulebook import roughly, spell
from authority.core.controls.terms import facts_used
from authority.core.format import events as e
from authority.core.format.editions import LATEST
from authority.core.reads import feed, gauges, views
from authority.core.state import State
from authority.core.trading import stops, trips
from mandate.controls import Limit, is_calendar, rule_code
from mandate.numbers import ARITHMETIC, plain
from mandate.times import instant_text

UPGRADE_WAITS = (
    "An upgrade waits: this account follows edition {} of the rules, and this release knows"
    f" edition {LATEST}. `authority upgrade` shows what would change."
)


def status(
    real: State, now: datetime, *, with_controls: bool = True, clock: datetime | None = None
) -> views.Status:
    with localcontext(ARITHMETIC):
        state = as_of(real, now, clock)
        book, standing, version = state.book, state.standing, state.charter.in_force(now)
        controls = gauges.gauges(state, now) if with_controls else ()
        limits = {x.line: x for x in version.mandate.uniform if isinstance(x, Limit)}
        tripped = stops.standing_trips(state, now)
        over = {(x.line, x.part) for x in trips.clearings(state, now) if isinstance(x, e.Cleared)}
        warned = [x for _, x in sorted(standing.warnings.items()) if (x.line, x.part) not in over]
        held = [book.live[symbol] for symbol in book.positions()]
        return views.Status(
            entry=real.position,
            time=now,
            version=version.number,
            currency=version.mandate.currency,
            ceiling=gauges.account_ceiling(state, now) if with_controls else None,
            exposure=tidy(book.exposure),
            cash=None if book.equity is None else tidy(book.cash),
            equity=None if book.equity is None else tidy(book.equity),
            halt=standing.halt,
            tripped=tuple(dict.fromkeys(_name(limits[trip.line]) for trip in tripped)),
            stop=stops.latest(state, now),
            incidents=standing.incidents,
            proposals=standing.open_proposals,
            positions=tuple(position(holding, clock or now) for holding in held),
            orders=feed.open_orders(book),
            held=tuple(
                views.HeldView.model_validate(each, from_attributes=True)
                for each in standing.held.values()
                if now < each.lapses
            ),
            controls=controls,
            rules=state.charter.edition,
            halt_reason=standing.halt_reason,
            halted_by=standing.halted_by,
            trips=tuple(_trip(state, limits[x.line], x, with_controls) for x in tripped),
            warned=tuple(_trip(state, limits[x.line], x, with_controls) for x in warned),
            closes=feed.closes_under_way(state),
            stops=tuple(stop for holding in held if (stop := _stop(holding))),
            venue=feed.venue(state),
            venue_time=standing.venue_time,
            notes=tuple(_notes(state, now, clock)),
        )


def position(holding: Holding, now: datetime) -> views.PositionView:
    cost, time = holding.cost * holding.multiplier, holding.mark_time
    return views.PositionView(
        symbol=holding.symbol,
        quantity=tidy(holding.position),
        mark=holding.mark,
        mark_time=time,
        value=tidy(holding.worth),
        exposure=tidy(holding.exposure),
        average_price=tidy(rounded(holding.cost / holding.position)),
        cost=tidy(cost),
        unrealised=tidy(holding.worth - cost),
        result=tidy(holding.result),
        mark_age_seconds=None if time is None else max(int((now - time).total_seconds()), 0),
    )


def in_words(crossing: e.Crossing, limit: Limit | None, currency: str) -> str:
    """A trip or a warning as a sentence or two."""
    figure = crossing.figure
    if crossing.unit in ("money", "percent"):
        figure = roughly(figure, crossing.bound)
    reached, bound = (spell(x, crossing.unit, currency) for x in (figure, crossing.bound))
    are = "is" if crossing.bound == 1 else "are"
    where = f" in {crossing.part.removesuffix('/')}" if crossing.part else ""
    said = what_happened(limit).format(reached=reached or "no bound", bound=bound, are=are)
    if not isinstance(crossing, e.Tripped):
        return f"Line {crossing.line} warns{where}. {said}"
    return f"Line {crossing.line} tripped{where}. {said} Entries wait {until_when(crossing)}."


def tidy(figure: Decimal) -> Decimal:
    return Decimal(plain(figure))


def _name(limit: Limit) -> str:
    by_period = limit.measure == "loss" and is_calendar(limit.window)
    return str(limit.window) if by_period else limit.measure


def _trip(state: State, limit: Limit, crossing: e.Crossing, with_text: bool) -> views.TripView:
    return views.TripView(
        line=crossing.line,
        rule=rule_code(limit),
        control=crossing.control if with_text else "",
        part=crossing.part.removesuffix("/"),
        unit=crossing.unit,
        bound=crossing.bound,
        figure=crossing.figure,
        ends=getattr(crossing, "ends", None),
        until=getattr(crossing, "until", None),
        words=in_words(crossing, limit, state.book.mandate.currency),
    )


def _stop(holding: Holding) -> views.StopView | None:
    armed = [order for order in holding.against.exits.values() if order.armed and order.stop]
    if not armed:
        return None
    prices, holders = [order.stop or ZERO for order in armed], {order.holder for order in armed}
    return views.StopView(
        symbol=holding.symbol,
        quantity=tidy(sum((order.armed for order in armed), ZERO)),
        price=tidy(min(prices) if holding.position > ZERO else max(prices)),
        holder=holders.pop() if len(holders) == 1 else None,
    )


def _notes(state: State, now: datetime, clock: datetime | None) -> Iterator[str]:
    if state.charter.edition < LATEST:
        yield UPGRADE_WAITS.format(state.charter.edition)
    if clock:
        yield (
            f"The gate's clock shows {instant_text(clock)}, and its log has reached"
            f" {instant_text(now)}. Windows and deadlines stand still until then: check the clock."
        )
    if missing := facts_used(state.charter.in_force(now).mandate):
        missing.difference_update(*(holding.facts for holding in state.book.holdings.values()))
    for name in sorted(missing):
        yield f"The mandate uses the fact `{name}`, and no report has given it for any symbol."
