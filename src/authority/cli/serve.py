"""`authority serve`: the gate over HTTP."""

import signal
import sys
from typing import Annotated

import typer

from authority.cli.options import load_key
from authority.cli.output import Json, examples, say

app = typer.Typer()

# A halt gives up the interpreter some dozens of times, for the store and the network. While a draft
# is being sorted it waits this long to get it back each time, and Python's default is 5 ms.
_SWITCH_SECONDS = 0.0002


@app.command(
    rich_help_panel="Services",
    epilog=examples(
        "authority serve desk",
        "authority serve accounts --port 9000",
        "authority serve postgresql://gate@db/trading --gate-key gate.key",
    ),
)
def serve(
    accounts: Annotated[
        list[str],
        typer.Argument(
            metavar="ACCOUNT...", help="Account folders, folders of them, or postgresql:// URLs."
        ),
    ],
    host: Annotated[str, typer.Option(help="The address to listen on.")] = "127.0.0.1",
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free port.")] = 8470,
    gate_keys: Annotated[
        list[str] | None,
        typer.Option(
            "--gate-key",
            metavar="FILE",
            help="A private key of the gate, for accounts with no folder. Repeat it for several.",
        ),
    ] = None,
    rate: Annotated[
        int,
        typer.Option(min=1, max=10**9, help="Requests a second for each key; a tenth for workers."),
    ] = 500,
    max_open: Annotated[int, typer.Option(min=1, help="Accounts to keep in memory.")] = 256,
    as_json: Json = False,
) -> None:
    """Serve accounts over HTTP until interrupted. The first line printed ends in the URL."""
    import json

    from authority.extras import require

    for module in ("fastapi", "uvicorn", "prometheus_client"):
        require(module, "http")
    from authority.serve.server import Server
    from authority.serve.telemetry import log_to_standard_error

    keys = [load_key(key) for key in gate_keys or ()]
    log_to_standard_error()
    server = Server(accounts, gate_keys=keys, host=host, port=port, rate=rate, max_open=max_open)
    # Uvicorn raises the signal again when it has stopped, which would end the process unclosed.
    for number in (signal.SIGINT, signal.SIGTERM):
        signal.signal(number, lambda *_: server.stop())
    count = len(server.accounts)
    if as_json:
        # On one line, as the reader cannot wait for the end of the output.
        print(json.dumps({"url": server.url, "accounts": count}))
    else:
        say(f"serving {count:,} account{'s' * (count != 1)} at {server.url}")
    sys.stdout.flush()
    sys.setswitchinterval(_SWITCH_SECONDS)
    server.run()
