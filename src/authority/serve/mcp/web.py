"""MCP over streamable HTTP, for whoever has the token and is no web page from elsewhere."""

import re

from mcp.server.lowlevel import Server
from mcp.server.transport_security import TransportSecuritySettings
from starlette.datastructures import Headers
from starlette.responses import JSONResponse
from starlette.types import ASGIApp, Receive, Scope, Send

from authority.serve.lending import matches

PATH = "/mcp"

_LOCAL_ORIGIN = re.compile(r"https?://(127\.0\.0\.1|localhost|\[::1\])(:[0-9]{1,5})?")


def web_app(server: Server[None], token: str) -> ASGIApp:
    # The SDK's own check would also turn away the host name of a proxy in front.
    unchecked = TransportSecuritySettings(enable_dns_rebinding_protection=False)
    inner = server.streamable_http_app(streamable_http_path=PATH, transport_security=unchecked)

    async def guarded(scope: Scope, receive: Receive, send: Send) -> None:
        refusal = None if scope["type"] == "lifespan" else _refusal(Headers(scope=scope), token)
        await (refusal or inner)(scope, receive, send)

    return guarded


def _refusal(headers: Headers, token: str) -> JSONResponse | None:
    if not all(map(_LOCAL_ORIGIN.fullmatch, headers.getlist("origin"))):
        return JSONResponse({"error": "web pages from other hosts may not call this server"}, 403)
    scheme, _, given = headers.get("authorization", "").partition(" ")
    if scheme.lower() == "bearer" and matches(given.strip(), token):
        return None
    message = "send the token that `authority mcp --http` printed, as Authorization: Bearer TOKEN"
    return JSONResponse({"error": message}, 401, {"www-authenticate": "Bearer"})
