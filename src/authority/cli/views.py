"""Prints the account's views for people."""

from collections.abc import Sequence
from typing import TYPE_CHECKING

from authority.cli.console import say, table

if TYPE_CHECKING:
    from decimal import Decimal

    from authority.core.reads import views
    from mandate import Mandate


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
    from mandate.roles import SUBJECTS

    def row(principal: "views.Principal") -> list[str]:
        cells: dict[str, list[str]] = {
            verb: [s for v, s in principal.powers if v == verb] for verb in SUBJECTS
        }
        if "tasks" not in cells["observe"] and "evidence" in cells["propose"]:
            cells["observe"].append("own tasks")
        name = principal.name + ("" if principal.name == principal.role else f" ({principal.role})")
        return [name, *(", ".join(subjects) or "-" for subjects in cells.values())]

    quorum = f", {matrix.quorum} owners to amend" if matrix.quorum > 1 else ""
    title = f"Authority matrix under mandate version {matrix.version}{quorum}"
    table(["who", *SUBJECTS], map(row, matrix.principals), title=title)


def print_status(status: "views.Status") -> None:
    from mandate.numbers import grouped, money
    from mandate.times import instant_text

    def cash(value: "Decimal | None") -> str:
        return "unknown" if value is None else money(value, status.currency)

    def figure(value: "Decimal | None", unit: str) -> str:
        if value is None:
            return ""
        return cash(value) if unit == "money" else grouped(value) + "%" * (unit == "percent")

    when = instant_text(status.time.replace(microsecond=0))
    say(f"Entry {status.entry}, mandate version {status.version}, {when}", "bold")
    say(f"Exposure {cash(status.exposure)}, cash {cash(status.cash)}, equity {cash(status.equity)}")
    if status.halt:
        say(f"Halted ({status.halt}). An owner's resume lifts it.", "red")
    if status.tripped:
        say(f"Tripped: {', '.join(status.tripped)}. An owner's resume lifts it.", "red")
    if status.incidents or status.proposals:
        say(f"Incidents: {status.incidents}. Open proposals: {status.proposals}.", "yellow")
    gauges = [
        (
            gauge.line,
            gauge.control if len(gauge.control) < 200 else f"{gauge.control[:200]}...",
            figure(gauge.used, gauge.unit) + (f" ({gauge.symbol})" if gauge.symbol else ""),
            "refusing" if gauge.closed else figure(gauge.headroom, gauge.unit),
        )
        for gauge in status.controls
    ]
    _section("Controls", ["line", "control", "used", "headroom"], gauges, 2)
    positions = [
        (each.symbol, grouped(each.quantity), cash(each.mark), cash(each.value))
        for each in status.positions
    ]
    _section("Positions", ["symbol", "quantity", "mark", "value"], positions, 1)
    orders = [
        (o.id, o.side, o.symbol, _flags(o), grouped(o.filled), grouped(o.reserved), cash(o.price))
        for o in status.orders
    ]
    _section("Open orders", ["id", "side", "symbol", "", "filled", "reserved", "at"], orders, 4)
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
    fields = held.terms.model_dump(mode="json", exclude_defaults=True, exclude={"id", "order"})
    if "side" in fields:
        head = " ".join(fields.pop(name) for name in ("side", "quantity", "symbol"))
    else:
        head = "replace"
    return ", ".join(
        [head, *(f"{name} {value!r}".replace("'", "") for name, value in fields.items())]
    )


def print_diff(old: "Mandate", new: "Mandate", title: str) -> None:
    from mandate import diff_mandates

    diff = diff_mandates(old, new)
    say(f"{title}: {diff.verdict}", "bold")
    for change in diff.changes:
        colour = {"tighter": "green", "same": ""}.get(change.direction, "red")
        say(f"  {change.direction}: {change.text}", colour)


def _section(
    title: str, headers: list[str], rows: Sequence[Sequence[object]], figures: int
) -> None:
    """`figures` is the first column of figures."""
    if rows:
        say()
        table(headers, rows, title=title, right=headers[figures:])


def _flags(order: "views.OpenOrder") -> str:
    flags = {
        "cancel requested": order.cancel_requested,
        "replacement pending": order.replacement,
        "closed, fills to come": order.closing,
    }
    return ", ".join(text for text, holds in flags.items() if holds)
