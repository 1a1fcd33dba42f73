"""What each `ceiling` takes. The grammar lets any take anything, so that this can say why not."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any, Literal

from mandate import controls as c
from mandate import literals
from mandate.numbers import grouped
from mandate.report import Mistake, Node, Place, one_of, parts, quoted, tokens
from mandate.syntax_errors import EXAMPLES

AMOUNTS = {
    "money": "money",
    "equity": "a percentage `of equity`",
    "percent": "a plain percentage",
    "units": "a number of `units`",
    "count": "a plain number",
}


@dataclass(frozen=True)
class _Shape:
    model: Callable[..., c.Control]
    field: str
    amounts: tuple[str, ...]
    window: Literal["window", "period"] | None = None
    scope: Literal["required", "optional"] | None = None


_VALUE = ("money", "equity")
_SHAPES = {
    "account": _Shape(c.AccountCeiling, "bound", _VALUE),
    "exposure": _Shape(c.ExposureCeiling, "bound", _VALUE, scope="required"),
    "position": _Shape(c.PositionCeiling, "bound", (*_VALUE, "units"), scope="optional"),
    "order": _Shape(c.OrderCeiling, "bound", (*_VALUE, "units"), scope="optional"),
    "instruments": _Shape(c.InstrumentsCeiling, "count", ("count",)),
    "orders": _Shape(c.OrdersCeiling, "count", ("count",), "window", "optional"),
    "turnover": _Shape(c.TurnoverCeiling, "bound", _VALUE, "window", "optional"),
    "loss": _Shape(c.LossCeiling, "amount", ("money",), "period"),
    "drawdown": _Shape(c.DrawdownCeiling, "percent", ("percent",)),
}
# A ceiling and a part that it does not take, with the ceiling that was probably meant.
_MEANT = {
    ("ceiling account", "scope"): "ceiling exposure",
    ("ceiling account", "window"): "ceiling turnover",
    ("ceiling order", "window"): "ceiling turnover",
    ("ceiling orders", "money"): "ceiling order",
    ("ceiling drawdown", "window"): "ceiling loss",
}


def ceiling(node: Node, currencies: tuple[str, ...] | None) -> c.Control:
    measure = tokens(node)[1].type.lower()
    title, shape = f"ceiling {measure}", _SHAPES[measure]
    if measure == "order" and parts(node, "count") and parts(node, "window"):
        message = "`ceiling order` limits the size of one order"
        raise Mistake(tokens(node)[1], message, "did you mean `orders`?")
    fields: dict[str, Any] = {shape.field: _bound(node, title, shape, currencies)}
    for part, taken in (("window", shape.window), ("scope", shape.scope)):
        written = parts(node, part)
        if written and not taken:
            raise _misfit(written[0], title, f"takes no {part}", part)
        if not written and taken not in (None, "optional"):
            raise _misfit(node, title, f"needs a {part}")
    if shape.window:
        fields[shape.window] = _window(parts(node, "window")[0], title, shape)
    for scope in parts(node, "scope"):
        mode, names = tokens(scope)[0].lower(), parts(scope, "names")[0]
        fields["scope"] = {"mode": mode, "names": listed(names)}
    return shape.model(**fields)


def amount(node: Node, title: str, kinds: tuple[str, ...]) -> Node:
    """A statement's amount, which must be of one of these kinds."""
    (written,) = parts(node, *AMOUNTS)
    if written.data in kinds:
        return written
    problem = f"takes {one_of(AMOUNTS[kind] for kind in kinds)}, not {AMOUNTS[written.data]}"
    mistake = _misfit(written, title, problem, written.data)
    figure = grouped(literals.number(tokens(written, "NUMBER")[0]))
    if written.data == "percent" and "equity" in kinds:
        mistake.help = f"did you mean `{figure}% of equity`?"
    elif written.data == "count" and "money" in kinds:
        units = f", or `{figure} units`" if "units" in kinds else ""
        mistake.help = f"add the currency, as in `${figure}` or `{figure} USD`{units}"
    raise mistake


def listed(names: Node) -> tuple[str, ...]:
    return tuple(sorted({literals.name(token) for token in tokens(names)[::2]}))


def _bound(node: Node, title: str, shape: _Shape, currencies: tuple[str, ...] | None) -> object:
    written = amount(node, title, shape.amounts)
    if written.data == "count":
        return literals.count(tokens(written)[0])
    if written.data == "money":
        value = literals.money(written, currencies)
    else:
        value = literals.number(tokens(written)[0])
    return {"unit": str(written.data), "value": value} if shape.field == "bound" else value


def _window(node: Node, title: str, shape: _Shape) -> object:
    last = tokens(node)[-1]
    if last.type != "DURATION":
        return last.lower()
    if shape.window == "period":
        raise _misfit(node, title, "runs per day, week or month, not over a rolling window")
    seconds = literals.seconds(last)
    if not 0 < seconds <= c.MAX_ROLLING_SECONDS:
        message = f"a rolling window cannot last {quoted(last)}"
        raise Mistake(last, message, "use a duration from 1s to 31 days")
    return c.Rolling(seconds=seconds)


def _misfit(place: Place, title: str, problem: str, part: str = "") -> Mistake:
    meant = _MEANT.get((title, part))
    help = f"write it like `{EXAMPLES[title]}`"
    if meant:
        help = f"did you mean `{meant}`, as in `{EXAMPLES[meant]}`?"
    return Mistake(place, f"`{title}` {problem}", help)
