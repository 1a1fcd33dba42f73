"""Requests to Alpaca through alpaca-py, each made once and with a time-out.

Bodies and answers stay raw, because the library's models hold quantities as floats.
"""

import math
import time
from collections.abc import Iterable, Iterator, Mapping
from datetime import UTC, datetime
from functools import partial
from typing import Any

from authority.extras import require
from authority.venues import wire
from authority.venues.protocol import BusyError, RejectedError, VenueError
from authority.venues.wire import Json

PAGE_SIZE = 100
# Of 200 requests a minute, the rest must be enough to follow fills and make statements.
_MOST_KEPT = 120
_SPARE = 5


class NotFoundError(RejectedError, wire.AbsentError):
    """Alpaca itself, not something on the way to it, says that there is no such thing."""


def moment(text: str) -> datetime:
    """A timestamp, or the start of the day that a transfer is dated."""
    parsed = datetime.fromisoformat(text)
    return parsed if parsed.tzinfo else parsed.replace(tzinfo=UTC)


class AlpacaApi:
    def __init__(
        self, environment: Mapping[str, str], live: bool, url: str | None, timeout_seconds: float
    ) -> None:
        trading = require("alpaca.trading.client", "alpaca")
        rest = require("alpaca.common.rest", "alpaca")
        own = rest.BaseURL.TRADING_LIVE if live else rest.BaseURL.TRADING_PAPER
        url = wire.endpoint(url, own.value, live=live)
        self._refusal = rest.APIError
        self._secrets = [
            wire.credential(environment, name)
            for name in ("APCA_API_KEY_ID", "APCA_API_SECRET_KEY")
        ]
        self.access = wire.access(own.value, url, self._secrets[0])
        self.trading = trading.TradingClient(
            *self._secrets, paper=not live, raw_data=True, url_override=url
        )
        self.data = rest.RESTClient(url or rest.BaseURL.DATA, *self._secrets, raw_data=True)
        for client in (self.trading, self.data):
            # The library would repeat a POST after a 504, when the order may have been taken. Its
            # arguments can neither turn that off nor set a time-out.
            client._retry = 0
            client._session.request = partial(client._session.request, timeout=timeout_seconds)
            # Over plain HTTP a proxy would read the credentials.
            client._session.trust_env = not (url and url.lower().startswith("http:"))
        self.trading._session.hooks["response"].append(self._note_allowance)
        # How many requests are left, and the second at which there are more.
        self._allowance = (0, 0)
        self._no_data: tuple[float, str] = (float("-inf"), "")
        # How many requests all but cancels leave untouched.
        self._kept = 0

    def get(self, path: str, **query: object) -> Any:
        self._require_allowance(self._kept)
        return self._call(self.trading.get, path, query)

    def change(self, method: str, path: str, body: Mapping[str, object] | None = None) -> Any:
        self._require_allowance(0 if method == "delete" else self._kept)
        return self._call(getattr(self.trading, method), path, body)

    def open_orders(self, **query: object) -> Any:
        """A halt begins with this list, so it may use what is kept for cancels."""
        self._require_allowance(max(self._kept - _SPARE, 0))
        return self._call(self.trading.get, "/orders", {"status": "open", **query})

    def keep(self, cancels: int) -> None:
        self._kept = min(cancels, _MOST_KEPT) + _SPARE if cancels else 0

    def market_data(self, version: str, path: str, **query: object) -> Any:
        """It has a rate limit of its own, which is no reason to hold up orders and cancels."""
        until, message = self._no_data
        if time.monotonic() >= until:
            try:
                return self._call(partial(self.data.get, api_version=version), path, query)
            except BusyError as error:
                message = str(error)
                self._no_data = (time.monotonic() + error.wait_seconds, message)
        raise VenueError(message)

    def activities(self, kinds: Iterable[str], after: datetime) -> Iterator[Json]:
        """The account's history, newest first, fetching each page as it is reached."""
        query = {
            "activity_types": ",".join(kinds),
            "after": after.isoformat(timespec="seconds"),
            "direction": "desc",
            "page_size": PAGE_SIZE,
        }

        def page(token: str | None) -> tuple[list[Json], str | None]:
            rows = wire.rows(self.get("/account/activities", **query, page_token=token))
            return rows, wire.text(rows[-1]["id"]) if len(rows) >= PAGE_SIZE else None

        return wire.pages(page)

    def _note_allowance(self, response: Any, **_: object) -> None:
        left, reset = (response.headers.get(f"X-RateLimit-{n}", "") for n in ("Remaining", "Reset"))
        if left.isdecimal() and reset.isdecimal():
            self._allowance = (int(left), min(int(reset), int(time.time()) + 60))

    def _require_allowance(self, kept: int) -> None:
        left, reset = self._allowance
        if left <= kept and (wait := reset - time.time()) > 0:
            rest = ", and the rest is kept for cancels" if left else ""
            raise BusyError(f"Alpaca's rate limit is used up{rest}", math.ceil(wait))

    def _call(self, request: Any, path: str, fields: Mapping[str, object] | None) -> Any:
        try:
            return request(path, fields)
        except self._refusal as error:
            raise self._classified(error) from None
        except (OSError, ValueError) as error:
            raise VenueError(f"Alpaca did not answer ({type(error).__name__})") from None

    def _classified(self, error: Any) -> VenueError:
        status = error.status_code
        try:
            said, from_alpaca = str(error.message), True
        except (ValueError, LookupError, TypeError):
            said, from_alpaca = str(error), False
        message = f"Alpaca answered {status}: {wire.scrubbed(said, self._secrets)}"
        if status == 429:
            reset = error.response.headers.get("X-RateLimit-Reset", "")
            seconds = min(int(reset) - int(time.time()), 60) if reset.isdecimal() else None
            return BusyError(message, wire.wait_seconds(seconds))
        if status == 404:
            return NotFoundError(message) if from_alpaca else wire.AbsentError(message)
        if from_alpaca and status in (400, 401, 403, 422):
            return RejectedError(message)
        return VenueError(message)
