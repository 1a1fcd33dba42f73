"""Commands that try a mandate on the past: a log's orders, or a broker's trades."""

import re
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.logs import Log, replaying
from authority.cli.options import AccountId, GateKey, KeyFile
from authority.cli.output import Json, examples, print_json, say, table
from authority.errors import InputError, describe

if TYPE_CHECKING:
    from authority.audit.hindsight import Hindsight, Judged
    from authority.audit.trades import Trade, TradeFile
    from authority.core.format.commands import Statement
    from mandate import Mandate

app = typer.Typer()

MandateFile = Annotated[str, typer.Argument(metavar="MANDATE", help="The mandate to try.")]

_SHOWN = 200


@app.command(rich_help_panel="Audit", epilog=examples("authority whatif tighter.mandate log.jsonl"))
def whatif(
    mandate_file: MandateFile,
    log: Log,
    as_json: Json = False,
    key: KeyFile = "auditor",
    account_id: AccountId = None,
    gate_key: GateKey = None,
) -> None:
    """Show which of a log's orders another mandate would have answered otherwise."""
    from authority.audit.whatif import what_if

    mandate = _compiled(mandate_file)
    with replaying(log, key, account_id, gate_key) as replay:
        found = what_if(replay, mandate)
    if as_json:
        changed = [_as_data(each, "entry") for each in found.changed]
        print_json(_counts(found, "orders") | {"changed": changed, "notes": found.notes})
    else:
        _print_found(found, mandate, "orders", "entry")
        _print_notes(found.notes)


@app.command(
    rich_help_panel="Audit",
    epilog=examples(
        "authority backtest my.mandate trades.csv",
        "authority backtest my.mandate trades.csv --cash 20000 --position NVDA=100 --dates dmy",
        'authority backtest my.mandate trades.csv --columns "symbol=Code,quantity=Units held"',
    ),
)
def backtest(
    mandate_file: MandateFile,
    trades: Annotated[
        str, typer.Argument(help="A broker's export or a table: CSV, JSON or a Flex query.")
    ],
    cash: Annotated[
        str | None, typer.Option(metavar="N", help="The cash before the first trade.")
    ] = None,
    position: Annotated[
        list[str] | None,
        typer.Option(metavar="SYMBOL=N[@PRICE]", help="Held before the first trade. Repeatable."),
    ] = None,
    timezone: Annotated[
        str | None,
        typer.Option(metavar="ZONE", help="Of times that state none. Default: the mandate's."),
    ] = None,
    dates: Annotated[
        str | None, typer.Option(metavar="dmy|mdy", help="How to read 01/02/2026.")
    ] = None,
    decimal: Annotated[
        str | None, typer.Option(metavar="point|comma", help="How to read 1.234.")
    ] = None,
    columns: Annotated[
        list[str] | None,
        typer.Option(metavar="FIELD=NAME,...", help="Which column holds what, as in symbol=Code."),
    ] = None,
    as_json: Json = False,
) -> None:
    """Show which of your past trades a mandate would have refused."""
    from authority.audit.backtest import as_counted, backtest

    mandate = _compiled(mandate_file)
    file = _trades(trades, timezone or mandate.timezone, dates, decimal, columns or ())
    counted = as_counted(mandate, file.trades)
    opening = _opening(cash, position or (), counted, mandate)
    result = backtest(mandate, counted, None if cash is None else opening.cash, opening.positions)
    found, notes = result.found, (*result.found.notes, *file.notes)
    if as_json:
        rest = {
            "changed": [_as_data(each, "row") for each in found.changed],
            "unjudged": [each._asdict() for each in result.unjudged],
            "format": file.format,
            "skipped": file.skipped,
            "notes": notes,
        }
        print_json(_counts(found, "trades") | rest)
    else:
        _print_found(found, mandate, "trades", "row")
        if result.unjudged:
            say()
            unjudged = [(each.line, each.control, each.reason) for each in result.unjudged]
            table(["line", "control", "why"], unjudged, title="Not judged", right=["line"])
        if file.skipped:
            say()
            skipped = [(each.row, each.reason) for each in file.skipped[:_SHOWN]]
            table(["row", "what it is"], skipped, title="Rows that are no trades", right=["row"])
            _print_rest(len(file.skipped))
        _print_notes(notes)


