"""What the broker adapters share: credentials going out, untrusted answers coming in."""

import hashlib
import re
from collections.abc import Callable, Iterable, Iterator, Mapping
from contextlib import contextmanager
from decimal import Decimal, localcontext
from typing import Any

from authority.errors import InputError
from authority.venues.protocol import ZERO, VenueError
from mandate.numbers import ARITHMETIC, to_decimal

TIMEOUT_SECONDS = 10.0
# A history that never ends is a fault at the venue, not something to follow for ever.
MAX_PAGES = 200

Json = dict[str, Any]

# Narrower than a URL, so that no HTTP library can read another host out of it than this does.
_ADDRESS = re.compile(
    r"(?P<scheme>https?)://(?P<host>[a-z0-9.-]+|\[[0-9a-f:]+\])(:[0-9]{1,5})?(/[\w./~%-]*)?",
    re.ASCII | re.IGNORECASE,
)
_LOOPBACK = ("127.0.0.1", "[::1]", "localhost")


class AbsentError(VenueError):
    """There is no such endpoint at this address. Only what is optional may go without."""


def credential(environment: Mapping[str, str], name: str) -> str:
    """A secret from the environment. No message ever shows its value."""
    value = environment.get(name, "").strip()
    if not value:
        raise InputError(f"{name} is not set: put the broker's credential in that variable")
    if not (value.isascii() and value.replace("\n", "").isprintable()):
        raise InputError(f"{name} holds characters that no credential has: copy it again")
    return value


def endpoint(url: str | None, own: str, *, live: bool) -> str | None:
    """The address that stands in for `own`, the broker's in this mode. None if it is the same.

    Credentials never travel in the clear, and without `live` never to a host that may hold money.
    """
    if url is None:
        return None
    address = _ADDRESS.fullmatch(url)
    local = address is not None and address["host"].lower() in _LOOPBACK
    if address is None or not (local or address["scheme"].lower() == "https"):
        raise InputError(
            "a broker's address is https://HOST, or http://127.0.0.1:PORT on this machine, with"
            " no user, password or query"
        )
    url = url.rstrip("/")
    if url.lower().removesuffix(":443") == own:
        return None
    if not (live or local):
        raise InputError(
            f"{address['host']} may trade real money, so it needs --live. Without that, use {own}"
            " by leaving out --broker-url, or a test server on this machine"
        )
    return url


def access(name: str, url: str | None, key_id: str) -> str:
    """Names an address and the key that is used there, without showing the key."""
    return hashlib.sha256(f"{name} {url} {key_id}".encode()).hexdigest()[:16]


def scrubbed(words: str, secrets: Iterable[str]) -> str:
    """A broker's words, fit for the log and a terminal: one short line, no secret, no query."""
    for secret in secrets:
        words = words.replace(secret, "***")
    words = " ".join(re.sub(r"\?\S+=\S+", "", words).split())
    return "".join(c if c.isascii() and c.isprintable() else "?" for c in words[:240])


def number(value: object) -> Decimal:
    """A number that a broker may leave out when it is zero."""
    return ZERO if value is None or value == "" else to_decimal(value)


def positive(value: object) -> Decimal:
    """A price or a quantity that a broker must give."""
    if (figure := to_decimal(value)) <= 0:
        raise ValueError("not above zero")
    return figure


def text(value: object) -> str:
    """An id or a word that a broker must give."""
    if not isinstance(value, str | int) or value == "":
        raise TypeError("no text")
    return str(value)


def rows(value: object) -> list[Json]:
    """A list of objects. An answer of any other shape must not pass for an empty list."""
    if not isinstance(value, list) or not all(isinstance(row, dict) for row in value):
        raise TypeError("no list of objects")
    return value


def pages(fetch: Callable[[Any], tuple[list[Json], Any]]) -> Iterator[Json]:
    """Every row of a list. `fetch` takes a cursor, at first None, and gives a page and the next."""
    cursor = None
    for _ in range(MAX_PAGES):
        page, following = fetch(cursor)
        yield from page
        if not following:
            return
        if following == cursor:
            break
        cursor = following
    raise VenueError("the broker's list goes on without end")


def wait_seconds(retry_after: object) -> float:
    """How long to stay away after a rate limit, within reason."""
    try:
        return float(min(max(to_decimal(retry_after), Decimal(1)), Decimal(3600)))
    except ValueError:
        return 5.0


@contextmanager
def reading(venue: str) -> Iterator[None]:
    """Compute in the product's context, and take an answer of the wrong shape for no answer."""
    try:
        with localcontext(ARITHMETIC):
            yield
    except (LookupError, TypeError, ValueError, AttributeError, ArithmeticError) as error:
        raise VenueError(
            f"{venue} gave an answer that cannot be read ({type(error).__name__})"
        ) from error
