"""When one control refuses everything that another does. Never says so without proof."""

from collections import defaultdict
from collections.abc import Hashable, Iterable
from dataclasses import dataclass, field
from datetime import date
from decimal import Decimal
from itertools import chain

from mandate import controls as c
from mandate.compiled import Mandate

# Only the strictest few are tried, which keeps the cost linear. Giving up means "not proved".
_MAX_TRIES = 24


@dataclass(frozen=True)
class Reach:
    """The instruments (for `hours`, the minutes) that a control concerns: these, or all others."""

    items: frozenset[Hashable] = frozenset()
    inside: bool = False

    def includes(self, other: "Reach") -> bool:
        if self.inside:
            return other.inside and other.items <= self.items
        return self.items.isdisjoint(other.items) if other.inside else self.items <= other.items


@dataclass(frozen=True)
class Bound:
    """A control in comparable form: within a family, a lower level and a wider reach are stricter.

    Controls of one family also need the same marks and statements, so one that implies another
    keeps its `price.missing` and `equity.missing` refusals.
    """

    family: tuple[Hashable, ...]
    level: Decimal | int | date
    reach: Reach
    control: c.Control = field(compare=False)

    def implies(self, other: "Bound") -> bool:
        """For two bounds that measure the same thing."""
        lower: bool = self.level <= other.level  # type: ignore[operator]
        return lower and self.reach.includes(other.reach)


def family(control: c.Control) -> tuple[Hashable, ...]:
    """A control's kind, unit and window."""
    amount: c.Amount | None = getattr(control, "bound", None)
    window = getattr(control, "window", None) or getattr(control, "period", None)
    return control.kind, amount and amount.unit, window


def bound_of(control: c.Control, mandate: Mandate) -> Bound:
    reach = Reach()
    if scope := getattr(control, "scope", None):
        reach = Reach(mandate.members(scope.names), scope.mode == "for")
    elif isinstance(control, c.Allow | c.DenySymbols):
        reach = Reach(mandate.members(control.names), isinstance(control, c.DenySymbols))
    elif isinstance(control, c.Hours):
        reach = Reach(control.open_minutes())
    return Bound(family(control), _level(control), reach, control)


def _level(control: c.Control) -> Decimal | int | date:
    match control:
        case c.AccountCeiling() | c.ExposureCeiling() | c.PositionCeiling():
            return control.bound.value
        case c.OrderCeiling() | c.TurnoverCeiling():
            return control.bound.value
        case c.InstrumentsCeiling() | c.OrdersCeiling():
            return control.count
        case c.LossCeiling() | c.RequireApproval():
            return control.amount
        case c.CashFloor():
            return control.amount.copy_negate()
        case c.DrawdownCeiling() | c.RequireLimit() | c.RequireStop():
            return control.percent
        case c.RequirePrice() | c.RequireEvidence():
            return control.age_seconds
        case c.ExpiresOn():
            return control.day
        case c.ExpiresAt():
            return control.instant
        case c.Allow() | c.DenySymbols() | c.DenyShort() | c.DenyMarket() | c.Hours():
            return 0
        case _:
            raise AssertionError(control.kind)


class Bounds:
    """The bounds of one mandate, arranged to find one that implies a given bound."""

    def __init__(self, bounds: Iterable[Bound]) -> None:
        self._lists: dict[Hashable, list[Bound]] = defaultdict(list)
        for bound in sorted(bounds, key=lambda b: (str(b.family), b.level, b.control.line)):
            self._lists[bound.family, bound.reach].append(bound)
            for item in bound.reach.items if bound.reach.inside else (None,):
                self._lists[bound.family, item].append(bound)

    def implying(self, bound: Bound) -> Bound | None:
        families = [bound.family]
        if isinstance(bound.control, c.ExposureCeiling | c.PositionCeiling):
            # A part of the exposure is never more than the whole.
            families.append(("ceiling.account", *bound.family[1:]))
        member = min(bound.reach.items, key=str) if bound.reach.inside else None
        lists = (self._lists.get((f, k), []) for f in families for k in (bound.reach, member, None))
        for other in chain.from_iterable(found[:_MAX_TRIES] for found in lists):
            if other is bound:
                continue
            # Of two equal bounds in one mandate, the first stands.
            if other == bound and self._lists[bound.family, bound.reach][0] is bound:
                continue
            if other.implies(bound):
                return other
        return None
