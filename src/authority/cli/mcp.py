"""`authority mcp` and `authority mcp-config`."""

from importlib.util import find_spec
from typing import Annotated

import typer

from authority.cli.options import AccountId, GateKey, KeyFile, Where, key_for, open_account
from authority.cli.output import Json, announce, examples, print_json, say

app = typer.Typer()


_RefusalsAsResults = Annotated[
    bool,
    typer.Option(
        "--refusals-as-results",
        help="Give a refusal as an ordinary result, for clients that give up on tool errors.",
    ),
]


@app.command(
    "mcp",
    rich_help_panel="Services",
    epilog=examples(
        "authority mcp desk --key agent",
        "authority mcp http://127.0.0.1:8470 --key worker.key",
        "authority mcp desk --http --port 0 --json",
    ),
)
def serve(
    where: Where,
    refusals_as_results: _RefusalsAsResults = False,
    http: Annotated[
        bool, typer.Option("--http", help="Serve streamable HTTP, and print its URL and token.")
    ] = False,
    host: Annotated[str, typer.Option(help="With --http: the address.")] = "127.0.0.1",
    port: Annotated[
        int, typer.Option(min=0, max=65535, help="With --http: the port. 0 takes any free one.")
    ] = 8471,
    key: KeyFile = "agent",
    account_id: AccountId = None,
    gate_key: GateKey = None,
    as_json: Json = False,
) -> None:
    """Give a model one key's tools, over MCP on standard input and output, or over HTTP.

    An MCP client runs this command: `authority mcp-config` prints what to tell it.
    """
    from authority.extras import require
    from authority.serve.lending import check_role, secret_for

    own = key_for(where, key)
    with open_account(where, own, account_id, gate_key) as account:
        # Before the SDK, which is slow to import.
        check_role(account.identity())
        require("mcp.server.lowlevel", "mcp")
        from authority.serve.mcp.server import build_server, serve_stdio

        server = build_server(account, refusals_as_results=refusals_as_results)
        if not http:
            return serve_stdio(server)
        from authority.serve.listening import Endpoint
        from authority.serve.mcp.web import PATH, web_app

        token = secret_for("mcp", account.id, own)
        endpoint = Endpoint(web_app(server, token), host, port)
        endpoint.stop_on_signals()
        announce({"url": endpoint.url + PATH, "token": token}, as_json)
        endpoint.run()


@app.command(
    "mcp-config",
    rich_help_panel="Services",
    epilog=examples("authority mcp-config desk --key agent"),
)
def config(
    where: Where,
    refusals_as_results: _RefusalsAsResults = False,
    key: KeyFile = "agent",
    account_id: AccountId = None,
    gate_key: GateKey = None,
    as_json: Json = False,
) -> None:
    """Print the configuration to paste into an MCP client. It is always JSON."""
    from authority.serve.lending import check_role
    from authority.serve.mcp.config import client_config

    client_config(where, key)  # Refuses a URL with a password before anything is opened.
    with open_account(where, key, account_id, gate_key) as account:
        check_role(account.identity())
        # With its id, a URL cannot come to mean another account.
        pinned = account.id if "://" in where else None
    print_json(
        client_config(
            where, key, account=pinned, gate_key=gate_key, refusals_as_results=refusals_as_results
        )
    )
    if find_spec("mcp") is None:
        say('warning: the server needs an extra: run pip install ".[mcp]"', "yellow", error=True)
