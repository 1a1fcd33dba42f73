"""What stands before every route of the console.

1. The request names this server, so that no other site can point a name of its own at it.
2. It carries the token. There is no cookie, so a browser adds nothing to a forged request.
3. What changes anything has the token in a header, and comes from the console's own page.
4. No answer can be framed, cached, or made to load or run anything from elsewhere.
"""

from ipaddress import ip_address
from urllib.parse import urlsplit

from starlette.requests import Request
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from authority.serve.lending import matches

_POLICY = (
    "default-src 'none'; script-src 'self'; style-src 'self'; img-src 'self'; connect-src 'self';"
    " base-uri 'none'; form-action 'none'; frame-ancestors 'none'"
)
_HEADERS = [
    (b"content-security-policy", _POLICY.encode()),
    (b"x-frame-options", b"DENY"),
    (b"x-content-type-options", b"nosniff"),
    (b"referrer-policy", b"no-referrer"),
    (b"cache-control", b"no-store"),
    (b"cross-origin-opener-policy", b"same-origin"),
    (b"cross-origin-resource-policy", b"same-origin"),
]
_OF_A_PROXY = ("forwarded", "x-forwarded-for", "x-forwarded-host", "x-real-ip")


def is_loopback(host: str) -> bool:
    try:
        return ip_address(host).is_loopback
    except ValueError:
        return host == "localhost"


class Guard:
    """`public` is the origin under which a proxy shows the console. With `alone`, none may."""

    def __init__(
        self, app: ASGIApp, token: str, host: str, public: str | None, *, alone: bool
    ) -> None:
        self._app = app
        self._token = token
        self._host = host.lower()
        self._public = public
        self._alone = alone

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return

        async def sealed(message: Message) -> None:
            if message["type"] == "http.response.start":
                message["headers"] = [*message.get("headers", ()), *_HEADERS]
            await send(message)

        await (self._refusal(Request(scope)) or self._app)(scope, receive, sealed)

    def _refusal(self, request: Request) -> PlainTextResponse | None:
        headers, origins = request.headers, self._origins(request)
        if headers.get("host", "").lower() not in (urlsplit(each).netloc for each in origins):
            return PlainTextResponse("The console does not go by that name: see its --url.", 403)
        if self._alone and any(name in headers for name in _OF_A_PROXY):
            return PlainTextResponse("An owner's console is not served through a proxy.", 403)
        reads = request.method in ("GET", "HEAD")
        given = headers.get("authorization", "").removeprefix("Bearer ")
        if not matches(given or (reads and request.query_params.get("token")), self._token):
            return PlainTextResponse("Open the whole link that the console printed.", 401)
        origin, site = headers.get("origin"), headers.get("sec-fetch-site", "same-origin")
        if (origin and origin not in origins) or (not reads and site != "same-origin"):
            return PlainTextResponse("Only the console's own page may ask for that.", 403)
        return None

    def _origins(self, request: Request) -> set[str]:
        address, port = request.scope["server"]
        names = {address, *(["localhost"] if is_loopback(address) else [self._host])}
        hosts = (f"[{name}]" if ":" in name else name for name in names)
        own = {f"http://{host}" + (f":{port}" if port != 80 else "") for host in hosts}
        return own | {self._public} if self._public else own
