"""What each control measures, and what it says when it refuses.

A control becomes a `Rule` whose `measure` gives two figures, and an order breaks it when the first
is above the second. The check, the fit, the status view and an audit's explanation all read these.
"""

from collections.abc import Callable, Iterator
from dataclasses import dataclass
from datetime import datetime, timedelta
from decimal import Decimal
from typing import Literal

from authority.core.book.book import Total
from authority.core.book.history import midnight
from authority.core.book.holding import ZERO
from authority.core.controls.trial import Trial
from authority.core.research.tasks import backing_time
from authority.core.state import State
from mandate import controls as c
from mandate.compiled import Mandate
from mandate.times import zone

Measure = Callable[[Trial], tuple[Decimal | int, Decimal | int]]
Unit = Literal["money", "units", "count", "percent", "seconds", "none"]

_Ceiling = (
    c.AccountCeiling | c.ExposureCeiling | c.PositionCeiling | c.OrderCeiling | c.TurnoverCeiling
)

ENDLESS = Decimal("Infinity")
_CENT = Decimal("0.01")
_SMALLER = "Send a smaller order, or abstain."
_WAIT = "Only reducing orders pass until an owner resumes the account"


@dataclass(frozen=True, slots=True)
class Rule:
    control: c.Control
    measure: Measure
    unit: Unit
    # With {reached}, {bound} and {symbol} to fill in.
    message: str
    # The instruments that it concerns, None for all.
    scope: Total | None = None
    side: Literal["buy", "sell"] | None = None
    # `measure` gives the bound first.
    floor: bool = False
    binds_reducing: bool = False
    needs_mark: bool = False
    needs_equity: bool = False
    # What the status view shows: the account's figure, or that of its fullest instrument.
    gauge: Literal["account", "instrument"] | None = None


def rules_of(control: c.Control, mandate: Mandate, state: State) -> Iterator[Rule]:
    book = state.book
    scope = getattr(control, "scope", None)
    total = (
        book.total_over(mandate.members(scope.names), scope.mode == "for") if scope else book.total
    )
    bound = control.bound.value if isinstance(control, _Ceiling) else ZERO
    match control:
        case c.AccountCeiling() | c.ExposureCeiling():
            yield _ceiling(
                control,
                state,
                total,
                lambda t: (total.exposure + t.added_exposure, bound),
                "Exposure would be {reached}, above the ceiling of {bound}. " + _SMALLER,
                "account",
            )
        case c.PositionCeiling():
            in_units = control.bound.unit == "units"
            yield _ceiling(
                control,
                state,
                total,
                (lambda t: (t.exposure_units(), bound))
                if in_units
                else lambda t: (t.exposure, bound),
                "Exposure in {symbol} would be {reached}, above its {bound}. " + _SMALLER,
                "instrument",
            )
        case c.OrderCeiling():
            in_units = control.bound.unit == "units"
            yield _ceiling(
                control,
                state,
                total,
                (lambda t: (t.own_quantity, bound)) if in_units else lambda t: (t.own_value, bound),
                "The order is for {reached}, above the {bound} allowed for one. " + _SMALLER,
                None,
            )
        case c.TurnoverCeiling():
            fills = state.history.tally("moves", control.window, total, state.time)
            yield _ceiling(
                control,
                state,
                total,
                lambda t: (fills.sum(t.now) + total.unfilled + t.added_turnover, bound),
                "Turnover would be {reached}, above {bound}. Send a smaller order, or wait.",
                "account",
            )
        case c.InstrumentsCeiling(count=count):
            live = book.live
            yield Rule(
                control,
                lambda t: (len(live) + (0 if t.holding.symbol in live else t.count), count),
                "count",
                "That makes {reached} instruments, and {bound} are allowed. Close one first.",
                gauge="account",
            )
        case c.OrdersCeiling(count=count):
            orders = state.history.tally("orders", control.window, total, state.time)
            yield Rule(
                control,
                lambda t: (orders.sum(t.now) + t.count, count),
                "count",
                "That makes {reached} orders in the window, and {bound} are allowed. Wait.",
                total,
                gauge="account",
            )
        case c.LossCeiling(amount=amount):
            window = state.standing.losses.windows[control.period]
            yield Rule(
                control,
                lambda t: (window.worst_at(t.now), amount),
                "money",
                f"The loss reached {{reached}}, above {{bound}}. {_WAIT} or the window ends.",
                needs_equity=True,
                gauge="account",
            )
        case c.DrawdownCeiling(percent=percent):
            peak = state.standing.losses.drawdown
            assert peak is not None
            yield Rule(
                control,
                lambda t: (peak.worst, percent),
                "percent",
                f"Equity fell {{reached}} below its peak, more than {{bound}}. {_WAIT}.",
                needs_equity=True,
                gauge="account",
            )
        case c.CashFloor(amount=amount):
            yield Rule(
                control,
                lambda t: (amount, book.cash - total.buying - t.added_value),
                "money",
                "Cash would be {reached} after all open buys, below {bound}. " + _SMALLER,
                side="buy",
                floor=True,
                needs_equity=True,
                gauge="account",
            )
        case c.Allow():
            outside = Total(mandate.members(control.names), inside=False)
            message = "{symbol} is not on the allowed list. Trade an instrument that is."
            yield Rule(control, _broken, "none", message, outside)
        case c.DenySymbols():
            listed = Total(mandate.members(control.names), inside=True)
            message = "The mandate denies {symbol}. Trade another instrument."
            yield Rule(control, _broken, "none", message, listed)
        case c.DenyShort():
            message = "With the open sells this could go short in {symbol}. Sell only what is held."
            yield Rule(control, _broken, "none", message, side="sell")
        case c.DenyMarket():
            yield Rule(
                control,
                lambda t: (t.limit is None, 0),
                "none",
                "Market orders are denied. Give a limit price.",
                binds_reducing=True,
            )
        case c.RequireLimit():
            yield from _collar(control)
        case c.RequireStop(percent=percent):
            yield Rule(
                control,
                lambda t: (max(_stop_gap(t, t.price), _stop_gap(t, t.own_price)), percent),
                "percent",
                "Attach a stop_loss on the losing side of the order's price, within {bound} of it.",
            )
        case c.RequirePrice(age_seconds=limit):
            yield Rule(
                control,
                lambda t: (_age_seconds(t.holding.mark_time, t.now), limit),
                "seconds",
                "The mark of {symbol} is {reached} old, and {bound} is allowed. Wait for a price.",
                needs_mark=True,
            )
        case c.RequireEvidence(age_seconds=limit):
            yield Rule(
                control,
                lambda t: (_evidence_age(state, t), limit),
                "seconds",
                "Cite a task with an accepted claim about {symbol} from the last {bound}.",
            )
        case c.Hours():
            yield _hours(control, mandate)
        case c.ExpiresOn() | c.ExpiresAt():
            end = (
                control.instant
                if isinstance(control, c.ExpiresAt)
                else midnight(control.day + timedelta(days=1), zone(mandate.timezone))
            )
            message = "The mandate has expired. Only reducing orders pass until it is amended."
            yield Rule(control, lambda t: (t.now >= end, 0), "none", message)
        case c.RequireApproval():
            pass  # It holds an order and never refuses one.
        case _:
            raise AssertionError(control.kind)


