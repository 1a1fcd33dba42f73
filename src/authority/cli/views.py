"""Prints the account's views for people."""

import json
from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING

from authority.cli.output import say, table

if TYPE_CHECKING:
    from decimal import Decimal

    from authority.core.reads import views
    from mandate import Mandate

_WAITS = {
    "halt": "once the halt is lifted",
    "cancels": "once its orders are cancelled",
    "order": "with an order out",
    None: "as soon as the executor can",
}


def print_mandate(view: "views.MandateView") -> None:
    from mandate.times import instant_text

    signed = f"signed by {', '.join(view.signers)} at entry {view.entry}"
    say(f"Mandate version {view.version}, {signed}, digest {view.compiled.digest[:16]}", "bold")
    if view.reason:
        say(f"Reason: {view.reason}")
    if view.until and view.permanent:
        say(f"Temporary: version {view.permanent.version} returns at {instant_text(view.until)}")
    say(f"\n{view.text.rstrip()}")


def print_matrix(matrix: "views.Matrix") -> None:
    from authority.core.reads.words import verbs_of

    verbs = verbs_of(matrix)

    def row(principal: "views.Principal") -> list[str]:
        cells: dict[str, list[str]] = {
            verb: [s for v, s in principal.powers if v == verb] for verb in verbs
        }
        if "tasks" not in cells["observe"] and "evidence" in cells["propose"]:
            cells["observe"].append("own tasks")
        name = principal.name + ("" if principal.name == principal.role else f" ({principal.role})")
        return [name, *(", ".join(subjects) or "-" for subjects in cells.values())]

    quorum = f", {matrix.quorum} owners to amend" if matrix.quorum > 1 else ""
    title = f"Authority matrix under mandate version {matrix.version}{quorum}"
    table(["who", *verbs], map(row, matrix.principals), title=title)


def print_status(status: "views.Status") -> None:
    from authority.core.controls.rulebook import roughly
    from authority.core.reads.words import open_order
    from mandate.numbers import grouped, money
    from mandate.times import instant_text

    def cash(value: "Decimal | None") -> str:
        return "unknown" if value is None else money(round(value, 2), status.currency)

    def price(value: "Decimal | None") -> str:
        return "unknown" if value is None else money(round(value, 8), status.currency)

    def figure(value: "Decimal | None", unit: str) -> str:
        if value is None:
            return ""
        if unit == "seconds":
            return _age(int(value))
        if unit == "percent":
            return f"{grouped(roughly(value) or value)}%"
        return cash(value) if unit == "money" else grouped(round(value, 8))

    when = instant_text(status.time.replace(microsecond=0))
    say(f"Entry {status.entry}, mandate version {status.version}, {when}", "bold")
    say(f"Exposure {cash(status.exposure)}, cash {cash(status.cash)}, equity {cash(status.equity)}")
    if status.venue:
        say(f"Venue: {status.venue.name}, with {'real' if status.venue.real else 'no real'} money")
    if status.halt:
        who = f" by {status.halted_by}" if status.halted_by else ""
        why = f": {status.halt_reason.rstrip('.')}" if status.halt_reason else ""
        say(f"Halted ({status.halt}){who}{why}. An owner's resume lifts it.", "red")
    for trip in status.trips:
        say(f"Tripped: {trip.control}. {trip.words}", "red")
    for close in status.closes:
        say(f"Closing {close.symbol}, {_WAITS[close.waiting]}.", "red")
    for words in (*(warning.words for warning in status.warned), *status.notes):
        say(words, "yellow")
    if status.incidents or status.proposals:
        say(f"Incidents: {status.incidents}. Open proposals: {status.proposals}.", "yellow")
    gauges = [
        (
            gauge.line,
            gauge.control if len(gauge.control) < 200 else f"{gauge.control[:200]}...",
            figure(gauge.used, gauge.unit)
            + (f" ({where})" if (where := gauge.symbol or gauge.part) else ""),
            "refusing"
            if gauge.closed
            else figure(gauge.headroom, gauge.unit)
            if gauge.applies
            else "not now",
        )
        for gauge in status.controls
    ]
    _section("Controls", ["line", "control", "used", "headroom"], gauges, 2)
    stops = {stop.symbol: stop for stop in status.stops}
    positions = [
        (
            each.symbol,
            grouped(each.quantity),
            price(each.average_price),
            f"{price(each.mark)} ({_age(each.mark_age_seconds)})",
            cash(each.value),
            cash(each.unrealised),
            _stop(stops.get(each.symbol), each, price),
        )
        for each in status.positions
    ]
    headers = ["symbol", "quantity", "cost", "mark (age)", "value", "result", "stop"]
    _section("Positions", headers, positions, 1)
    orders = [
        (o.id, open_order(o), _flags(o), grouped(o.filled), grouped(o.reserved))
        for o in status.orders
    ]
    _section("Open orders", ["id", "terms", "", "filled", "reserved"], orders, 3)
    if status.held:
        say()
        print_held(status.held, status.currency)


