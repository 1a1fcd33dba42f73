"""Commands that ask a log what happened. Each verifies the log as far as it reads."""

import sys
from collections.abc import Iterator
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.logs import Log, replaying
from authority.cli.options import AccountId, GateKey, KeyFile, instant
from authority.cli.output import Json, examples, print_json, say
from authority.errors import InputError

if TYPE_CHECKING:
    from authority.audit.listing import Row
    from authority.audit.replay import Step

app = typer.Typer()

_COLUMNS = "{:>7}  {:<20}  {:<12}  {:<10}  {:<8}  {}"


@app.command(
    "log",
    rich_help_panel="Audit",
    epilog=examples(
        "authority log log.jsonl --outcome refused",
        "authority log desk --by agent --symbol NVDA --since 2026-03-09T00:00Z --csv",
    ),
)
def list_entries(
    log: Log,
    by: Annotated[list[str] | None, typer.Option(metavar="NAME", help="A signer.")] = None,
    kind: Annotated[list[str] | None, typer.Option(help="order, fill, amend, ...")] = None,
    symbol: Annotated[list[str] | None, typer.Option(help="An instrument.")] = None,
    outcome: Annotated[list[str] | None, typer.Option(help="accepted, refused or held.")] = None,
    since: Annotated[str | None, typer.Option(metavar="TIME", help="From this time on.")] = None,
    until: Annotated[str | None, typer.Option(metavar="TIME", help="Before this time.")] = None,
    as_json: Annotated[bool, typer.Option("--json", help="Print JSON Lines.")] = False,
    as_csv: Annotated[bool, typer.Option("--csv", help="Print CSV.")] = False,
    key: KeyFile = "auditor",
    account_id: AccountId = None,
    gate_key: GateKey = None,
) -> None:
    """List a log's entries. A filter that is given twice matches either value."""
    from authority.audit.listing import Filter, rows

    if as_json and as_csv:
        raise InputError("give --json or --csv, not both")
    wanted = Filter(
        by or (),
        [name.lower() for name in kind or ()],
        symbol or (),
        [name.lower() for name in outcome or ()],
        None if since is None else instant(since, "--since"),
        None if until is None else instant(until, "--until"),
    )
    show = _print_json_lines if as_json else _print_csv if as_csv else _print_table
    with replaying(log, key, account_id, gate_key, bar=not sys.stdout.isatty()) as replay:
        show(rows(replay, wanted))


@app.command(
    rich_help_panel="Audit",
    epilog=examples("authority at log.jsonl 12", "authority at desk 2026-03-09T14:30-04:00"),
)
def at(
    log: Log,
    when: Annotated[
        str | None, typer.Argument(help="An entry's number or a timestamp. Default: the end.")
    ] = None,
    as_json: Json = False,
    key: KeyFile = "auditor",
    account_id: AccountId = None,
    gate_key: GateKey = None,
) -> None:
    """Show the mandate, the matrix and the book as of an entry or a time."""
    from authority.audit import moments
    from authority.cli.views import print_mandate, print_matrix, print_status

    with replaying(log, key, account_id, gate_key) as replay:
        if when is None or (when.isdecimal() and len(when) < 20):
            moment = moments.at_entry(replay, None if when is None else int(when))
        else:
            moment = moments.at_time(replay, instant(when, "WHEN"))
    if as_json:
        print_json(moment._asdict())
        return
    print_mandate(moment.mandate)
    say()
    print_matrix(moment.matrix)
    say()
    print_status(moment.status)


@app.command(rich_help_panel="Audit", epilog=examples("authority explain log.jsonl order-17"))
def explain(
    log: Log,
    order: Annotated[str, typer.Argument(help="The order's id.")],
    as_json: Json = False,
    key: KeyFile = "auditor",
    account_id: AccountId = None,
    gate_key: GateKey = None,
) -> None:
    """Trace one order: its mandate, each control's figures, prices, evidence, approval, fills."""
    from authority.audit import explanation
    from authority.cli.explanations import print_explanation

    with replaying(log, key, account_id, gate_key) as replay:
        found = explanation.explain(replay, order)
    (print_json if as_json else print_explanation)(found)


def _print_table(found: Iterator[tuple["Row", "Step"]]) -> None:
    """Columns of a fixed width, so that a log of any length is printed as it is read."""
    from authority.audit.summaries import one_line

    shown = 0
    for shown, (row, _) in enumerate(found, 1):
        if shown == 1:
            say(_COLUMNS.format("entry", "time", "by", "kind", "outcome", "what"), "bold")
        why = ", ".join([*row.rules, *([f"fit {row.fit}"] if row.fit else [])])
        what = f"[{one_line(why)}] {row.summary}" if why else row.summary
        time = f"{row.time[:19]}Z"
        line = _COLUMNS.format(row.entry, time, ",".join(row.by), row.kind, row.outcome, what)
        say(line, {"refused": "red", "held": "yellow"}.get(row.outcome, ""))
    if not shown:
        say("No entry matches.", error=True)


def _print_json_lines(found: Iterator[tuple["Row", "Step"]]) -> None:
    from pydantic_core import to_json

    for row, step in found:
        entry = step.entry
        whole = {"body": step.command.body, "violations": entry.violations, "events": entry.events}
        record = row._asdict() | {"hash": step.line.hash} | whole
        print(to_json(record, ensure_ascii=True).decode())


def _print_csv(found: Iterator[tuple["Row", "Step"]]) -> None:
    import csv

    from authority.audit.listing import Row

    # Quoted throughout, or a spreadsheet that splits at semicolons could find a formula in a cell.
    writer = csv.writer(sys.stdout, lineterminator="\n", quoting=csv.QUOTE_ALL)
    writer.writerow(Row._fields)
    writer.writerows(row.cells() for row, _ in found)
