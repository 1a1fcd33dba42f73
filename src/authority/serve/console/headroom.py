"""Each control in plain words: what it is about, and how much room it leaves."""

from dataclasses import dataclass
from typing import Literal

from authority.core.reads.views import Gauge, Status
from authority.core.wording import some
from authority.serve.console.wording import figure, span
from mandate import controls as c
from mandate.compiled import Mandate

_NEAR_PERCENT = 80
_NAMES = {
    "ceiling account": "Total invested",
    "ceiling exposure": "Invested",
    "ceiling position": "Largest position",
    "ceiling instruments": "Instruments held",
    "ceiling order": "Size of one order",
    "floor order": "Size of one order",
    "ceiling turnover": "Amount traded",
    "ceiling drawdown": "Worst fall from the peak",
    "ceiling loss": "Worst loss",
    "ceiling risk": "Loss if stops are hit",
    "ceiling stops": "Stops hit",
    "ceiling losses": "Losing trades",
}
_WINDOWS = {
    "day": "today",
    "week": "this week",
    "month": "this month",
    "position": "on one position",
    "row": "in a row",
}
_THEN = {
    "warn": "a warning",
    "hold": "orders need approval",
    "close": "positions are closed",
    "pause": "trading pauses",
}
_REACHED = {"warn": "Reached, but it only warns", "hold": "Reached: more needs approval"}
_RULES = {
    "allow": "Only these may be traded",
    "deny.symbol": "These may not be traded",
    "deny.short": "No selling short",
    "deny.market": "Every order needs a limit price",
    "require.limit": "Limit prices stay near the market",
    "require.stop": "Every new position needs a stop",
    "require.price": "No trading on old prices",
    "require.evidence": "Orders need recent evidence",
    "require.reward": "The target must be worth the risk",
    "require.facts": "No trading on old facts",
    "require.wait": "A wait between trades",
    "require.agent": "The agent must stay in touch",
    "require.flat": "No positions at these times",
    "approval": "Large orders wait for approval",
    "hours": "New positions only in these hours",
    "closed": "No new positions on these days",
    "expired": "The mandate ends",
}


@dataclass(frozen=True)
class Room:
    """`percent` is how much of the bound is used, for a control with a running figure."""

    line: int
    name: str
    control: str
    words: str = ""
    use: str = ""
    percent: int | None = None
    tone: Literal["", "warn", "bad"] = ""


def rooms(status: Status, mandate: Mandate) -> list[Room]:
    controls = {control.line: control for control in mandate.uniform}
    return [
        _room(gauge, controls.get(gauge.line), reach(status, mandate, gauge.line), status.currency)
        for gauge in status.controls
    ]


def reach(status: Status, mandate: Mandate, line: int | None = None) -> str | None:
    """Where the trips, or those of one line, stop new positions: "" is everywhere."""
    trips = [trip for trip in status.trips if line in (None, trip.line)]
    if not trips:
        return None
    scoped = {x.line for x in mandate.uniform if isinstance(x, c.Limit) and x.scope}
    if any(not trip.part and trip.line not in scoped for trip in trips):
        return ""
    places = (x.part.removesuffix("/") or f"what line {x.line} covers" for x in trips)
    return f" in {some(list(dict.fromkeys(places)), 5)}"


def _name(control: c.Uniform) -> str:
    if not isinstance(control, c.Limit):
        return _RULES.get(code := c.rule_code(control), code)
    name = _NAMES.get(control.title, control.measure.capitalize())
    match control.window:
        case c.Rolling(seconds=seconds):
            name += f" in the last {span(seconds).removeprefix('1 ')}"
        case c.Since(day=day):
            name += f" since {day}"
        case str(window):
            name += f" {_WINDOWS[window]}"
    return name + (f", {control.side} side" if control.side else "")


def _room(gauge: Gauge, control: c.Uniform | None, tripped: str | None, currency: str) -> Room:
    name = _name(control) if control else gauge.rule
    used, bound, left = gauge.used, gauge.bound, gauge.headroom
    if not isinstance(control, c.Limit) or used is None or bound is None or left is None:
        if gauge.closed or tripped is not None:
            return Room(gauge.line, name, gauge.control, "Refuses new positions now", tone="bad")
        return Room(gauge.line, name, gauge.control)
    has, most, room = (figure(each, gauge.unit, currency) for each in (used, bound, left))
    is_floor, trips = control.direction == "floor", c.MEASURES[control.title].moved_by == "market"
    part, whole = (bound, used) if is_floor else (used, bound)
    percent = 100 if not left else min(max(int(part * 100 / whole), 0), 100) if whole > 0 else 0
    then = _THEN.get(control.action or "", "trading stops" if trips else "")
    words = f"{room} {'to spare' if is_floor else 'left'}" + (f" before {then}" if then else "")
    if control.measure in ("loss", "drawdown"):
        # Its figure can be the worst so far, from which the account has since recovered.
        words = f"At least {words}"
    # A floor is all but reached by this measure long before it matters.
    near = percent >= (_NEAR_PERCENT if not is_floor else 98)
    tone: Literal["", "warn", "bad"] = "warn" if near else ""
    if tripped is not None:
        words, tone, percent = f"Tripped: no new positions{tripped}", "bad", 100
    elif not gauge.applies:
        words, tone = "Does not apply now", ""
    elif not left:
        words = _REACHED.get(control.action or "", "No room left")
        tone = "bad" if gauge.closed else "warn"
    use = f"{has}, at least {most}" if is_floor else f"{has} of {most}"
    name += f" ({where})" if (where := gauge.symbol or gauge.part) and used else ""
    return Room(gauge.line, name, gauge.control, words, use, percent, tone)
