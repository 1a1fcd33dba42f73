"""Puts the commands together."""

from importlib import import_module
from typing import Annotated

import typer

from authority.cli.output import examples

# In the order of `--help`.
_MODULES = (
    *(
        "demo",
        "start",
        "orders",
        "reads",
        "activity",
        "plans",
        "owners",
        "signing",
        "inbox",
        "console",
        "watch",
        "reports",
    ),
    *("research", "evidence", "workflows", "audit", "questions", "hindsight"),
    *("serve", "mcp", "broker", "execute", "paper"),
)


def program(wanted: str | None = None) -> typer.Typer:
    """With the name of a command, only that one is built, which is much quicker to start."""
    app = typer.Typer(
        help="Keep a trading agent within a mandate that only its owners can change.",
        epilog=examples(
            "authority demo",
            "authority init desk my.mandate --cash 20000",
            "authority order desk buy 100 NVDA --limit 120",
        ),
        callback=_options,
        no_args_is_help=True,
        add_completion=False,
        pretty_exceptions_enable=False,
        context_settings={"help_option_names": ["-h", "--help"]},
    )
    parts = []
    for module in _MODULES:
        parts.append(import_module(f"authority.cli.{module}").app)
        for command in parts[-1].registered_commands:
            if wanted == (command.name or command.callback.__name__.replace("_", "-")):
                app.registered_commands.append(command)
                return app
    for part in parts:
        app.add_typer(part)
    return app


def _print_version(asked: bool) -> None:
    if asked:
        from importlib.metadata import version

        print(f"authority {version('mandate-authority')}")
        raise typer.Exit


def _options(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, help="Print the version.")
    ] = False,
) -> None:
    """Holds the options that come before a command."""
