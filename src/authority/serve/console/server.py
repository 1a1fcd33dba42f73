"""A console on a port, and the link that opens it."""

import secrets
import threading
from collections.abc import Iterator
from contextlib import contextmanager
from urllib.parse import urlsplit

from authority.client.account import Account
from authority.errors import InputError
from authority.log.keys import Key
from authority.serve.console.guard import Guard, is_loopback
from authority.serve.console.routes import application
from authority.serve.console.site import Site
from authority.serve.lending import secret_for
from authority.serve.listening import Endpoint

_WILDCARDS = {"//0.0.0.0:": "//127.0.0.1:", "//[::]:": "//[::1]:"}


class Console:
    """`public` is the https address at which a proxy shows it. `url` carries the token."""

    def __init__(
        self,
        account: Account,
        key: Key,
        *,
        host: str = "127.0.0.1",
        port: int = 0,
        public: str | None = None,
    ) -> None:
        account = account.acting_as(key)
        self.principal = account.identity()
        is_owner = self.principal.role == "owner"
        if is_owner and (public or not is_loopback(host)):
            raise InputError(
                "an owner's key is served on loopback only: leave out --host and --url or, for a"
                " phone, enroll a guardian and give its key with --key"
            )
        origin = _origin(public) if public else None
        # A phone's bookmark must outlast a restart. Any other link ends with its process.
        token = (
            secret_for(f"console {origin}", account.id, key)
            if origin
            else secrets.token_urlsafe(24)
        )
        self._site = Site(account, key, token)
        guarded = Guard(application(self._site), token, host, origin, alone=is_owner)
        self.endpoint = Endpoint(guarded, host, port)
        self.listening = base = self.endpoint.url
        for wildcard, loopback in _WILDCARDS.items():
            base = base.replace(wildcard, loopback)
        self.url = f"{origin or base}/?token={token}"

    def run(self) -> None:
        with self._site.reading():
            self.endpoint.run()

    @contextmanager
    def aside(self) -> Iterator[None]:
        """Serve on a thread, for as long as the block lasts."""
        thread = threading.Thread(target=self.run, name="console", daemon=True)
        thread.start()
        try:
            yield
        finally:
            self.endpoint.stop()
            thread.join()


def _origin(public: str) -> str:
    """As a browser spells it."""
    try:
        parts = urlsplit(public.strip())
        bare = not (parts.path.strip("/") or parts.query or parts.fragment or "@" in parts.netloc)
        if parts.scheme == "https" and parts.hostname and parts.port != 0 and bare:
            return "https://" + parts.netloc.lower().removesuffix(":443").encode("idna").decode()
    except ValueError:
        pass
    raise InputError("--url is an https address with no path, such as https://desk.example.org")
