"""Which combinations of a limit's parts have a meaning.

The compiler asks here, and so does the model, since a limit also arrives as signed JSON. Both give
the fields of a `Limit`. Each flaw comes with the change that probably mends it.
"""

from collections.abc import Iterator, Mapping
from itertools import chain
from typing import Any, NamedTuple

from mandate.controls.measure import MEASURES, Measure
from mandate.controls.parts import Bound, Condition, Consequence, Unit, Window, window_kind
from mandate.limits import MAX_COUNT, MAX_SECONDS

Fields = Mapping[str, Any]

UNITS: dict[Unit, str] = {
    "money": "money",
    "equity": "a percentage `of equity`",
    "percent": "a plain percentage",
    "units": "a number of `units`",
    "count": "a plain number",
    "seconds": "a duration",
}
_WINDOWS = {
    "calendar": "`per day`, `per week` or `per month`",
    "rolling": "a rolling window",
    "since": "`since`",
    "position": "`per position`",
    "row": "`in a row`",
}
_USUAL_WINDOW: dict[str, Window] = {"calendar": "day", "position": "position", "row": "row"}
_NEAREST_UNIT: dict[Unit, Unit] = {"percent": "equity", "equity": "percent", "count": "money"}
_NEAREST_SIDE = {"long": "buy", "buy": "long", "short": "sell", "sell": "short"}
_NO_SCOPE = {"scope": None, "each": None, "above": None}


class Flaw(NamedTuple):
    """`part` is the field at fault. `mend` holds better values for fields, if any are known."""

    part: str
    problem: str
    mend: Fields | None = None


def flaw(said: Fields) -> Flaw | None:
    """The first reason why a limit has no meaning."""
    title = f"{said['direction']} {said['measure']}"
    if title not in MEASURES:
        others = (_named(m.title) for m in MEASURES.values() if m.name == said["measure"])
        return Flaw("measure", f"there is no `{title[:60]}`", next(others, None))
    checks = (_side, _bound, _window, _peaks, _scope, _condition, _exits, _consequence)
    for found in chain.from_iterable(check(MEASURES[title], said) for check in checks):
        return found._replace(problem=f"`{title}` {found.problem}")
    return None


def mended(said: Fields) -> Fields | None:
    """The nearest limit that has a meaning."""
    for _ in range(12):
        found = flaw(said)
        if found is None or found.mend is None:
            return None if found else said
        said = {**said, **found.mend}
    return None


def is_single(said: Fields) -> bool:
    """Whether a limit is about one instrument or one order without any `for each`."""
    measure = MEASURES.get(f"{said['direction']} {said['measure']}")
    return bool(measure and measure.single) or said.get("window") == "position"


def _named(title: str) -> Fields:
    return dict(zip(("direction", "measure"), title.split(" ", 1), strict=True))


def _or_instead(measure: Measure, part: str, mend: Fields | None) -> Fields | None:
    return _named(measure.instead[part]) if part in measure.instead else mend


def _side(measure: Measure, said: Fields) -> Iterator[Flaw]:
    if (side := said.get("side")) and side not in measure.sides:
        if measure.sides:
            problem = "takes `{}` or `{}`, not `{}`".format(*measure.sides, side)
            yield Flaw("side", problem, {"side": _NEAREST_SIDE[side]})
        yield Flaw("side", "takes no side", _or_instead(measure, "side", {"side": None}))


def _amount(bound: Bound, units: tuple[Unit, ...], negative: bool = False) -> tuple[str, Any]:
    """What is wrong with a bound, if anything, and the bound that was probably meant."""
    if bound.unit not in units:
        near = _NEAREST_UNIT.get(bound.unit)
        *others, last = (UNITS[unit] for unit in units)
        taken = f"{', '.join(others)} or {last}" if others else last
        meant = Bound(unit=near, value=bound.value) if near and near in units else None
        return f"takes {taken}, not {UNITS[bound.unit]}", meant
    if bound.value < 0 and not negative:
        return "cannot be negative", Bound(unit=bound.unit, value=bound.value.copy_abs())
    most = {"count": MAX_COUNT, "seconds": MAX_SECONDS}.get(bound.unit)
    if most and (bound.value != int(bound.value) or bound.value > most):
        return f"takes a whole number up to {most:,}", None
    return "", None


def _bound(measure: Measure, said: Fields) -> Iterator[Flaw]:
    bound = said["bound"]
    problem, meant = _amount(bound, measure.units, "negative" in measure.takes)
    if bound.unit == "equity" and said.get("window") == "position" and "percent" in measure.units:
        yield Flaw("bound", "`per position` takes money, or a plain percentage of that position")
    if problem:
        mend: Fields | None = meant and {"bound": meant}
        # A bare number is more often money without its sign than a count of something else.
        if bound.unit != "count" or said.get("window"):
            mend = _or_instead(measure, bound.unit, mend)
        yield Flaw("bound", problem, _or_instead(measure, window_kind(said.get("window")), mend))