def _broken(trial: Trial) -> tuple[int, int]:
    return 1, 0


def _ceiling(
    control: _Ceiling,
    state: State,
    scope: Total,
    measure: Measure,
    message: str,
    gauge: Literal["account", "instrument"] | None,
) -> Rule:
    book, share = state.book, control.bound.value * _CENT
    of_equity = control.bound.unit == "equity"
    return Rule(
        control,
        (lambda t: (measure(t)[0], (book.equity or ZERO) * share)) if of_equity else measure,
        "units" if control.bound.unit == "units" else "money",
        message,
        scope,
        binds_reducing=isinstance(control, c.OrderCeiling),
        needs_equity=of_equity,
        gauge=gauge,
    )


def _collar(control: c.RequireLimit) -> Iterator[Rule]:
    above, below = 1 + control.percent * _CENT, 1 - control.percent * _CENT
    yield Rule(
        control,
        lambda t: (t.limit or ZERO, (t.holding.mark or ZERO) * above),
        "money",
        "The limit of {reached} is too far above the mark. Use {bound} or less.",
        side="buy",
        binds_reducing=True,
        needs_mark=True,
    )
    yield Rule(
        control,
        lambda t: ((t.holding.mark or ZERO) * below, t.limit or ENDLESS),
        "money",
        "The limit of {reached} is too far below the mark. Use {bound} or more.",
        side="sell",
        floor=True,
        binds_reducing=True,
        needs_mark=True,
    )


def _hours(control: c.Hours, mandate: Mandate) -> Rule:
    minutes, local = control.open_minutes(), zone(mandate.timezone)

    def closed(trial: Trial) -> tuple[int, int]:
        time = trial.now.astimezone(local)
        return time.weekday() * 1440 + time.hour * 60 + time.minute not in minutes, 0

    message = f"It is outside the mandate's hours ({mandate.timezone}). Wait until they open."
    return Rule(control, closed, "none", message)


def _stop_gap(trial: Trial, price: Decimal) -> Decimal:
    """How far the stop is from a price, in percent."""
    stop = trial.order.stop_loss
    gap = ZERO if stop is None else price - stop if trial.buy else stop - price
    return gap * 100 / price if gap > 0 else ENDLESS


def _age_seconds(time: datetime | None, now: datetime) -> Decimal:
    if time is None:
        return ENDLESS
    return Decimal((now - time) // timedelta.resolution).scaleb(-6)


def _evidence_age(state: State, trial: Trial) -> Decimal:
    times = (backing_time(state, task, trial.holding.symbol) for task in trial.order.evidence)
    return min((_age_seconds(time, trial.now) for time in times), default=ENDLESS)
