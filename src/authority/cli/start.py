"""Making accounts and keys, and running scenarios."""

import os
import re
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import PASSPHRASE_VARIABLE, load_key
from authority.cli.output import Json, examples, print_json, say
from authority.cli.owners import read_mandate
from authority.errors import InputError

if TYPE_CHECKING:
    from authority.log.keys import Key

app = typer.Typer()
keys = typer.Typer(help="Make and show keys.", no_args_is_help=True)
_PANEL = "Start"
app.add_typer(keys, name="key", rich_help_panel=_PANEL)

Encrypt = Annotated[
    bool,
    typer.Option("--encrypt", help=f"Ask for a passphrase, or take {PASSPHRASE_VARIABLE}."),
]


@app.command(
    rich_help_panel=_PANEL,
    epilog=examples(
        "authority init desk my.mandate --cash 20000",
        "authority init desk --template day-trader --cash 30000 --encrypt",
        "authority init desk my.mandate --owner-key ~/.ssh/id_ed25519",
        "authority init fund fund.mandate --owner-key me.key --owner-key partner=partner.pub",
    ),
)
def init(
    folder: Annotated[Path, typer.Argument(metavar="DIR", help="A new or empty folder.")],
    file: Annotated[Path | None, typer.Argument(metavar="[MANDATE]")] = None,
    template: Annotated[
        str | None,
        typer.Option(help="retail-crypto, day-trader, fund, perpetuals, long-only or prop-firm."),
    ] = None,
    cash: Annotated[str | None, typer.Option(help="The opening balance.")] = None,
    owner_key: Annotated[
        list[str] | None,
        typer.Option(
            metavar="[NAME=]FILE",
            help="An owner's own key, which is not copied, or the .pub of one who is elsewhere.",
        ),
    ] = None,
    encrypt: Encrypt = False,
    store: Annotated[
        str | None, typer.Option(metavar="URL", help="Keep the log in PostgreSQL.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Make an account from a mandate, with keys for every role."""
    from authority.client import templates
    from authority.client.founding import create_account
    from authority.core.charter.governance import ONE_KEY_FROM_LOCKED

    if (file is None) == (template is None):
        raise InputError("give either a mandate file or --template")
    text = read_mandate(file) if file else templates.template(template or "")
    owners = _owners(owner_key or [])
    absent = [name for name, key in owners.items() if isinstance(key, str)]
    passphrase = _new_passphrase() if encrypt else None
    with create_account(
        folder, text, cash=cash, owners=owners, passphrase=passphrase, store=store
    ) as account:
        matrix = account.matrix()
    steps = _joining(account.id, absent, matrix.quorum)
    if as_json:
        told = {"absent": absent, "next": steps} if absent else {}
        print_json({"account": account.id, "folder": str(folder), **dict(matrix), **told})
        return
    say(f"Made the account {account.id} in {folder}", "green")
    names = [each.name for each in matrix.principals if each.name not in owners]
    say(f"Keys in {folder / 'keys'}: {', '.join(names)}")
    if sum(each.role == "owner" for each in matrix.principals) <= matrix.quorum:
        say(f"warning: {ONE_KEY_FROM_LOCKED}", "yellow", error=True)
    say("Before real money, move the owners' keys off this machine.")
    for step in steps:
        say(step)
    say(f"Next: authority status {folder}", "dim")


def _owners(given: list[str]) -> "dict[str, Key | str]":
    """Each owner's key, or its public half if it cannot sign here."""
    from authority.client.founding import owner_names
    from authority.log.keys import NoPrivateKeyError, public_key

    named: list[tuple[str, Key | str]] = []
    for text in given:
        found = None if os.path.isfile(text) else re.fullmatch(r"([\w.-]+)=(.+)", text)
        name, source = (found[1], os.path.expanduser(found[2])) if found else ("", text)
        is_key_itself = re.fullmatch(r"ssh-\S+ .+|[0-9a-fA-F]{64}", source)
        try:
            named.append((name, public_key(source) if is_key_itself else load_key(source)))
        except NoPrivateKeyError:
            named.append((name, public_key(source)))
    # If nobody can sign here, the first name goes to a key that is made here.
    first = all(isinstance(key, str) for _, key in named)
    usual = owner_names(len(named) + first)[first:]
    owners = {name or other: key for (name, key), other in zip(named, usual, strict=True)}
    if len(owners) < len(named):
        raise InputError("two owners have one name: give each its own, as --owner-key NAME=FILE")
    return owners


def _joining(account: str, absent: list[str], quorum: int) -> list[str]:
    if not absent:
        return []
    reach = f"ACCOUNT --account {account} --key THEIR_KEY"
    steps = [
        f"Enrolled as owners, without having signed: {', '.join(absent)}. Send them the account's"
        " id and these steps, where ACCOUNT is the URL that `authority serve` prints:",
        f"  1. See that the owners are who they should be: authority matrix {reach}",
        f"  2. Read the mandate before any money goes in: authority mandate {reach}",
    ]
    if quorum > 1:
        steps.append(
            f"  3. A change takes {quorum} owners. One writes it with --out FILE, each runs"
            " `authority sign FILE --key THEIR_KEY`, and anyone runs `authority deliver`."
        )
    return steps


@keys.command("new", epilog=examples("authority key new news.key"))
def new_key(file: Path, encrypt: Encrypt = False, as_json: Json = False) -> None:
    """Write a new private key, and its public key beside it. No file is ever overwritten."""
    from authority.log.keys import Key

    key = Key.generate()
    key.save(file, _new_passphrase() if encrypt else None)
    _print_public(key.public, as_json)


@keys.command("show", epilog=examples("authority key show desk/keys/agent.pub"))
def show_key(file: str, as_json: Json = False) -> None:
    """Print a key's public half, as the roster has it."""
    from authority.log.keys import PassphraseError, public_key

    try:
        public = public_key(file)
    except PassphraseError:
        public = load_key(file).public
    _print_public(public, as_json)


@app.command(
    "test",
    rich_help_panel=_PANEL,
    epilog=examples("authority test fixtures", "authority test limits.yaml --export logs"),
)
def run_scenarios(
    paths: Annotated[list[Path], typer.Argument(metavar="PATH...", help="YAML files or folders.")],
    export: Annotated[
        Path | None, typer.Option(metavar="DIR", help="Keep each log there as NAME.jsonl.")
    ] = None,
    as_json: Json = False,
) -> None:
    """Run scenarios, each on a new account, and audit their logs."""
    from authority.scenarios import load_scenarios, run_scenario

    scenarios = load_scenarios(*paths)
    names = [re.sub(r"[^\w.-]+", "-", each.name).strip(".")[:150] + ".jsonl" for each in scenarios]
    if export:
        if len({name.lower() for name in names}) < len(names):
            raise InputError("two scenarios would be exported under one name: rename one")
        export.mkdir(parents=True, exist_ok=True)
    results = []
    for scenario, name in zip(scenarios, names, strict=True):
        results.append(result := run_scenario(scenario, export and export / name))
        if not as_json:
            say(str(result), "" if result else "red")
    failed = sum(not result for result in results)
    if as_json:
        print_json({"passed": len(results) - failed, "failed": failed, "scenarios": results})
    else:
        say(f"{len(results) - failed} passed, {failed} failed", "red" if failed else "green")
    raise typer.Exit(1 if failed else 0)


def _print_public(public: str, as_json: bool) -> None:
    if as_json:
        print_json({"public": public})
    else:
        say(public)


def _new_passphrase() -> str:
    if passphrase := os.environ.get(PASSPHRASE_VARIABLE):
        return passphrase
    if not sys.stdin.isatty():
        raise InputError(f"--encrypt needs a passphrase, in {PASSPHRASE_VARIABLE} or at a terminal")
    return str(typer.prompt("Passphrase", hide_input=True, confirmation_prompt=True, err=True))
