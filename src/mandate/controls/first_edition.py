"""How edition 1 stored its ten limits. Digests rest on these forms, so they never change.

Everything else reads limits in the one sentence form, which `FirstLimit.uniform` gives.
"""

from typing import Any, Literal

from pydantic import ValidationError

from mandate.controls.limit import Limit
from mandate.controls.parts import BaseControl, Bound, Count, Period, Reading, Rolling, Scope, Unit
from mandate.editions import Frozen
from mandate.numbers import NotNegative

_UNITS: dict[str, Unit] = {"count": "count", "amount": "money", "percent": "percent"}


class Amount(Frozen):
    """Money, a percentage of equity, or a number of units."""

    unit: Literal["money", "equity", "units"]
    value: NotNegative

    def text(self, currency: str) -> str:
        return Bound(unit=self.unit, value=self.value).text(currency)


class FirstLimit(BaseControl):
    def uniform(self) -> Limit:
        fields = dict(self)
        direction, measure = fields.pop("kind").split(".")
        if "bound" in fields:
            fields["bound"] = Bound(**dict(fields["bound"]))
        for name in _UNITS.keys() & fields:
            fields["bound"] = Bound(unit=_UNITS[name], value=fields.pop(name))
        if "period" in fields:
            fields["window"] = fields.pop("period")
        # Unchecked, since whatever edition 1 stored must still be read.
        return Limit.model_construct(direction=direction, measure=measure, **fields)

    def reads(self) -> frozenset[Reading]:
        return self.uniform().reads()

    def text(self, currency: str) -> str:
        return self.uniform().text(currency)


class AccountCeiling(FirstLimit):
    kind: Literal["ceiling.account"] = "ceiling.account"
    bound: Amount


class ExposureCeiling(FirstLimit):
    kind: Literal["ceiling.exposure"] = "ceiling.exposure"
    bound: Amount
    scope: Scope


class PositionCeiling(FirstLimit):
    kind: Literal["ceiling.position"] = "ceiling.position"
    bound: Amount
    scope: Scope | None = None


class OrderCeiling(FirstLimit):
    kind: Literal["ceiling.order"] = "ceiling.order"
    bound: Amount
    scope: Scope | None = None


class InstrumentsCeiling(FirstLimit):
    kind: Literal["ceiling.instruments"] = "ceiling.instruments"
    count: Count


class OrdersCeiling(FirstLimit):
    kind: Literal["ceiling.orders"] = "ceiling.orders"
    count: Count
    window: Period | Rolling
    scope: Scope | None = None


class TurnoverCeiling(FirstLimit):
    kind: Literal["ceiling.turnover"] = "ceiling.turnover"
    bound: Amount
    window: Period | Rolling
    scope: Scope | None = None


class LossCeiling(FirstLimit):
    kind: Literal["ceiling.loss"] = "ceiling.loss"
    amount: NotNegative
    period: Period


class DrawdownCeiling(FirstLimit):
    kind: Literal["ceiling.drawdown"] = "ceiling.drawdown"
    percent: NotNegative


class CashFloor(FirstLimit):
    kind: Literal["floor.cash"] = "floor.cash"
    amount: NotNegative


_MODELS = {model.model_fields["kind"].default: model for model in FirstLimit.__subclasses__()}
FIRST_MEASURES = {kind.partition(".")[2] for kind in _MODELS}


def stored(limit: Limit) -> Limit | FirstLimit:
    """A limit in the form that edition 1 gave it, if that edition could say it."""
    model = _MODELS.get(f"{limit.direction}.{limit.measure}")
    if model is None or (
        limit.bound.unit == "units" and limit.measure not in ("position", "order")
    ):
        return limit
    said: dict[str, Any] = dict.fromkeys(_UNITS, limit.bound.value)
    said |= {"bound": dict(limit.bound), "scope": limit.scope, "line": limit.line}
    said |= {"window": limit.window, "period": limit.window}
    try:
        first = model.model_validate(
            {name: said[name] for name in said.keys() & model.model_fields}
        )
    except ValidationError:
        return limit
    return first if first.uniform() == limit else limit
