"""`authority broker`."""

from typing import Annotated

import typer

from authority.cli.options import AccountId, GateKey, KeyFile, Where, key_for, open_account
from authority.cli.output import Json, announce, examples

app = typer.Typer()


@app.command(
    "broker",
    rich_help_panel="Services",
    epilog=examples("authority broker desk --key agent", "authority broker desk --port 0 --json"),
)
def broker(
    where: Where,
    port: Annotated[int, typer.Option(min=0, max=65535, help="0 takes any free one.")] = 8473,
    key: KeyFile = "agent",
    account_id: AccountId = None,
    gate_key: GateKey = None,
    as_json: Json = False,
) -> None:
    """Serve Alpaca's trading API on loopback, so that a bot for alpaca-py trades as one key.

    It prints the URL and the credentials to give the bot. Orders reach a venue only while
    `authority execute` runs.
    """
    from importlib.util import find_spec

    from authority.extras import require

    for module in ("starlette", "uvicorn", "websockets", "exchange_calendars"):
        # The calendar is slow to import, and waits until a bot asks for the clock.
        if find_spec(module) is None:
            require(module, "broker")
    from authority.serve.broker.app import STREAM_PATH, broker_app, credentials_for
    from authority.serve.listening import Endpoint

    own = key_for(where, key)
    with open_account(where, own, account_id, gate_key) as account:
        credentials = credentials_for(account, own)
        endpoint = Endpoint(broker_app(account, credentials), "127.0.0.1", port)
        endpoint.stop_on_signals()
        stream = endpoint.url.replace("http", "ws", 1) + STREAM_PATH
        announce({"url": endpoint.url, "stream_url": stream, **credentials._asdict()}, as_json)
        endpoint.run()