def print_held(held: "Sequence[views.HeldView]", currency: str) -> None:
    from mandate.numbers import money
    from mandate.times import instant_text

    rows = [
        (
            each.id,
            each.sender,
            terms_text(each),
            money(each.value, currency),
            instant_text(each.lapses.replace(microsecond=0)),
            each.hash[:12],
        )
        for each in held
    ]
    table(["id", "from", "terms", "value", "lapses", "hash"], rows, title="Held", right=["value"])


def terms_text(held: "views.HeldView") -> str:
    from authority.core.format.commands import Order
    from authority.core.reads.words import terms

    order = held.terms if isinstance(held.terms, Order) else None
    cited = f", evidence {' '.join(order.evidence)}" if order and order.evidence else ""
    # In quotes and on one line, so that an agent's words cannot pass for terms.
    note = f", note {json.dumps(order.note, ensure_ascii=False)}" if order and order.note else ""
    return terms(held.terms) + cited + note


def print_diff(old: "Mandate", new: "Mandate", title: str) -> None:
    from authority.client.examples import loosenings
    from mandate import diff_mandates

    diff = diff_mandates(old, new)
    examples = loosenings(old, new, diff=diff)
    say(f"{title}: {diff.verdict}", "bold")
    for change in diff.changes:
        colour = {"tighter": "green", "same": ""}.get(change.direction, "red")
        say(f"  {change.direction}: {change.text}", colour)
        if change in examples:
            say(f"    for example, {examples[change]}")


def diff_fields(old: "Mandate", new: "Mandate") -> dict[str, object]:
    """The same for JSON."""
    from authority.client.examples import loosenings
    from mandate import diff_mandates

    diff = diff_mandates(old, new)
    examples = loosenings(old, new, diff=diff)
    changes = [dict(change) | {"example": examples.get(change)} for change in diff.changes]
    return {"verdict": diff.verdict, "changes": changes}


def _section(
    title: str, headers: list[str], rows: Sequence[Sequence[object]], figures: int
) -> None:
    """`figures` is the first column of figures."""
    if rows:
        say()
        table(headers, rows, title=title, right=headers[figures:])


def _age(seconds: int | None) -> str:
    if seconds is None:
        return "never"
    for size, unit in ((86400, "d"), (3600, "h"), (60, "m")):
        if seconds >= 2 * size:
            return f"{seconds // size}{unit}"
    return f"{seconds}s"


def _stop(
    stop: "views.StopView | None", held: "views.PositionView", price: "Callable[[Decimal], str]"
) -> str:
    if stop is None:
        return "none"
    some = f" for {stop.quantity:,f}" if stop.quantity < abs(held.quantity) else ""
    return price(stop.price) + some + (f" ({stop.holder})" if stop.holder else "")


def _flags(order: "views.OpenOrder") -> str:
    flags = {
        "cancel requested": order.cancel_requested,
        "replacement pending": order.replacement,
        "closed, fills to come": order.closing,
        f"held by the {order.holder}": order.holder and order.armed,
    }
    return ", ".join(text for text, holds in flags.items() if holds)
