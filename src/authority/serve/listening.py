"""A port that is open before its URL is printed, and a web application served on it."""

import signal
import socket

import uvicorn
from starlette.types import ASGIApp

from authority.errors import InputError

# Streams and waits never end by themselves.
_SHUTDOWN_SECONDS = 2


class Endpoint:
    """It listens once it is made, and answers during `run`."""

    def __init__(self, app: ASGIApp, host: str, port: int) -> None:
        self._socket = listen(host, port)
        self.url = url_of(host, self._socket)
        config = uvicorn.Config(
            app,
            log_level="error",
            access_log=False,
            server_header=False,
            proxy_headers=False,
            timeout_keep_alive=75,
            timeout_graceful_shutdown=_SHUTDOWN_SECONDS,
        )
        self._uvicorn = uvicorn.Server(config)

    def stop_on_signals(self) -> None:
        """Uvicorn raises a signal again once stopped, which would end the process unclosed."""
        for number in (signal.SIGINT, signal.SIGTERM):
            signal.signal(number, lambda *_: self.stop())

    def run(self) -> None:
        with self._socket:
            self._uvicorn.run([self._socket])

    def stop(self) -> None:
        self._uvicorn.should_exit = True


def listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family, backlog=2048)
    except (OSError, TypeError) as error:
        raise InputError(
            f"cannot listen on {host}:{port} ({error}): choose another --host or --port"
        ) from None
    # Connections inherit this. Without it a body waits for its head to be acknowledged.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def url_of(host: str, listener: socket.socket) -> str:
    name = f"[{host}]" if ":" in host else host
    return f"http://{name}:{listener.getsockname()[1]}"
