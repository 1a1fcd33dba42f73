"""How the audit commands get at a log: from an export, or from an account."""

import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import open_account
from authority.cli.output import say

if TYPE_CHECKING:
    from authority.audit.replay import Replay

Log = Annotated[
    str, typer.Argument(metavar="LOG", help="An export, or an account's folder or URL.")
]
CheckpointFile = Annotated[
    str | None,
    typer.Option("--checkpoint", metavar="FILE", help="A checkpoint that the log must reach."),
]


@contextmanager
def progress_bar(
    what: str, path: str | None = None, *, bar: bool = True
) -> Iterator[Callable[[int], None] | None]:
    """Where someone is watching, shows how many of a file's bytes are done, or else of entries."""
    if not (bar and sys.stderr.isatty()):
        yield None
        return
    from rich.console import Console
    from rich.progress import Progress, TextColumn

    size = os.path.getsize(path) if path and os.path.isfile(path) else None
    columns = [*Progress.get_default_columns(), TextColumn("" if path else "{task.completed:,}")]
    console = Console(stderr=True)
    # Drawn by hand, since a process with a second thread is not forked.
    shown = Progress(
        *columns, console=console, auto_refresh=False, transient=True, redirect_stdout=False
    )
    with shown as progress:
        task = progress.add_task(what, total=size)
        yield lambda done: progress.update(task, completed=done, refresh=True)


@contextmanager
def export_lines(path: str, *, bar: bool = True) -> Iterator[Iterator[bytes]]:
    from authority.audit.exports import read_lines

    with progress_bar("verifying", path, bar=bar) as progress:
        yield read_lines(path, progress)


@contextmanager
def opened(
    log: str, key: str, account_id: str | None, gate_key: str | None, *, bar: bool = True
) -> Iterator[Iterator[bytes]]:
    from authority.audit.exports import lines_of

    if "://" in log or os.path.isdir(log):
        with (
            open_account(log, key, account_id, gate_key) as account,
            progress_bar("verifying", bar=bar) as progress,
        ):
            yield lines_of(account, progress)
    else:
        with export_lines(log, bar=bar) as lines:
            yield lines


@contextmanager
def replaying(
    log: str, key: str, account_id: str | None, gate_key: str | None, *, bar: bool = True
) -> Iterator["Replay"]:
    """An account's log is trusted no more than an export: both are verified as they are read."""
    from authority.audit.verification import replay_of

    with opened(log, key, account_id, gate_key, bar=bar) as lines:
        replay = replay_of(lines, account_id)
        yield replay
    if replay.differences:
        from authority.audit.summaries import one_line

        first = one_line(str(replay.differences[0]), 500)
        say(f"warning: the log does not verify, and is read as recorded: {first}", error=True)
