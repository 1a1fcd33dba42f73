"""What every limit's rule has in common: its bound, scope, side and condition."""

from collections.abc import Callable
from decimal import Decimal
from typing import Any, Literal

from authority.core.book.groupings import UNKNOWN, WHOLE, Figure, Grouping
from authority.core.book.orders import CENT, ZERO
from authority.core.controls.rule import ENDLESS, Reached, Readings, Rule
from authority.core.controls.trial import Trial
from authority.core.controls.watch import asking
from mandate.controls import MEASURES, Limit

_SIDES: dict[str | None, Literal["buy", "sell"]] = {
    "long": "buy",
    "buy": "buy",
    "short": "sell",
    "sell": "sell",
}


def scope_of(limit: Limit, readings: Readings, each: str | None = None) -> Grouping:
    exact = limit.direction == "floor"
    return readings.book.grouping(readings.mandate, limit.scope, each or limit.each, exact=exact)


def limit_rule(
    limit: Limit,
    readings: Readings,
    reached: Reached,
    message: str | Callable[[Trial], str],
    **more: Any,
) -> Rule:
    book, unit, share = readings.book, limit.bound.unit, limit.bound.value * CENT
    scope, single = scope_of(limit, readings), MEASURES[limit.title].single
    fields: dict[str, Any] = {
        "bound": (lambda t: (book.equity or ZERO) * share)
        if unit == "equity"
        else limit.bound.value,
        "unit": "money" if unit == "equity" else unit,
        "scope": scope,
        "side": _SIDES.get(limit.side),
        "floor": limit.direction == "floor",
        "holds": asking(limit, readings),
        "binds_reducing": limit.including_exits or MEASURES[limit.title].binds_exits,
        "needs_equity": unit == "equity" or (limit.above and limit.above.unit) == "equity",
        "gauge": "instrument" if single or limit.each or limit.above else "account",
    }
    if limit.each not in (None, "instrument") and limit.direction == "ceiling":
        reached, message = _refusing_the_unknown(scope, reached, message)
    return Rule(limit, reached, message=message, **(fields | more))


def summed(
    readings: Readings, grouping: Grouping, figure: Figure, added: Callable[[Trial], Decimal | int]
) -> Reached:
    """A figure's total in the order's part of the scope, with what the order adds to it."""
    part = readings.book.total(grouping, figure).parts.get
    if grouping.each is None:
        return lambda t: part(WHOLE, ZERO) + added(t)
    if grouping.each == "instrument":
        return lambda t: part(t.holding.coin, ZERO) + added(t)
    return lambda t: part(grouping.label(t.holding), ZERO) + added(t)


def _refusing_the_unknown(
    scope: Grouping, reached: Reached, message: str | Callable[[Trial], str]
) -> tuple[Reached, Callable[[Trial], str]]:
    def words(trial: Trial) -> str:
        if scope.label(trial.holding) == UNKNOWN:
            return f"The {scope.each} of {{symbol}} is not known. Have the data key report it."
        return message if isinstance(message, str) else message(trial)

    return (lambda t: ENDLESS if scope.label(t.holding) == UNKNOWN else reached(t)), words
