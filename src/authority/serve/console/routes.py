"""The console's addresses: a GET for each page and asset, and a POST for each action."""

from importlib.resources import files

from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import HTMLResponse, JSONResponse, PlainTextResponse, Response
from starlette.routing import Route

from authority.errors import AuthorityError, NotPermittedError, UnavailableError, describe
from authority.log.envelopes import MAX_ENVELOPE_BYTES
from authority.serve.console.actions import ACTIONS
from authority.serve.console.site import Site
from mandate import MandateError
from mandate.terminal import printable

_ASSETS = {"page.css": "text/css", "page.js": "text/javascript", "icon.svg": "image/svg+xml"}
_MAX_BODY_BYTES = 2 * MAX_ENVELOPE_BYTES


def application(site: Site) -> Starlette:
    def show(request: Request) -> Response:
        name = request.path_params.get("name", "overview")
        if name in _ASSETS:
            content = (files(__package__) / "pages" / name).read_bytes()
            return Response(content, media_type=_ASSETS[name])
        if name not in site.pages:
            return PlainTextResponse("The console has no such page.", 404)
        return HTMLResponse(site.page(name, request.query_params))

    async def act(request: Request) -> Response:
        action = ACTIONS.get(request.path_params["name"])
        if action is None:
            return _failed("the console has no such action", 404)
        body = bytearray()
        async for chunk in request.stream():
            body += chunk
            if len(body) > _MAX_BODY_BYTES:
                return _failed("that is too large to be a mandate or a command file", 413)
        try:
            answer = await run_in_threadpool(action.model_validate_json(body).run, site)
        except MandateError as error:
            found = [each.model_dump() for each in error.diagnostics]
            return JSONResponse({"error": "Mend the mandate first.", "diagnostics": found}, 400)
        except UnavailableError as error:
            return _failed(f"the gate did not answer, so this may not have been done: {error}", 503)
        except NotPermittedError as error:
            return _failed(str(error), 403)
        except AuthorityError as error:
            return _failed(str(error), 400)
        except ValueError as error:
            return _failed(describe(error), 400)
        return JSONResponse(answer, 409 if "error" in answer else 200)

    return Starlette(
        routes=[Route("/", show), Route("/{name}", show), Route("/{name}", act, methods=["POST"])]
    )


def _failed(message: str, status: int) -> Response:
    said = printable(message[:1].upper() + message[1:]).rstrip(".")
    return JSONResponse({"error": f"{said}."}, status)
