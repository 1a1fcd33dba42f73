"""The routes, behind a key id and a secret."""

import json
from collections.abc import Callable
from decimal import Decimal
from typing import NamedTuple, TypeVar

from pydantic import BaseModel
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import JSONResponse, Response
from starlette.routing import Route, WebSocketRoute
from starlette.websockets import WebSocket

from authority.client.account import Account
from authority.errors import (
    AuthorityError,
    InputError,
    NotPermittedError,
    UnavailableError,
    describe,
)
from authority.log.keys import Key
from authority.serve.broker import holdings, lookup, requests, stream, trading
from authority.serve.broker.clock import market_clock
from authority.serve.broker.faults import Fault, uncovered
from authority.serve.broker.shapes import Json
from authority.serve.lending import check_role, matches, secret_for

M = TypeVar("M", bound=BaseModel)

STREAM_PATH = "/stream"

_MAX_BODY_BYTES = 65_536
_METHODS = ("GET", "POST", "PUT", "PATCH", "DELETE")
_RETRY = "It may have taken effect: send it again with the same client_order_id, or look that up."


class Credentials(NamedTuple):
    key_id: str
    secret: str

    def admit(self, key_id: object, secret: object) -> bool:
        return matches(key_id, self.key_id) & matches(secret, self.secret)


def credentials_for(account: Account, key: Key) -> Credentials:
    key_id = "AU" + secret_for("broker id", account.id, key)[:18].upper()
    return Credentials(key_id, secret_for("broker", account.id, key))


class _Call(NamedTuple):
    account: Account
    # The order or the symbol in the path.
    name: str
    parameters: dict[str, str]
    content: bytes

    def query(self, model: type[M]) -> M:
        return _read(model, lambda: self.parameters)

    def body(self, model: type[M]) -> M:
        return _read(model, lambda: json.loads(self.content, parse_float=Decimal))


def broker_app(account: Account, credentials: Credentials) -> Starlette:
    check_role(account.identity())

    def route(methods: str, path: str, answer: Callable[[_Call], object], status: int) -> Route:
        async def endpoint(request: Request) -> Response:
            try:
                given = map(request.headers.get, ("apca-api-key-id", "apca-api-secret-key"))
                if not credentials.admit(*given):
                    raise Fault(401, "unauthorized: use what `authority broker` printed")
                name, query = request.path_params.get("name", ""), dict(request.query_params)
                call = _Call(account, name, query, await _content(request))
                result = await run_in_threadpool(answer, call)
            except (Fault, AuthorityError) as error:
                fault = _as_fault(error)
                return JSONResponse(fault.body, fault.status)
            return Response(status_code=status) if result is None else JSONResponse(result, status)

        return Route(path, endpoint, methods=methods.split())

    async def listen(socket: WebSocket) -> None:
        await stream.serve(socket, account, credentials.admit)

    routes = [route(*row) for row in _ROUTES]
    return Starlette(routes=[*routes, WebSocketRoute("/{path:path}", listen)])


def _order(call: _Call) -> Json:
    return lookup.shown(call.account, *lookup.by_id(call.account, call.name))


def _order_by_client_id(call: _Call) -> Json:
    name = call.parameters.get("client_order_id", "")
    return lookup.shown(call.account, *lookup.by_client_id(call.account, name))


def _orders(call: _Call) -> list[Json]:
    return lookup.listed(call.account, call.query(requests.OrderFilter))


def _create(call: _Call) -> Json:
    return trading.create(call.account, call.body(requests.NewOrder))


def _replace(call: _Call) -> Json:
    return trading.replace(call.account, call.name, call.body(requests.Change))


def _cancel(call: _Call) -> None:
    ticket, _ = lookup.by_id(call.account, call.name)
    trading.cancel(call.account, lookup.latest(call.account, ticket))


def _positions(call: _Call) -> list[Json]:
    status = call.account.status()
    return [holdings.position(status, each) for each in status.positions]


def _position(call: _Call) -> Json:
    status = call.account.status()
    return holdings.position(status, holdings.held(status, call.name))


def _close(call: _Call) -> Json:
    return trading.close(call.account, call.name, call.query(requests.Part))


def _close_all(call: _Call) -> list[Json]:
    return trading.close_all(call.account, call.query(requests.CloseAll).cancel_orders)


def _assets(call: _Call) -> list[Json]:
    return holdings.assets(call.account, call.query(requests.AssetFilter))


def _uncovered(call: _Call) -> None:
    fix = "It serves /v2/account, clock, assets, positions and orders, and /stream."
    raise uncovered(f"This request for /{call.name[:80]}", fix, 501)


_ROUTES: tuple[tuple[str, str, Callable[[_Call], object], int], ...] = (
    ("GET", "/v2/account", lambda call: holdings.summary(call.account), 200),
    ("GET", "/v2/clock", lambda call: market_clock(call.account.now()), 200),
    ("GET", "/v2/assets", _assets, 200),
    ("GET", "/v2/assets/{name:path}", lambda call: holdings.asset(call.account, call.name), 200),
    ("GET", "/v2/positions", _positions, 200),
    ("DELETE", "/v2/positions", _close_all, 207),
    ("GET", "/v2/positions/{name:path}", _position, 200),
    ("DELETE", "/v2/positions/{name:path}", _close, 200),
    ("POST", "/v2/orders", _create, 200),
    ("GET", "/v2/orders", _orders, 200),
    ("DELETE", "/v2/orders", lambda call: trading.cancel_all(call.account), 207),
    ("GET", "/v2/orders:by_client_order_id", _order_by_client_id, 200),
    ("GET", "/v2/orders/{name}", _order, 200),
    ("PATCH", "/v2/orders/{name}", _replace, 200),
    ("DELETE", "/v2/orders/{name}", _cancel, 204),
    (" ".join(_METHODS), "/{name:path}", _uncovered, 501),
)


async def _content(request: Request) -> bytes:
    content = b""
    async for chunk in request.stream():
        content += chunk
        if len(content) > _MAX_BODY_BYTES:
            raise Fault(413, f"a request has at most {_MAX_BODY_BYTES:,} bytes")
    return content


def _read(model: type[M], given: Callable[[], object]) -> M:
    try:
        return model.model_validate(given())
    except (RecursionError, ArithmeticError, json.JSONDecodeError, UnicodeDecodeError):
        raise Fault(422, "the body is not usable JSON") from None
    except ValueError as error:
        raise Fault(422, describe(error)) from None


def _as_fault(error: Exception) -> Fault:
    match error:
        case Fault():
            return error
        case InputError():
            return Fault(422, str(error))
        case NotPermittedError():
            return Fault(403, str(error), rules=["authority"], fit=None)
        case UnavailableError():
            return Fault(503, f"The gate did not answer ({error}). {_RETRY}")
    return Fault(500, str(error))
