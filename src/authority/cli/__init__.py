"""The `authority` program. Its modules parse, call and print.

They import the library inside their functions, so that `--help` starts at once.
"""

from typing import Annotated

import typer

from authority.cli import (
    audit,
    demo,
    evidence,
    execute,
    hindsight,
    inbox,
    mcp,
    orders,
    owners,
    paper,
    questions,
    reads,
    reports,
    research,
    serve,
    signing,
    start,
    workflows,
)
from authority.cli.console import examples, run

app = typer.Typer(
    help="Keep a trading agent within a mandate that only its owners can change.",
    epilog=examples(
        "authority demo",
        "authority init desk my.mandate --cash 20000",
        "authority order desk buy 100 NVDA --limit 120",
    ),
    no_args_is_help=True,
    add_completion=False,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["-h", "--help"]},
)

# In the order of `--help`.
for _module in (
    *(demo, start, orders, reads, owners, signing, inbox, reports),
    *(research, evidence, workflows, audit, questions, hindsight, serve, mcp, execute, paper),
):
    app.add_typer(_module.app)


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"authority {version('mandate-authority')}")
        raise typer.Exit


@app.callback()
def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Holds the options that come before a command."""


def main() -> None:
    run(app)
