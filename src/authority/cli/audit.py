"""Commands that take a log out of an account, verify it, report on it and put it back."""

from pathlib import Path
from typing import TYPE_CHECKING, Annotated, NoReturn

import typer

from authority.cli.logs import CheckpointFile, Log, export_lines, opened, progress_bar
from authority.cli.options import AccountId, GateKey, KeyFile, load_key, on_account
from authority.cli.output import Json, examples, print_json, say

if TYPE_CHECKING:
    from authority.audit import Verification
    from authority.client.account import Account

app = typer.Typer()

ExportFile = Annotated[str, typer.Argument(metavar="LOG", help="An exported log.")]
ExpectedAccount = Annotated[
    str | None, typer.Option("--account", metavar="ID", help="The account's id, from an owner.")
]


@app.command(rich_help_panel="Audit", epilog=examples("authority export desk log.jsonl"))
@on_account("auditor")
def export(
    account: "Account",
    file: Annotated[str, typer.Argument(help="A new file, or an earlier export. A .gz is packed.")],
    as_json: Json = False,
) -> None:
    """Write the signed log to a file: for auditors, and as the backup."""
    from authority.audit import exports

    with progress_bar("exporting") as progress:
        exports.check_continues(account, file)
        entries = exports.export(account, file, progress=progress)
    if as_json:
        print_json({"file": file, "account": account.id, "entries": entries})
    else:
        say(f"wrote {file}: entries 1 to {entries:,} of account {account.id}")


@app.command(rich_help_panel="Audit", epilog=examples("authority checkpoint desk friday.json"))
@on_account("auditor")
def checkpoint(
    account: "Account",
    file: Annotated[
        Path | None, typer.Argument(help="A new file. Without one, it is printed.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Have the gate sign the log's size and head. Kept elsewhere, that shows a cut tail."""
    from authority.log import checkpoints
    from authority.log.envelopes import from_dsse
    from authority.log.files import create_file

    text = account.checkpoint()
    if file is None:
        print(text, end="")
        return
    made = checkpoints.verify(from_dsse(text, checkpoints.CHECKPOINT))
    create_file(file, text.encode())
    if as_json:
        print_json({"file": str(file)} | dict(made))
    else:
        say(f"wrote {file}: entry {made.size:,} of account {made.account}")
        say("Keep it where whoever runs the gate cannot change it.")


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
    jobs: Annotated[
        int, typer.Option("--jobs", "-j", help="How many processes share a long log.")
    ] = 1,
    as_json: Json = False,
) -> None:
    """Check an export's chain and signatures, and decide every command again."""
    from authority.audit.verification import verify_file

    with progress_bar("verifying", log) as progress:
        verification = verify_file(log, account, checkpoint, every_signature, jobs, progress)
    _finish(verification, as_json)


@app.command(
    rich_help_panel="Audit",
    epilog=examples(
        "authority restore log.jsonl desk --gate-key backup/gate.key",
        "authority restore log.jsonl desk --gate-key gate.key --store postgresql://db/accounts",
    ),
)
def restore(
    log: ExportFile,
    folder: Annotated[Path, typer.Argument(help="A new or empty folder.")],
    store: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep the log in PostgreSQL.")
    ] = None,
    gate_key: Annotated[
        str | None, typer.Option(metavar="FILE", help="The gate's private key, to copy in.")
    ] = None,
    account: ExpectedAccount = None,
    checkpoint: CheckpointFile = None,
    as_json: Json = False,
) -> None:
    """Make an account's folder from an export, if it verifies."""
    from authority.audit.restoring import restore_lines

    key = load_key(gate_key) if gate_key else None
    with export_lines(log) as lines:
        verification = restore_lines(lines, folder, store, key, account, checkpoint)
    if not verification:
        _finish(verification, as_json, "Nothing was restored.", folder=None)
    advice = [f"restored into {folder}", f"Put the principals' keys in {folder / 'keys'}."]
    if key is None:
        advice.append(
            f"It takes no command until the gate's key is there as {folder / 'gate.key'}."
        )
    advice.append("Stop any other gate of this account first: two gates would make two logs.")
    advice.append(
        "The broker may have traded since this export. Start the executor before the agent: it"
        " sends nothing until it has compared the book with the broker. Then `protect` each"
        " position that status shows without its stop."
    )
    _finish(verification, as_json, *advice, folder=str(folder))


@app.command(
    rich_help_panel="Audit",
    epilog=examples("authority report log.jsonl report.html", "authority report desk report.html"),
)
def report(
    log: Log,
    file: Annotated[str, typer.Argument(help="The HTML file to write.")] = "report.html",
    checkpoint: CheckpointFile = None,
    as_json: Json = False,
    key: KeyFile = "auditor",
    account_id: AccountId = None,
    gate_key: GateKey = None,
) -> None:
    """Verify a log and write one self-contained HTML page about it."""
    from authority.audit.report import write_report
    from authority.audit.results import Results
    from authority.audit.verification import replay_of

    results = Results()
    with opened(log, key, account_id, gate_key) as lines:
        verification = write_report(replay_of(lines, account_id, checkpoint), file, results)
    figures = None if verification.fault else results.figures()
    _finish(verification, as_json, f"wrote {file}", file=file, results=figures)


def _finish(verification: "Verification", as_json: bool, *advice: str, **more: object) -> NoReturn:
    from dataclasses import asdict

    if as_json:
        print_json({"verified": bool(verification)} | asdict(verification) | more)
    else:
        first, *rest = str(verification).split("\n")
        say(first, "green" if verification else "red")
        for line in (*rest, *advice):
            say(line)
    raise typer.Exit(0 if verification else 1)
