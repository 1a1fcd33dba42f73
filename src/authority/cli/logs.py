"""How the audit commands get at a log: from an export, or from an account."""

import os
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def export_lines(path: str) -> Iterator[Iterator[bytes]]:
    """An export's lines, with a progress bar where someone is watching."""
    from authority.audit.exports import read_lines

    if not sys.stderr.isatty() or not os.path.isfile(path):
        yield read_lines(path)
        return
    from rich.console import Console
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task("verifying", total=os.path.getsize(path))
        yield read_lines(path, lambda done: bar.update(task, completed=done))
