"""Reads of research: tasks, evidence, scores and the rendered context."""

import sys
from collections.abc import Sequence
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import on_account
from authority.cli.output import Json, examples, print_json, say, table
from authority.cli.research import PANEL, duration
from authority.errors import InputError, NotPermittedError

if TYPE_CHECKING:
    from authority.client.account import Account
    from authority.core.reads.views import TaskView
    from authority.core.research.scores import Score

app = typer.Typer()

SymbolFilter = Annotated[str | None, typer.Option("--symbol", help="Only about this instrument.")]
TaskFilter = Annotated[str | None, typer.Option("--task", help="Only from this task.")]
MaxAge = Annotated[str | None, typer.Option(metavar="DURATION", help="Only this fresh, as 15m.")]
Words = Annotated[list[str] | None, typer.Option("--word", help="Only with this in its text.")]
Budget = Annotated[int, typer.Option(min=0, help="The most characters of blocks.")]
_BUDGET = 24_000


@app.command(
    rich_help_panel=PANEL,
    epilog=examples("authority tasks desk", "authority tasks desk filing --key worker"),
)
@on_account("agent")
def tasks(
    account: "Account",
    task: Annotated[str | None, typer.Argument(help="Print this task's handoff.")] = None,
    limit: Annotated[int, typer.Option(help="How many of the latest to list.")] = 100,
    as_json: Json = False,
) -> None:
    """List tasks, or print what one task's worker is told. A worker sees its own."""
    from authority.research import handoff

    if task is not None:
        view = account.task(task)
        if as_json:
            print_json({**dict(view), "handoff": handoff(view)})
        else:
            say(handoff(view))
    elif as_json:
        print_json(account.tasks(limit=limit))
    elif views := account.tasks(limit=limit):
        print_tasks(views)
    else:
        say("There is no task that this key may see.")


def print_tasks(views: "Sequence[TaskView]") -> None:
    figures = ("Attempts left", "Dry runs", "Of them refused", "Claims", "Dropped")
    rows = []
    for view in views:
        task, done = view.task, view.progress
        waits = view.waiting and done.status == "open"
        status = f"waits for {', '.join(view.waiting)}" if waits else done.status
        counts = (done.attempts_left, done.drafts_used, done.drafts_refused, done.claims)
        rows.append((task.task, task.symbol, done.worker, status, *counts, done.dropped))
    table(("Task", "Symbol", "Worker", "Status", *figures), rows, right=figures)


@app.command(
    rich_help_panel=PANEL, epilog=examples("authority evidence desk --symbol NVDA --max-age 1h")
)
@on_account("agent")
def evidence(
    account: "Account",
    symbol: SymbolFilter = None,
    task: TaskFilter = None,
    max_age: MaxAge = None,
    word: Words = None,
    budget: Budget = _BUDGET,
    as_json: Json = False,
) -> None:
    """List claims, summaries and open proposals, with their labels."""
    from authority.research import retrieve

    age = duration(max_age, "--max-age") if max_age else None
    found = retrieve(
        account, symbol=symbol, task=task, max_age=age, words=word or (), budget=budget
    )
    if as_json:
        print_json(found)
        return
    if found.blocks:
        say(str(found))
    if found.dropped:
        say(f"Left out to fit --budget: {found.dropped}.", "yellow")
    elif not found.blocks:
        say("No evidence matches.")


@app.command(
    rich_help_panel=PANEL,
    epilog=examples("authority scores desk", "authority scores desk --by claim --task filing"),
)
@on_account("agent")
def scores(
    account: "Account",
    by: Annotated[str, typer.Option(help="worker, submission or claim.")] = "worker",
    symbol: SymbolFilter = None,
    task: TaskFilter = None,
    as_json: Json = False,
) -> None:
    """Show how timely, on the instrument and supported claims were. No score grants anything."""
    from authority import research

    if by not in ("worker", "submission", "claim"):
        raise InputError("--by: choose worker, submission or claim")
    found = research.scores(account, symbol=symbol, task=task)
    tests = ("Timely", "Right instrument", "Supported")
    if as_json:
        print_json(getattr(found, f"{by}s"))
    elif not found.claims:
        say("No claim matches.")
    elif by == "claim":
        rows = ((name, q.timely, q.instrument, q.supported) for name, q in found.claims.items())
        table(("Claim", *tests), rows)
    else:
        groups = found.workers.items() if by == "worker" else found.submissions.items()
        headers = ("Worker" if by == "worker" else "Submission (entry)", "Claims", *tests)
        table(headers, ((name, *_cells(score)) for name, score in groups), right=("Claims",))


def _cells(score: "Score") -> list[object]:
    tests = (score.timely, score.instrument, score.supported)
    return [score.claims, *(", ".join(f"{n} {answer}" for answer, n in t if n) for t in tests)]


@app.command(
    rich_help_panel=PANEL,
    epilog=examples("authority context desk", "authority context desk --symbol NVDA --json"),
)
@on_account("agent")
def context(
    account: "Account",
    symbol: SymbolFilter = None,
    task: TaskFilter = None,
    max_age: MaxAge = None,
    word: Words = None,
    budget: Budget = _BUDGET,
    as_json: Json = False,
) -> None:
    """Show what a model is told, beside the compiled controls that the gate enforces."""
    from authority.research import render_context

    age = duration(max_age, "--max-age") if max_age else None
    shown = render_context(
        account, symbol=symbol, task=task, max_age=age, words=word or (), budget=budget
    )
    controls = _controls(account)
    if as_json:
        fields = {"messages": shown.messages, "digest": shown.digest, "dropped": shown.dropped}
        print_json(fields | {"controls": controls})
        return
    left = f"[system]\n{shown.system}\n\n[user]\n{shown.user}"
    lines = [f"line {c['line']}  {c['control']}  ({c['rule']})" for c in controls or ()]
    _side_by_side(left, "\n".join(lines) or "This key may not observe the mandate.")
    say(f"digest {shown.digest}", "dim")


def _controls(account: "Account") -> list[dict[str, object]] | None:
    from mandate.controls import rule_code

    try:
        mandate = account.mandate().compiled
    except NotPermittedError:
        return None
    return [
        {"line": each.line, "rule": rule_code(each), "control": each.text(mandate.currency)}
        for each in sorted(mandate.controls, key=lambda control: control.line)
    ]


def _side_by_side(rendered: str, compiled: str) -> None:
    """A ruled column, so that no text on the left can pass for a control on the right."""
    from rich import box
    from rich.console import Console
    from rich.table import Table
    from rich.text import Text

    from mandate.terminal import printable

    grid = Table(box=box.MINIMAL, show_edge=False, pad_edge=False, expand=True)
    grid.add_column("Rendered context", ratio=2, overflow="fold")
    grid.add_column("Compiled controls", ratio=1, overflow="fold")
    grid.add_row(Text(printable(rendered)), Text(printable(compiled)))
    Console(width=None if sys.stdout.isatty() else 160).print(grid)
