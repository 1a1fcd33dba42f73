"""From the parts of a `ceiling` or `floor` line to its limit."""

from decimal import Decimal
from typing import Any, cast, get_args

from mandate import controls as c
from mandate import literals
from mandate.controls.first_edition import stored
from mandate.controls.parts import Unit
from mandate.controls.sense import UNITS, Fields, Flaw, flaw, is_single, mended
from mandate.report import Mistake, Node, Place, one_of, parts, quoted, tokens, unknown

_FIGURES = get_args(c.Condition.model_fields["measure"].annotation)
_ONE_INSTRUMENT = ("instruments", "symbol", "ticker", "position", "stock", "coin", "pair", "asset")
_WINDOWS = {"day": "day", "session": "day", "week": "week", "month": "month", "trade": "position"}


def limit(node: Node, currencies: tuple[str, ...] | None) -> c.Control:
    """Raises `Mistake`, with the nearest line that has a meaning."""
    said = _fields(node, currencies)
    if found := flaw(said):
        raise _mistake(node, said, found, currencies[0] if currencies else "USD")
    return cast(c.Control, stored(c.Limit(**said)))


def bound(
    node: Node, currencies: tuple[str, ...] | None, *, signed: bool = False, whole: bool = False
) -> c.Bound:
    """The amount that a node holds. With `whole`, a plain number must be a count."""
    (written,) = parts(node, *UNITS)
    first = tokens(written)[0]
    if written.data == "money":
        value = literals.money(written, currencies, signed=signed)
    elif written.data == "seconds":
        value = Decimal(literals.lasting(first))
    elif written.data == "count" and whole:
        value = Decimal(literals.count(first))
    else:
        value = literals.number(first, signed=signed)
    return c.Bound(unit=cast(Unit, str(written.data)), value=value)


def scope(node: Node) -> dict[str, Any]:
    """The `scope` field of a control, if the node has a list."""
    for written in parts(node, "scope", "among"):
        mode: Any = "except" if tokens(written)[0].type == "EXCEPT" else "for"
        return {"scope": c.Scope(mode=mode, names=literals.names(written))}
    return {}


def _fields(node: Node, currencies: tuple[str, ...] | None) -> dict[str, Any]:
    direction = tokens(node)[0].lower()
    name = " ".join(tokens(node, "MEASURE", "AGE")[0].lower().split())
    measure = c.MEASURES.get(f"{direction} {name}")
    signed, whole = (
        ("negative" in measure.takes, "count" in measure.units) if measure else (True, False)
    )
    said: dict[str, Any] = {
        "direction": direction,
        "side": next((side.lower() for side in tokens(node, "SIDE")), None),
        "measure": name,
        "bound": bound(node, currencies, signed=signed, whole=whole),
        "window": _window(node),
        "daily_close": bool(parts(node, "daily_close")),
        "including_exits": bool(parts(node, "including_exits")),
        **scope(node),
    }
    for part in parts(node, "up_to"):
        top = bound(part, currencies)
        if top.unit != "money" or not top.value:
            raise Mistake(part, "`up to` takes money above zero", "write it like `up to $50,100`")
        said["up_to"] = top.value
    for part in parts(node, "each"):
        each = literals.fact(tokens(part)[2])
        if each in _ONE_INSTRUMENT or each in _WINDOWS:
            meant = {"window": _WINDOWS[each]} if each in _WINDOWS else {"each": "instrument"}
            found = Flaw("scope", f"`{each}` would be read as a fact", meant)
            raise _mistake(node, said | scope(part), found, currencies[0] if currencies else "USD")
        said |= scope(part) | ({} if each == "instrument" and is_single(said) else {"each": each})
    for part in parts(node, "above"):
        said |= scope(part) | {"above": bound(part, currencies)}
    for part in parts(node, "when"):
        said["when"] = _condition(part, currencies)
    for part in parts(node, "then"):
        action: Any = tokens(part)[1].lower()
        seconds = next(map(literals.lasting, tokens(part, "DURATION")), None)
        said["then"] = c.Consequence(action=action, seconds=seconds)
    return said


def _window(node: Node) -> Any:
    for written in parts(node, "window"):
        last = tokens(written)[-1]
        if last.type == "DATE":
            return c.Since(day=literals.day(last))
        if last.type != "DURATION":
            return last.lower().split()[-1]
        seconds = literals.seconds(last)
        if not 0 < seconds <= c.MAX_ROLLING_SECONDS:
            message = f"a rolling window cannot last {quoted(last)}"
            raise Mistake(last, message, "use a duration from 1s to 31 days")
        return c.Rolling(seconds=seconds)
    return None


def _condition(node: Node, currencies: tuple[str, ...] | None) -> c.Condition:
    _, figure, comparison, *_ = tokens(node)
    if figure.lower() not in _FIGURES:
        known = one_of(f"`{name}`" for name in _FIGURES)
        message = f"a condition cannot be about {quoted(figure)}"
        raise unknown(figure, message, _FIGURES, f"a condition is about {known}")
    fields = {"measure": figure.lower(), "comparison": comparison.lower()}
    return c.Condition.model_validate(
        {**fields, "bound": bound(node, currencies), "window": _window(node)}
    )


def _mistake(node: Node, said: Fields, found: Flaw, currency: str) -> Mistake:
    places: dict[str, list[Any]] = {
        "measure": tokens(node, "MEASURE", "AGE"),
        "side": tokens(node, "SIDE"),
        "bound": parts(node, *UNITS),
        "scope": parts(node, "scope", "each", "above"),
    }
    place: Place = next(iter(places.get(found.part) or parts(node, found.part)), node)
    if meant := found.mend and mended({**said, **found.mend}):
        line = c.Limit(**meant).text(currency)
        help = f"did you mean `{line}`?"
        if said["bound"].unit == "count" and "units" in c.MEASURES[c.Limit(**meant).title].units:
            help += f" For a quantity, write `{said['bound'].text(currency)} units`"
        return Mistake(place, found.problem, help, meant=line)
    named = (m for m in c.MEASURES.values() if m.name == said["measure"])
    measure = c.MEASURES.get(f"{said['direction']} {said['measure']}") or next(named)
    example = c.Condition.example if found.part == "when" else measure.example
    return Mistake(place, found.problem, f"write it like `{example}`")
