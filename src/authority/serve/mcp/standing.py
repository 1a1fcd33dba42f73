"""The tools that show where the account stands: context and headroom."""

from collections.abc import Iterator
from decimal import Decimal
from typing import Annotated

from pydantic import Field

from authority.core.format.values import Id, Label
from authority.core.reads.views import Gauge, PositionView, Principal, Status
from authority.research import render_context
from authority.research.retrieval import BUDGET
from authority.serve.mcp.arguments import Arguments
from authority.serve.mcp.tool import Caller, Reply, Tool, sees_book
from mandate.numbers import money, plain
from mandate.symbols import Symbol
from mandate.times import instant_text

_HALTS = {"entries": "only reducing orders pass", "all": "no order of yours passes"}
_UNITS = {"units": " units", "percent": "%", "seconds": "s"}


class Context(Arguments):
    symbol: Symbol | None = None
    task: Id | None = None
    words: Annotated[tuple[Label, ...], Field(max_length=32)] = ()
    budget: Annotated[int, Field(ge=0, le=500_000)] = BUDGET
    """Most characters of orders and evidence."""


class Headroom(Arguments):
    pass


def context(caller: Caller, given: Context) -> Reply:
    rendered = render_context(caller.account, **dict(given))
    return Reply(f"{rendered.system}\n\n{rendered.user}\n\nDigest: {rendered.digest}")


def headroom(caller: Caller, _: Headroom) -> Reply:
    return Reply("\n".join(_lines(caller.account.status())))


def _lines(status: Status) -> Iterator[str]:
    yield f"Mandate version {status.version}, at {instant_text(status.time)}."
    if status.halt:
        yield f"An owner has halted the account: {_HALTS[status.halt]}."
    yield from (trip.words for trip in (*status.trips, *status.warned))
    totals = {"Exposure": status.exposure, "cash": status.cash, "equity": status.equity}
    figures = (f"{name} {_figure(value, 'money', status)}" for name, value in totals.items())
    yield f"{', '.join(figures)}."
    yield f"Open orders: {len(status.orders)}. Held for approval: {len(status.held)}."
    for gauge in status.controls:
        yield f"- `{gauge.control}`{_use(gauge, status)}"
    for position in status.positions:
        yield f"Position: {', '.join(_position(position, status))}."


def _position(position: PositionView, status: Status) -> Iterator[str]:
    symbol = position.symbol
    yield f"{plain(position.quantity)} {symbol}"
    yield "no mark" if position.mark is None else f"mark {plain(position.mark)}"
    yield f"average price {plain(position.average_price)}"
    yield f"unrealised {money(position.unrealised, status.currency)}"
    for stop in status.stops:
        if stop.symbol == symbol:
            yield f"stop at {plain(stop.price)} for {plain(stop.quantity)}"
    if any(close.symbol == symbol for close in status.closes):
        yield "being closed"


def _use(gauge: Gauge, status: Status) -> str:
    facts = [
        f"{name} {_figure(value, gauge.unit, status)}"
        for name, value in (("at", gauge.used), ("bound", gauge.bound), ("room", gauge.headroom))
        if value is not None
    ]
    facts += [f"fullest in {where}"] if (where := gauge.symbol or gauge.part) else []
    facts += [] if gauge.applies else ["its condition does not hold now"]
    facts += ["closed to all but reducing orders"] if gauge.closed else []
    return f": {', '.join(facts)}" if facts else ""


def _figure(value: Decimal | None, unit: str, status: Status) -> str:
    if value is None:
        return "unknown"
    return money(value, status.currency) if unit == "money" else plain(value) + _UNITS.get(unit, "")


def _has_context(principal: Principal) -> bool:
    """A worker that neither trades nor sees more than the mandate has its task for context."""
    wider = {("observe", "book"), ("observe", "evidence"), ("propose", "orders")}
    return principal.role == "agent" or not wider.isdisjoint(principal.powers)


TOOLS = (
    Tool(
        "context",
        "Read the mandate, the book, open orders and evidence. Call it before you decide. symbol,"
        " task and words filter the evidence.",
        Context,
        context,
        _has_context,
        effect="reads",
    ),
    Tool(
        "headroom",
        "Read each control's use and room, cash, equity, and positions with profit and stops.",
        Headroom,
        headroom,
        sees_book,
        effect="reads",
    ),
)
