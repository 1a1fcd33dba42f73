"""Listens, serves, and stops cleanly."""

import logging
import sys
from collections.abc import Sequence
from contextlib import ExitStack, suppress

import uvicorn

from authority.gate.clocks import Clock, checked_clock
from authority.log.keys import Key
from authority.serve.app import create_app
from authority.serve.catalog import Catalog
from authority.serve.hosting import Hosting
from authority.serve.listening import listen, url_of
from authority.serve.service import Service

_SHUTDOWN_SECONDS = 20
# A busy SQLite account has up to six connections of two files each, and two files more.
_FILES_PER_ACCOUNT = 14
_logger = logging.getLogger("authority.serve")


class Server:
    """It listens once it is made, answers during `run`, and holds nothing open after that."""

    def __init__(
        self,
        places: Sequence[str],
        *,
        gate_keys: Sequence[Key] = (),
        host: str,
        port: int,
        rate: float,
        max_open: int,
        clock: Clock | None = None,
    ) -> None:
        with ExitStack() as stack:
            catalog = Catalog(places, gate_keys, clock)
            hosting = Hosting(catalog, _affordable(max_open), checked_clock(clock))
            service = Service(hosting, rate)
            stack.callback(service.close)
            self.accounts = list(catalog.homes)
            if len(self.accounts) == 1:
                hosting.open_now(self.accounts[0])
            self._socket = stack.enter_context(listen(host, port))
            config = uvicorn.Config(
                create_app(service),
                lifespan="off",
                ws="none",
                log_config=None,
                access_log=False,
                server_header=False,
                proxy_headers=False,
                # Longer than clients keep a connection, so that none is closed under a request.
                timeout_keep_alive=75,
                timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
            )
            self._uvicorn = uvicorn.Server(config)
            service.waits.is_over = lambda: self._uvicorn.should_exit
            self._held = stack.pop_all()
        self.url = url_of(host, self._socket)

    def run(self) -> None:
        with self._held:
            _logger.info("started", extra={"fields": {"accounts": len(self.accounts)}})
            self._uvicorn.run([self._socket])
        _logger.info("stopped")

    def stop(self) -> None:
        """Take no more requests, and let `run` return once those in progress are answered."""
        self._uvicorn.should_exit = True


def _affordable(accounts: int) -> int:
    """As many open accounts as leave half of the process's file descriptors for connections."""
    if sys.platform == "win32":
        return accounts
    import resource

    soft, hard = resource.getrlimit(resource.RLIMIT_NOFILE)
    with suppress(ValueError, OSError):
        resource.setrlimit(resource.RLIMIT_NOFILE, (hard, hard))
        soft = hard
    if soft == resource.RLIM_INFINITY:
        return accounts
    return max(1, min(accounts, soft // 2 // _FILES_PER_ACCOUNT))
