"""`authority mcp` and `authority mcp-config`."""

from importlib.util import find_spec
from typing import TYPE_CHECKING

import typer

from authority.cli.options import AccountId, GateKey, KeyFile, Where, on_account, open_account
from authority.cli.output import Json, examples, print_json, say

if TYPE_CHECKING:
    from authority.client.account import Account

app = typer.Typer()


@app.command(
    "mcp",
    rich_help_panel="Services",
    epilog=examples(
        "authority mcp desk --key agent", "authority mcp http://127.0.0.1:8470 --key worker.key"
    ),
)
@on_account("agent")
def serve(account: "Account") -> None:
    """Give a model one key's tools, over MCP on standard input and output.

    An MCP client runs this command: `authority mcp-config` prints what to tell it.
    """
    from authority.extras import require
    from authority.serve.mcp.config import check_role

    # Before the SDK, which is slow to import.
    check_role(account.identity())
    require("mcp.server.lowlevel", "mcp")
    from authority.serve.mcp.server import serve_stdio

    serve_stdio(account)


@app.command(
    "mcp-config",
    rich_help_panel="Services",
    epilog=examples("authority mcp-config desk --key agent"),
)
def config(
    where: Where,
    key: KeyFile = "agent",
    account_id: AccountId = None,
    gate_key: GateKey = None,
    as_json: Json = False,
) -> None:
    """Print the configuration to paste into an MCP client. It is always JSON."""
    from authority.serve.mcp.config import check_role, client_config

    client_config(where, key)  # Refuses a URL with a password before anything is opened.
    with open_account(where, key, account_id, gate_key) as account:
        check_role(account.identity())
        # With its id, a URL cannot come to mean another account.
        pinned = account.id if "://" in where else None
    print_json(client_config(where, key, account=pinned, gate_key=gate_key))
    if find_spec("mcp") is None:
        say('warning: the server needs an extra: run pip install ".[mcp]"', "yellow", error=True)
