"""Commands that take a log out of an account, verify it and put it back."""

from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.console import Json, examples, print_json, say
from authority.cli.logs import export_lines

if TYPE_CHECKING:
    from authority.audit import Verification

app = typer.Typer()

ExportFile = Annotated[str, typer.Argument(metavar="LOG", help="An exported log.")]
ExpectedAccount = Annotated[
    str | None, typer.Option("--account", metavar="ID", help="The account's id, from an owner.")
]
CheckpointFile = Annotated[
    str | None,
    typer.Option("--checkpoint", metavar="FILE", help="A checkpoint that the log must reach."),
]
Jobs = Annotated[int, typer.Option("--jobs", "-j", help="Threads that check signatures.")]


@app.command(
    rich_help_panel="Audit",
    epilog=examples(
        "authority verify log.jsonl",
        "authority verify log.jsonl --account ID --checkpoint friday.json",
    ),
)
def verify(
    log: ExportFile,
    account: ExpectedAccount = None,
    checkpoint: CheckpointFile = None,
    every_signature: Annotated[
        bool,
        typer.Option(
            "--every-signature", help="Verify the gate's signature even where a later covers it."
        ),
    ] = False,
    jobs: Jobs = 1,
    as_json: Json = False,
) -> None:
    """Check an export's chain and signatures, and decide every command again."""
    from authority.audit.verification import conclude, replay_of

    with export_lines(log) as lines:
        verification = conclude(replay_of(lines, account, checkpoint, every_signature, jobs))
    _finish(verification, as_json)


def _finish(verification: "Verification", as_json: bool, **written: str) -> None:
    from dataclasses import asdict

    if as_json:
        print_json({"verified": bool(verification)} | asdict(verification) | written)
    else:
        first, *rest = str(verification).split("\n")
        say(first, "green" if verification else "red")
        for line in (*rest, *(f"{what}: {where}" for what, where in written.items())):
            say(line)
    raise typer.Exit(0 if verification else 1)
