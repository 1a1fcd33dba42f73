"""Kept connections to one gate, through any proxy that the environment names."""

import os
import re
import time
from urllib.parse import unquote, urlsplit
from urllib.request import getproxies, proxy_bypass

import certifi
import urllib3

from authority.client.protocol import MAX_ANSWER_BYTES
from authority.errors import InputError

_ANSWER_SECONDS = 30
_CONNECT_SECONDS = 5
# A router may forget an idle connection without a word, and a halt must not wait on that one.
_IDLE_SECONDS = 5
_HEADERS = {"content-type": "application/json", "accept-encoding": "identity"}


class Connections:
    def __init__(self, base: str, is_loopback: bool) -> None:
        self._base = base
        self._used = time.monotonic()
        self._pools = _pools(base, is_loopback)

    def close(self) -> None:
        self._pools.clear()

    def post(self, route: str, body: bytes) -> tuple[int, float, bytes]:
        """The status, the seconds to wait before another try, and the body."""
        start = time.monotonic()
        if start > self._used + _IDLE_SECONDS:
            self._pools.clear()
        self._used = start
        response = self._pools.urlopen(
            "POST",
            self._base + route,
            redirect=False,
            body=body,
            preload_content=False,
            decode_content=False,
        )
        content = bytearray()
        while chunk := response.read1(1 << 16):
            content += chunk
            if len(content) > MAX_ANSWER_BYTES or time.monotonic() > start + 2 * _ANSWER_SECONDS:
                response.close()
                raise urllib3.exceptions.ProtocolError("its answer is too long or too slow")
        response.release_conn()
        wait = response.headers.get("retry-after", "")
        return response.status, int(wait) if re.fullmatch("[0-9]{1,6}", wait) else 0, bytes(content)


def _pools(base: str, is_loopback: bool) -> urllib3.PoolManager:
    gate = urlsplit(base)
    own_authorities = os.environ.get("SSL_CERT_FILE") or os.environ.get("SSL_CERT_DIR")
    options = {
        "timeout": urllib3.Timeout(connect=_CONNECT_SECONDS, read=_ANSWER_SECONDS),
        "retries": False,
        "maxsize": 100,
        "ca_certs": None if own_authorities else certifi.where(),
    }
    # Loopback is trusted for being this machine, so no proxy may stand in for it.
    proxies = {} if is_loopback or proxy_bypass(gate.netloc) else getproxies()
    if not (url := proxies.get(gate.scheme) or proxies.get("all")):
        return urllib3.PoolManager(1, _HEADERS, **options)
    try:
        proxy = urllib3.util.parse_url(url if "://" in url else f"http://{url}")
        login = urllib3.make_headers(proxy_basic_auth=proxy.auth and unquote(proxy.auth))
        address = proxy._replace(auth=None).url
        return urllib3.ProxyManager(address, 1, _HEADERS, login, **options)  # type: ignore[arg-type]
    except ValueError:
        raise InputError(
            "the proxy in the environment is no http:// or https:// URL: correct it, or name the"
            " gate's host in NO_PROXY"
        ) from None
