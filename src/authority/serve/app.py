"""The routes."""

import asyncio
import logging
import math
import time
from collections.abc import AsyncIterator, Callable
from contextlib import asynccontextmanager
from importlib.metadata import version
from typing import Annotated, Any

from fastapi import FastAPI, Path, Request, Response
from fastapi.responses import JSONResponse, PlainTextResponse
from fastapi.routing import APIRoute
from starlette.exceptions import HTTPException
from starlette.requests import ClientDisconnect

from authority.client import protocol
from authority.client.protocol import Failure, Rejection
from authority.log import envelopes
from authority.serve.admission import SMALL_BYTES
from authority.serve.openapi import Health, signed_route
from authority.serve.service import Exchange, Service
from authority.serve.telemetry import Telemetry

# What all large requests in progress may hold together. Small ones, as a halt is, take none of it.
BULK_BYTES = 96 << 20
UPLOAD_SECONDS = 20
# Whose a large request is shows only once it is read, so turning it away is costly too. Keeping
# the answer back for this long slows a sender that does not wait as told.
HOLD_SECONDS = 1

_JSON = "application/json"
_AccountId = Annotated[str, Path(description="The account's id: 64 hexadecimal digits.")]
_COMMAND = "JSON in base64: `account`, `id`, `kind`, `expires` and `body`."
_READ = "JSON in base64: `account`, `kind`, `expires`, `nonce` and `query`."
_logger = logging.getLogger("authority.serve")


class _Uploads:
    """Takes in bodies, within bounds on their size, their time and their sum."""

    def __init__(self) -> None:
        self._bulk_bytes = 0

    @asynccontextmanager
    async def body(self, request: Request, limit: int) -> AsyncIterator[bytes]:
        too_large = Rejection("too_large", f"the request is over {limit:,} bytes: send less")
        if int(request.headers.get("content-length", 0)) > limit:
            raise too_large
        chunks, size, held = [], 0, 0
        try:
            try:
                async with asyncio.timeout(UPLOAD_SECONDS):
                    async for chunk in request.stream():
                        chunks.append(chunk)
                        size += len(chunk)
                        if size > limit:
                            raise too_large
                        if size > SMALL_BYTES:
                            self._bulk_bytes, held = self._bulk_bytes + size - held, size
                            self._check_room()
            except (TimeoutError, ClientDisconnect):
                raise Rejection(
                    "input", "the request did not arrive whole: send it again"
                ) from None
            chunks = [b"".join(chunks)]
            yield chunks[0]
        finally:
            self._bulk_bytes -= held

    def _check_room(self) -> None:
        if self._bulk_bytes > BULK_BYTES:
            message = "too many large requests are in progress: wait, and send it again"
            raise Rejection("rate", message, wait_seconds=1)


class _PlainRoute(APIRoute):
    """Calls its endpoint at once: resolving parameters costs more than deciding an order."""

    def get_route_handler(self) -> Callable[[Request], Any]:
        async def handle(request: Request) -> Any:
            return await self.endpoint(request=request, **request.path_params)

        return handle


def create_app(service: Service) -> FastAPI:
    app = FastAPI(
        title="mandate-authority",
        summary="Signed commands and reads in, signed answers out.",
        version=version("mandate-authority"),
        # Those pages would run scripts from other hosts.
        docs_url=None,
        redoc_url=None,
        redirect_slashes=False,
        generate_unique_id_function=lambda route: route.name,
    )
    telemetry, uploads = Telemetry(service.hosting), _Uploads()

    async def respond(request: Request, account: str | None, payload_type: str) -> Response:
        start, exchange, headers = time.monotonic(), Exchange(payload_type), {}
        is_read, held = payload_type == protocol.READ, 0.0
        limit = SMALL_BYTES if is_read else envelopes.MAX_ENVELOPE_BYTES
        try:
            async with uploads.body(request, limit) as exchange.body:
                status, content = await service.answer(account, exchange)
        except Rejection as rejection:
            status, content = protocol.STATUSES[rejection.fault.kind], _unsigned(rejection)
            if rejection.wait_seconds:
                is_large, exchange.body = len(exchange.body) > SMALL_BYTES, b""
                held = min(rejection.wait_seconds, HOLD_SECONDS) if is_large else 0
                headers["retry-after"] = str(math.ceil(rejection.wait_seconds - held))
        except Exception:
            _logger.exception("failed", extra={"fields": exchange.facts})
            failed = Rejection("unavailable", "the gate failed: the server's log has the cause")
            status, content = 500, _unsigned(failed)
        if held:
            # Out here, where nothing refers to the body any more.
            await asyncio.sleep(held)
        route = "read" if is_read else "command"
        telemetry.record(route, status, time.monotonic() - start, exchange.facts)
        return Response(content, status, headers, _JSON)

    app.router.route_class = _PlainRoute

    @app.post(protocol.COMMANDS_ROUTE, **signed_route(envelopes.COMMAND, _COMMAND))
    async def send_command(account: _AccountId, request: Request) -> Response:
        """Decide a signed command and log it. Sending the same envelope again is safe."""
        return await respond(request, account, envelopes.COMMAND)

    @app.post(protocol.READS_ROUTE, **signed_route(protocol.READ, _READ))
    async def read(account: _AccountId, request: Request) -> Response:
        """Answer a signed read, as far as the authority matrix grants it."""
        return await respond(request, account, protocol.READ)

    @app.post(protocol.ONLY_ACCOUNT_ROUTE, **signed_route(protocol.READ, _READ))
    async def find_account(request: Request) -> Response:
        """Tell an enrolled key the only account's id: read `identity` with `account` empty."""
        return await respond(request, None, protocol.READ)

    app.router.route_class = APIRoute

    @app.exception_handler(HTTPException)
    async def no_route(request: Request, error: HTTPException) -> Response:
        unknown = Rejection("input", "no route has this method and path: see /openapi.json")
        return Response(_unsigned(unknown), error.status_code, error.headers, _JSON)

    @app.head("/health", include_in_schema=False)
    @app.get("/health", response_model=Health, responses={503: {"model": Health}})
    async def health() -> Response:
        """Whether the server runs and its PostgreSQL databases answer."""
        if await service.hosting.is_healthy():
            return JSONResponse({"status": "ok"})
        return JSONResponse({"status": "unavailable"}, 503)

    @app.get("/metrics", response_class=PlainTextResponse)
    async def metrics() -> Response:
        """Prometheus metrics."""
        return Response(telemetry.metrics(), media_type="text/plain; version=0.0.4")

    return app


def _unsigned(rejection: Rejection) -> bytes:
    return Failure(error=rejection.fault).model_dump_json(exclude_none=True).encode()
