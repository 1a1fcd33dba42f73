"""The `authority` program. Its modules parse, call and print.

They import the library inside their functions, so that `--help` starts at once.
"""

import importlib
import pkgutil
from typing import Annotated

import typer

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

for _module in pkgutil.iter_modules(__path__):
    if _commands := getattr(importlib.import_module(f"{__name__}.{_module.name}"), "app", None):
        app.add_typer(_commands)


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
