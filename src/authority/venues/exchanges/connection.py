"""Requests to an exchange through ccxt, each made once, to one address, and with a time-out.

ccxt signs, names errors and lists markets. Answers stay raw, because its unified readers hold
numbers as floats and take an empty answer for an account that holds nothing.
"""

import logging
from collections.abc import Mapping
from dataclasses import dataclass
from typing import Any
from urllib.parse import urlsplit

from authority.extras import require
from authority.venues import wire
from authority.venues.exchanges.allowance import Allowance, Limit
from authority.venues.protocol import ArchivedError, BusyError, RejectedError, VenueError

_VARIABLES = {
    "apiKey": "CCXT_API_KEY",
    "secret": "CCXT_SECRET",
    "password": "CCXT_PASSWORD",
    "walletAddress": "CCXT_WALLET_ADDRESS",
    "privateKey": "CCXT_PRIVATE_KEY",
}


class UnknownOrderError(RejectedError):
    """The exchange itself says that it has no such order."""


@dataclass(frozen=True, kw_only=True)
class Dialect:
    # ccxt's word for the markets that are traded here.
    markets: str
    limit: Limit
    # Whether it bans an address that goes on asking after a 429.
    bans: bool = False
    # Verdicts of a limit on new orders alone, which cancels need not wait out.
    rationed: tuple[str, ...] = ()
    # The field in which an answer gives its verdict.
    verdict: str
    # Verdicts after which the request may have been carried out all the same.
    unsettled: tuple[str, ...] = ()
    archived: tuple[str, ...] = ()


class Connection:
    def __init__(
        self,
        exchange: str,
        dialect: Dialect,
        environment: Mapping[str, str],
        live: bool,
        url: str | None,
        timeout_seconds: float,
    ) -> None:
        self.name = f"ccxt:{exchange} ({'live' if live else 'sandbox'})"
        self.live = live
        self._dialect = dialect
        self._allowance = Allowance(self.name, dialect.limit)
        self._ccxt = require("ccxt", "ccxt")
        options = {"fetchMarkets": {"types": [dialect.markets]}, "fetchMargins": False}
        self.client = client = getattr(self._ccxt, exchange)(
            {"timeout": int(timeout_seconds * 1000), "enableRateLimit": False, "options": options}
        )
        client.options["maxRetriesOnFailure"] = 0
        # At Hyperliquid, listing currencies also signs a builder fee and sets a referrer.
        client.has["fetchCurrencies"] = False
        # At debug level ccxt would log its request headers, which hold the key.
        client.logger = logging.Logger("ccxt", logging.WARNING)
        if not live:
            client.set_sandbox_mode(True)
        apis = client.urls["api"]
        own = urlsplit(client.implode_hostname(apis.get("private") or apis["rest"]))
        if base := wire.endpoint(url, f"https://{own.netloc}", live=live):
            client.urls["api"] = {api: base + urlsplit(apis[api]).path for api in apis}
        self._secrets = []
        for field, variable in _VARIABLES.items():
            if client.requiredCredentials[field]:
                self._secrets.append(wire.credential(environment, variable))
                setattr(client, field, self._secrets[-1])
        self.access = wire.access(self.name, base, self._secrets[0])
        self._response: Any = None
        self._request, client.session.request = client.session.request, self._exchanged

    def call(self, method: str, fields: object, weight: int, *, cancelling: bool = False) -> Any:
        """Call one of the client's methods, whose request has that weight in the rate limit."""
        self._allowance.spend(method, weight, cancelling=cancelling)
        self._response = None
        # With this set, ccxt takes Binance's refusal of a key's rights for a rate limit.
        self.client.options["hasAlreadyAuthenticatedSuccessfully"] = False
        try:
            return getattr(self.client, method)(fields)
        except self._ccxt.BaseError as error:
            raise self._classified(error) from None

    def _exchanged(self, *arguments: Any, headers: dict[str, str], **options: Any) -> Any:
        # ccxt names itself to Bybit as the order's referrer.
        headers.pop("Referer", None)
        self._response = self._request(
            *arguments, headers=headers, allow_redirects=False, **options
        )
        self._allowance.observe(self._response.headers)
        return self._response

    def _classified(self, error: Exception) -> VenueError:
        ccxt, dialect, response = self._ccxt, self._dialect, self._response
        if response is None:
            return VenueError(f"{self.name} did not answer ({type(error).__name__})")
        status, reply = response.status_code, self.client.parse_json(response.text.strip())
        words = wire.scrubbed(response.text or response.reason, self._secrets)
        message = f"{self.name} answered {status}: {words}"
        verdict = reply.get(dialect.verdict) if isinstance(reply, dict) else None
        if status >= 500 or str(verdict) in dialect.unsettled or "duplicate" in words.lower():
            return VenueError(message)
        is_limit = isinstance(error, ccxt.RateLimitExceeded | ccxt.DDoSProtection)
        if is_limit or str(verdict) in dialect.rationed:
            wait = response.headers.get("Retry-After", min(dialect.limit.seconds, 5))
            bans = dialect.bans and str(verdict) not in dialect.rationed
            return BusyError(message, wire.wait_seconds(wait), bans=bans)
        if status in (404, 422):
            return wire.AbsentError(message)
        if str(verdict) in dialect.archived:
            return ArchivedError(message)
        if isinstance(error, ccxt.AuthenticationError | ccxt.InvalidNonce):
            return RejectedError(message)
        if verdict is None or isinstance(error, ccxt.OperationFailed):
            return VenueError(message)
        return (UnknownOrderError if isinstance(error, ccxt.OrderNotFound) else RejectedError)(
            message
        )
