"""The `trade_updates` stream: a bot authenticates, listens, and is told what happens from then."""

import asyncio
import json
from collections.abc import Callable
from contextlib import suppress
from typing import Any

from starlette.websockets import WebSocket, WebSocketDisconnect

from authority.client.account import Account
from authority.client.asynchronous import AsyncAccount
from authority.errors import AuthorityError, UnavailableError
from authority.serve.broker.shapes import Json
from authority.serve.broker.updates import trade_updates

_STREAM = "trade_updates"
_GREETING_SECONDS = 10
_RETRY_SECONDS = 1
_WAIT_SECONDS = 60


async def serve(
    socket: WebSocket, account: Account, is_known: Callable[[object, object], bool]
) -> None:
    await socket.accept()
    with suppress(WebSocketDisconnect):
        try:
            await _converse(socket, account, is_known)
        except TimeoutError:
            await socket.close(1008, "authenticate first")
        except AuthorityError as error:
            await socket.send_json({"action": "error", "data": {"error_message": str(error)}})
            await socket.close(1011)


async def _converse(
    socket: WebSocket, account: Account, is_known: Callable[[object, object], bool]
) -> None:
    said = await asyncio.wait_for(_heard(socket), _GREETING_SECONDS)
    # Alpaca takes two forms of greeting.
    names = ("key", "secret") if said.get("action") == "auth" else ("key_id", "secret_key")
    admitted = is_known(*map(said.get, names))
    entry = (await asyncio.to_thread(account.status)).entry if admitted else 0
    verdict = "authorized" if admitted else "unauthorized"
    await _say(socket, "authorization", {"action": "authenticate", "status": verdict})
    if not admitted:
        return await socket.close(1008)
    listens = False
    while True:
        hearing = asyncio.create_task(_heard(socket))
        try:
            while listens and not hearing.done():
                entry = await _tell(socket, account, entry, hearing)
            streams = (await hearing).get("streams")
        finally:
            hearing.cancel()
        if isinstance(streams, list):
            listens = _STREAM in streams
            await _say(socket, "listening", {"streams": [_STREAM] * listens})


async def _tell(
    socket: WebSocket, account: Account, entry: int, hearing: asyncio.Task[Json]
) -> int:
    """Sends the next updates, unless the bot speaks first, and gives the entry that it reached."""
    waiting = asyncio.create_task(AsyncAccount(account).events(entry, _WAIT_SECONDS, limit=50))
    try:
        await asyncio.wait([waiting, hearing], return_when=asyncio.FIRST_COMPLETED)
        events = waiting.result() if waiting.done() else ()
        updates = [await asyncio.to_thread(trade_updates, account, event) for event in events]
    except UnavailableError:
        # To hang up would lose whatever happens before the bot is back.
        await asyncio.sleep(_RETRY_SECONDS)
        return entry
    finally:
        waiting.cancel()
    for update in (each for group in updates for each in group):
        await _say(socket, _STREAM, update)
    return events[-1].entry if events else entry


async def _heard(socket: WebSocket) -> Json:
    """A message's fields, with those of its `data`. One that is no JSON object has none."""
    message = await socket.receive()
    if message["type"] == "websocket.disconnect":
        raise WebSocketDisconnect
    try:
        said: Any = json.loads(message.get("text") or message.get("bytes") or "")
        return dict(said | said.get("data", {}))
    except (ValueError, TypeError, AttributeError, RecursionError):
        return {}


async def _say(socket: WebSocket, stream: str, data: Json) -> None:
    await socket.send_json({"stream": stream, "data": data})