def _compiled(path: str) -> "Mandate":
    from mandate import compile_mandate, read_text

    return compile_mandate(read_text(path), name=path)


def _trades(
    path: str, timezone: str, dates: str | None, decimal: str | None, columns: Sequence[str]
) -> "TradeFile":
    from authority.audit.trades import read_trades
    from mandate.times import zone, zone_names

    try:
        local = zone(zone_names().get(timezone.lower(), timezone))
    except ValueError as error:
        raise InputError(f"--timezone: {error}") from None
    named = {}
    # A column's name may hold a comma, so only one before `FIELD=` separates.
    for pair in (each for given in columns for each in re.split(r",(?=\s*\w+\s*=)", given)):
        field, equals, name = pair.partition("=")
        if not equals:
            raise InputError(f"--columns {pair}: write FIELD=NAME, as in symbol=Code")
        named[field.strip().lower()] = name.strip()
    # The reader refuses any other word.
    return read_trades(path, timezone=local, dates=dates, decimal=decimal, columns=named)  # type: ignore[arg-type]


def _opening(
    cash: str | None, positions: Sequence[str], trades: Sequence["Trade"], mandate: "Mandate"
) -> "Statement":
    """A position without a price is valued at that of its first trade."""
    from authority.core.format.commands import Statement
    from mandate.symbols import canonical

    first_prices = {mandate.resolve(trade.symbol): trade.price for trade in reversed(trades)}
    held: dict[str, dict[str, object]] = {}
    try:
        for given in positions:
            spelled, equals, rest = given.partition("=")
            quantity, _, price = rest.partition("@")
            symbol = mandate.resolve(canonical(spelled))
            if not equals or symbol in held:
                raise InputError(f"--position {given}: give each symbol once, as in {symbol}=100")
            if not price and symbol not in first_prices:
                raise InputError(f"the file has no price for {symbol}: write {given}@PRICE")
            held[symbol] = {"quantity": quantity, "price": price or first_prices[symbol]}
        return Statement.model_validate({"cash": 0 if cash is None else cash, "positions": held})
    except ValueError as error:
        raise InputError(describe(error)) from None


def _counts(found: "Hindsight", what: str) -> dict[str, object]:
    outcomes = {name: found.outcomes[name] for name in ("refused", "held", "accepted")}
    return {what: found.outcomes.total(), **outcomes, "by_rule": found.by_rule}


def _as_data(judged: "Judged", place: str) -> dict[str, object]:
    fields = judged.model_dump(mode="json")
    return {place: fields.pop("place"), **fields}


def _print_found(found: "Hindsight", mandate: "Mandate", what: str, place: str) -> None:
    from mandate.numbers import grouped
    from mandate.times import zone

    refused, held = found.outcomes["refused"], found.outcomes["held"]
    say(
        f"The mandate would have refused {refused:,} of {found.outcomes.total():,} {what}"
        + (f", and held {held:,} for an owner." if held else "."),
        "bold",
    )
    if found.by_rule:
        say()
        table(["rule", what], [(r, f"{n:,}") for r, n in found.by_rule.items()], right=[what])
    local = zone(mandate.timezone)
    rows = [
        (
            each.place,
            f"{each.time.astimezone(local):%Y-%m-%d %H:%M:%S}",
            ("replace: " if each.replacement else "")
            + f"{each.side} {grouped(each.quantity)} {each.symbol}"
            + (f" at {grouped(each.limit)}" if each.limit else ""),
            each.outcome if place == "row" else f"{each.was} -> {each.outcome}",
            ", ".join(each.rules),
            None if each.fit is None else grouped(each.fit),
        )
        for each in found.changed[:_SHOWN]
    ]
    if rows:
        say()
        headers = [place, f"time ({mandate.timezone})", what[:-1], "outcome", "rules", "fit"]
        table(headers, rows, right=[place, "fit"])
        _print_rest(len(found.changed))
    elif place == "entry":
        say("No outcome would have been another.")


def _print_rest(count: int) -> None:
    if count > _SHOWN:
        say(f"and {count - _SHOWN:,} more: --json lists them all")


def _print_notes(notes: Sequence[str]) -> None:
    say()
    for note in notes:
        say(f"note: {note}")
