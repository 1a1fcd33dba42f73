"""`authority console`."""

import sys
from importlib.util import find_spec
from typing import TYPE_CHECKING, Annotated

import typer

from authority.cli.options import AccountId, GateKey, KeyFile, Where, key_for, open_account
from authority.cli.output import Json, announce, examples, say

if TYPE_CHECKING:
    from authority.serve.console.server import Console

app = typer.Typer()


def console_class() -> "type[Console]":
    from authority.extras import require

    require("starlette", "http")
    require("uvicorn", "http")
    from authority.serve.console.server import Console

    return Console


@app.command(
    rich_help_panel="Owners",
    epilog=examples(
        "authority console desk",
        "authority console desk --key guardian --url https://desk.example.org",
    ),
)
def console(
    where: Where,
    key: KeyFile = "owner",
    host: Annotated[
        str, typer.Option(help="Where to listen. An owner's key stays on loopback.")
    ] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes a free one.")] = 8480,
    url: Annotated[
        str | None, typer.Option(help="The https address at which your proxy shows it.")
    ] = None,
    account_id: AccountId = None,
    gate_key: GateKey = None,
    as_json: Json = False,
) -> None:
    """Serve a web page that shows the account and acts with one key. Its link is a secret."""
    make = console_class()
    from authority.serve.console.guard import is_loopback

    own = key_for(where, key)
    with open_account(where, own, account_id, gate_key) as account:
        served = make(account, own, host=host, port=port, public=url)
        served.endpoint.stop_on_signals()
        if not (url or is_loopback(host)):
            advice = "whoever watches the network can read the link. Put TLS in front, with --url"
            say(f"warning: {advice}", "yellow", error=True)
        who = served.principal
        if as_json:
            facts = {"url": served.url, "listening": served.listening, "name": who.name}
            announce(facts | {"role": who.role}, as_json)
        else:
            say(f"The console is at {served.url}", "bold")
            say(f"Whoever has that link can act as {who.name}. Stop it with Ctrl-C.")
            if url:
                say(f"Have your proxy pass requests on to {served.listening}")
            sys.stdout.flush()
        if sys.stdout.isatty():
            _print_code(served.url, as_json)
        served.run()


def _print_code(url: str, as_json: bool) -> None:
    if find_spec("segno") is None:
        say('warning: for a QR code, run pip install ".[http]"', "yellow", error=True)
        return
    import segno

    out = sys.stderr if as_json else sys.stdout
    # Blocks are half as tall, and not every terminal's encoding has them.
    segno.make_qr(url).terminal(out, compact=out.encoding.lower() == "utf-8", border=2)
    out.flush()