def _window(measure: Measure, said: Fields) -> Iterator[Flaw]:
    kind = window_kind(said.get("window"))
    if kind not in measure.windows:
        usual: dict[str, Any] = {"window": _USUAL_WINDOW.get(measure.windows[0])}
        if kind == "none":
            yield Flaw("window", "needs a window", usual)
        if measure.windows == ("none",):
            if kind == "position" and measure.scoped and not measure.single:
                usual |= {"each": "instrument"}
            per = "position" if kind == "position" else "window"
            yield Flaw("window", "takes no window", _or_instead(measure, per, usual))
        yield Flaw(
            "window", f"does not go with {_WINDOWS[kind]}", _or_instead(measure, kind, usual)
        )


def _peaks(measure: Measure, said: Fields) -> Iterator[Flaw]:
    for part, words, blank in (
        ("daily_close", "from daily close", False),
        ("up_to", "up to", None),
    ):
        if said.get(part) and "peaks" not in measure.takes:
            yield Flaw(part, f"has no peak, so it takes no `{words}`", {part: blank})
        if said.get(part) and said.get("window"):
            yield Flaw(part, f"takes `{words}` or a window, not both", {"window": None})
    if said.get("up_to") and any(map(said.get, _NO_SCOPE)):
        yield Flaw("up_to", "takes `up to` only for the whole account", {"up_to": None})


def _scope(measure: Measure, said: Fields) -> Iterator[Flaw]:
    each, above = said.get("each"), said.get("above")
    narrowed = any(map(said.get, _NO_SCOPE))
    if narrowed and not measure.scoped:
        yield Flaw("scope", "takes no scope", _or_instead(measure, "scope", _NO_SCOPE))
    if measure.whole and not narrowed and not said.get("side"):
        yield Flaw("scope", "needs a scope, such as `for @tech`, or a side", _named(measure.whole))
    if said.get("scope") and not said["scope"].names:
        yield Flaw("scope", "has an empty list")
    if each and is_single(said):
        problem = f"holds for each instrument already, so it takes no `for each {each}`"
        yield Flaw("scope", problem, _or_instead(measure, "each", {"each": None}))
    if each == "price":
        yield Flaw("scope", "cannot hold for each price", {"each": "instrument"})
    if above and ("above" not in measure.takes or each):
        mend = _or_instead(measure, "above", {"above": None})
        yield Flaw("scope", "takes no `for positions above`", mend)
    if above and (wrong := _amount(above, measure.units))[0]:
        problem = f"has a `for positions above` that {wrong[0]}"
        yield Flaw("scope", problem, wrong[1] and {"above": wrong[1]})


def _condition(measure: Measure, said: Fields) -> Iterator[Flaw]:
    when: Condition | None = said.get("when")
    if when is None:
        return
    figure = next(m for m in MEASURES.values() if m.name == when.measure)
    about = f"has a `when {when.measure}` that"
    problem, meant = _amount(when.bound, figure.units)
    if problem:
        mend = meant and {"when": when.model_copy(update={"bound": meant})}
        yield Flaw("when", f"{about} {problem}", mend)
    kind = window_kind(when.window)
    if kind == "position" or kind not in figure.windows:
        usual = when.model_copy(update={"window": _USUAL_WINDOW.get(figure.windows[0])})
        problem = "needs a window" if kind == "none" else f"does not go with {_WINDOWS[kind]}"
        yield Flaw("when", f"{about} {problem}", {"when": usual})


def _exits(measure: Measure, said: Fields) -> Iterator[Flaw]:
    if not said.get("including_exits"):
        return
    without = {"including_exits": False}
    if measure.binds_exits:
        yield Flaw("including_exits", "binds exits already, as far as it can", without)
    if said.get("then") == Consequence(action="warn"):
        yield Flaw("including_exits", "refuses nothing with `then warn`, so no exits", without)
    if measure.moved_by == "order" and said["direction"] == "floor":
        yield Flaw("including_exits", "takes no `including exits`", without)


def _consequence(measure: Measure, said: Fields) -> Iterator[Flaw]:
    then: Consequence | None = said.get("then")
    action = then.action if then else None
    if action not in measure.actions:
        first = measure.actions[0]
        mend = {"then": first and Consequence(action=first)}
        *others, last = (f"`then {each}`" for each in measure.actions if each)
        taken = f"{', '.join(others)} or {last}" if others else f"only {last}"
        mover = "an order" if measure.moved_by == "order" else "the market"
        why = "" if measure.only else f"is moved by {mover}, so it "
        yield Flaw("then", f"{why}takes {taken}" if action else f"needs {last}", mend)
    if then and action == "pause" and not then.seconds:
        pause = Consequence(action="pause", seconds=3600)
        yield Flaw("then", "has a `pause` that needs a length", {"then": pause})
    if then and action != "pause" and then.seconds is not None:
        meant = then.model_copy(
            update={"action": "pause"} if action == "halt" else {"seconds": None}
        )
        yield Flaw("then", f"has a `{action}`, and only a `pause` has a length", {"then": meant})
