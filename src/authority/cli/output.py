"""How commands print and exit: results on standard output; 0 for yes, 1 for no, 2 for bad input.

Everything printed passes `printable` and is never read as markup, since much of it is what a
worker, a file or a broker said.
"""

import io
import os
import sys
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from authority.errors import (
    AuthorityError,
    DamagedLogError,
    NotPermittedError,
    UnavailableError,
    describe,
)
from mandate.terminal import printable

if TYPE_CHECKING:
    from authority.core.reads.decision import Decision

Json = Annotated[bool, typer.Option("--json", help="Print JSON.")]

_COLOURS = {"accepted": "green", "refused": "red", "held": "yellow"}


def examples(*commands: str) -> str:
    """The epilog of a `--help` page."""
    return "\n\n".join(["Examples:", *(f"$ {command}" for command in commands)])


def say(text: str = "", style: str = "", *, error: bool = False) -> None:
    """Print text as it is. `style` is a colour, `bold` or `dim`."""
    colour = None if style in ("", "bold", "dim") else style
    bold, dim = style == "bold" or None, style == "dim" or None
    typer.secho(printable(text), fg=colour, bold=bold, dim=dim, err=error)


def table(
    headers: Sequence[str],
    rows: Iterable[Sequence[object]],
    *,
    title: str = "",
    right: Sequence[str] = (),
) -> None:
    """Print a table. `right` names the columns of figures."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for header in headers:
        grid.add_column(
            Text(header), justify="right" if header in right else "left", overflow="fold"
        )
    for row in rows:
        grid.add_row(*(Text("" if cell is None else printable(str(cell))) for cell in row))
    if title:
        say(title, "bold")
    # A pipe has no width to wrap to.
    Console(width=None if sys.stdout.isatty() else 200).print(grid)


def print_json(value: object) -> None:
    """Print models, dataclasses and plain data as JSON. Decimals become strings."""
    from pydantic_core import to_json

    print(to_json(value, indent=2, ensure_ascii=True).decode())


def announce(facts: dict[str, str], as_json: bool) -> None:
    """What a server says as it starts. JSON is one line, as its reader cannot wait for the end."""
    import json

    print(json.dumps(facts) if as_json else "\n".join(f"{k}: {v}" for k, v in facts.items()))
    sys.stdout.flush()


def decision_fields(decision: "Decision") -> dict[str, object]:
    from dataclasses import fields

    own = {field.name: getattr(decision, field.name) for field in fields(decision)}
    return {"outcome": decision.outcome, "rules": decision.rules} | own


def print_decision(decision: "Decision") -> None:
    from authority.core.reads.words import consequence
    from mandate.numbers import plain

    facts = [decision.id, decision.entry and f"entry {decision.entry}"]
    facts += ["replayed: this is the first answer, and nothing happened again"] * decision.replayed
    details = ", ".join(fact for fact in facts if fact)
    say(
        f"{decision.outcome} ({details})" if details else decision.outcome,
        _COLOURS[decision.outcome],
    )
    for violation in decision.violations:
        where = violation.place or (violation.line and f"line {violation.line}")
        say(f"  {violation.rule}{f' ({where})' if where else ''}: {violation.message}")
        for repair in violation.repairs:
            say(f"    - {repair}")
    for event in decision.events:
        if words := consequence(event):
            say(f"  {words}")
    if decision.fit is not None:
        say(f"  fit: {plain(decision.fit)}", "bold")
    if decision.status:
        say(f"  now {decision.status}. {decision.reason}".rstrip(), "bold")


def finish(decision: "Decision", as_json: bool) -> NoReturn:
    """Print a decision and exit with 0 if it was accepted, else 1."""
    if as_json:
        print_json(decision_fields(decision))
    else:
        print_decision(decision)
    for warning in decision.warnings:
        say(f"warning: {warning}", "yellow", error=True)
    raise typer.Exit(0 if decision else 1)


def run(app: typer.Typer) -> None:
    """Run a program, and turn each error that is raised on purpose into one message."""
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(errors="backslashreplace")
    try:
        try:
            app()
        finally:
            sys.stdout.flush()
    except BrokenPipeError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        sys.exit(1)
    except (NotPermittedError, DamagedLogError) as error:
        _fail(str(error), 1)
    except UnavailableError as error:
        _fail(f"{error} (the order's id is {error.order})" if error.order else str(error), 2)
    except AuthorityError as error:
        _fail(str(error), 2)
    except OSError as error:
        _fail(f"{error.filename}: {error.strerror}" if error.filename else str(error), 2)
    except ValueError as error:
        from mandate import FileError, MandateError

        if isinstance(error, MandateError):
            _fail(f"the mandate does not compile\n{error}", 1)
        if isinstance(error, FileError) or type(error).__name__ == "ValidationError":
            _fail(describe(error), 2)
        raise


def _fail(message: str, status: int) -> NoReturn:
    if "--json" in sys.argv:
        print_json({"error": message})
    say(f"error: {message}", "red", error=True)
    sys.exit(status)
