"""The page's routes, and how a fault becomes an answer."""

import mimetypes
from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import Any

from pydantic import TypeAdapter, ValidationError, validate_call
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.middleware import Middleware
from starlette.requests import ClientDisconnect, Request
from starlette.responses import JSONResponse, Response
from starlette.routing import BaseRoute, Mount, Route
from starlette.staticfiles import StaticFiles

from swarm_assets.errors import UserError
from swarm_assets.measuring.corrections import ConflictError
from swarm_assets.measuring.links import folder_id
from swarm_assets.review import uploads
from swarm_assets.review.forwarding import ForwardLinks
from swarm_assets.review.guard import OwnPageOnly
from swarm_assets.review.screens import (
    conditions,
    gallery,
    pictures,
    plate,
    results,
    spectra,
    start,
    status,
)
from swarm_assets.review.workspace import Workspace

_SCREENS = (start, status, pictures, gallery, plate, conditions, results, spectra)
_JSON = TypeAdapter(dict[str, Any])


def make_app(workspace: Workspace, demo: Workspace) -> Starlette:
    """The demo is a data folder of its own, served under `/demo/`."""
    # Windows takes these from a registry that often has them wrong.
    mimetypes.add_type("text/javascript", ".js")
    mimetypes.add_type("text/css", ".css")
    served = {"/": folder_id(workspace.folder), "/demo/": folder_id(demo.folder)}
    return Starlette(
        routes=[Mount("/demo", routes=_routes(demo)), *_routes(workspace)],
        middleware=[Middleware(OwnPageOnly), Middleware(ForwardLinks, served)],
        exception_handlers=dict.fromkeys(
            (UserError, ValidationError, OSError, ClientDisconnect), _fault
        ),
    )


def _routes(workspace: Workspace) -> list[BaseRoute]:
    async def upload(request: Request) -> Response:
        return JSONResponse(await uploads.receive(workspace, request))

    return [
        *(
            Route(f"/api/{answer.__name__}", _endpoint(workspace, answer), methods=[method])
            for screen in _SCREENS
            for method, answers in (("GET", screen.READS), ("POST", screen.WRITES))
            for answer in answers
        ),
        Route("/api/upload", upload, methods=["PUT"]),
        Mount("/", StaticFiles(directory=Path(__file__).with_name("static"), html=True)),
    ]


def _endpoint(
    workspace: Workspace, answer: Callable[..., Any]
) -> Callable[[Request], Awaitable[Response]]:
    """The arguments come from the query or the JSON body, and are checked against their types."""
    checked = validate_call(config={"arbitrary_types_allowed": True})(answer)

    async def respond(request: Request) -> Response:
        is_write = request.method == "POST"
        arguments = _JSON.validate_json(await request.body()) if is_write else request.query_params
        result = await run_in_threadpool(lambda: checked(workspace, **arguments))
        return result if isinstance(result, Response) else JSONResponse(result)

    return respond


def _fault(request: Request, error: Exception) -> Response:
    message, code = str(error), 409 if isinstance(error, ConflictError) else 400
    if isinstance(error, ValidationError):
        first = error.errors()[0]
        message, code = f"{'.'.join(map(str, first['loc']))}: {first['msg']}.", 422
    elif isinstance(error, OSError):
        message, code = f"{error.filename or 'The data folder'}: {error.strerror}.", 500
    return JSONResponse({"fault": message}, code)
